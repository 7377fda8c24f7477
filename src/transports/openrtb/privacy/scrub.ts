// Removes or coarsens what a bidder may not be told. The request itself is never changed.
import { withFields } from '../../../core/base/with-fields.js';
import ipaddr from 'ipaddr.js';
import { isObject, type JsonObject, numberOf, withOnly, without } from '../protocol/json.js';
import { EVERYTHING, PERMIT, type Permits } from './permits.js';
import { limitsTracking } from './signals.js';

const DEVICE_IDS = ['ifa', 'didsha1', 'didmd5', 'dpidsha1', 'dpidmd5', 'macsha1', 'macmd5'];
const PROFILE = ['yob', 'gender', 'keywords', 'kwarray', 'data', 'customdata'];
/** Ids stand in `ext` under many names, so only what is known to be harmless stays. */
const ANONYMOUS_USER_EXT = ['consent', 'ConsentedProvidersSettings', 'consented_providers_settings'];
const ANONYMOUS_DEVICE_EXT = ['atts'];
/** 24 bits of an IPv4 address, and 56 of an IPv6 address. */
const KEPT_BYTES = { ipv4: 3, ipv6: 7 };

export function scrubbedDevice(device: unknown, permits: Permits): unknown {
  if (permits === EVERYTHING) return device;
  if (!isObject(device)) return undefined;
  const told =
    permits & PERMIT.ids
      ? { ...device }
      : { ...without(device, DEVICE_IDS), ext: withOnly(device.ext, ANONYMOUS_DEVICE_EXT) };
  if (limitsTracking(device)) Object.assign(told, { lmt: 1 });
  if (permits & PERMIT.preciseLocation) return told;
  return withFields(told, {
    ip: networkOf(device.ip),
    ipv6: networkOf(device.ipv6),
    geo: coarseGeo(device.geo, permits),
  });
}

export function scrubbedUser(user: unknown, permits: Permits): unknown {
  if (permits === EVERYTHING) return user;
  if (!isObject(user)) return undefined;
  const geo = permits & PERMIT.preciseLocation ? user.geo : coarseGeo(user.geo, permits);
  if (!(permits & PERMIT.ids))
    return { geo, consent: user.consent, ext: withOnly(user.ext, ANONYMOUS_USER_EXT) };
  if (permits & PERMIT.profile) return withFields(user, { geo });
  return { ...without(user, PROFILE), geo, ext: isObject(user.ext) ? without(user.ext, PROFILE) : undefined };
}

function coarseGeo(geo: unknown, permits: Permits): JsonObject | undefined {
  if (!isObject(geo) || !(permits & PERMIT.roughLocation)) return withOnly(geo, ['country']);
  return { ...without(geo, ['accuracy', 'ext']), lat: rounded(geo.lat), lon: rounded(geo.lon) };
}

/** To a hundredth of a degree, which is about a kilometre. */
function rounded(degrees: unknown): number | undefined {
  const value = numberOf(degrees);
  return Number.isFinite(value) ? Math.round(value * 100) / 100 : undefined;
}

/** An address that cannot be read cannot be shortened, and is left out. */
function networkOf(address: unknown): string | undefined {
  if (typeof address !== 'string' || address.length > 64 || !ipaddr.isValid(address)) return undefined;
  const parsed = ipaddr.process(address);
  const keptBytes = KEPT_BYTES[parsed.kind()];
  return ipaddr.fromByteArray(parsed.toByteArray().fill(0, keptBytes)).toString();
}
