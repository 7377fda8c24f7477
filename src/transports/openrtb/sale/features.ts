import { LIMITS } from '../../../core/base/limits.js';
import { type BidRequest, type Imp, MEDIA_TYPES, sizesOf } from '../protocol/bid-request.js';
import { fieldsOf, textOf } from '../protocol/json.js';
import { domainOf } from './block-lists.js';

const DEVICE_TYPES = [
  'mobile',
  'desktop',
  'tv',
  'phone',
  'tablet',
  'connected',
  'set-top-box',
  'out-of-home',
];
const HOUR_MS = 3_600_000;

export function publisherOf(request: BidRequest): string | undefined {
  const { site, app, dooh } = fieldsOf(request);
  return textOf(fieldsOf(fieldsOf(site ?? app ?? dooh).publisher).id)?.slice(0, LIMITS.idLengthMax);
}

/**
 * What is being sold, under Prebid's names where it has one. This list is all that is kept of a request,
 * so nothing that points to a person belongs in it: no ids, addresses, places or page URLs.
 */
export function featuresOf(request: BidRequest, imp: Imp, nowMs: number): Record<string, string | number> {
  const { site, app, dooh, device } = fieldsOf(request);
  const place = fieldsOf(site ?? app ?? dooh);
  const { geo, devicetype, os } = fieldsOf(device);
  const size = sizesOf(imp)[0] ?? imp.video;
  const texts: Record<string, string | undefined> = {
    domain: domainOf(textOf(place.domain) ?? textOf(place.page) ?? ''),
    bundle: textOf(place.bundle),
    publisher: publisherOf(request),
    adUnitCode: textOf(fieldsOf(imp).tagid),
    mediaType: MEDIA_TYPES.filter((type) => imp[type]).join('+'),
    size: size?.w && size.h ? `${size.w}x${size.h}` : undefined,
    country: textOf(fieldsOf(geo).country)?.toUpperCase(),
    deviceType: typeof devicetype === 'number' ? DEVICE_TYPES[devicetype - 1] : undefined,
    os: textOf(os)?.toLowerCase(),
  };
  const features: Record<string, string | number> = { hour: Math.floor(nowMs / HOUR_MS) % 24 };
  for (const name in texts) {
    const text = texts[name];
    if (text) features[name] = text.slice(0, LIMITS.idLengthMax);
  }
  return features;
}
