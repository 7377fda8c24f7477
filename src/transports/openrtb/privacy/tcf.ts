// Reads consent strings of the IAB's Transparency and Consent Framework, version 2.
import { RestrictionType, type TCModel, TCString, type Vector } from '@iabtechlabtcf/core';
import { LRUCache } from 'lru-cache';
import { getOrCreate } from '../../../core/base/groups.js';
import { LIMITS } from '../../../core/base/limits.js';
import { ANONYMOUS, PERMIT, type Permits } from './permits.js';
import { type Restriction, splitCore } from './tcf-ranges.js';

/** A set of purposes has bit `n` for purpose `n`. */
const purposes = (...ids: number[]): number => ids.reduce((set, id) => set | (1 << id), 0);
const BASIC_ADS = purposes(2);
const PERSONALISED_ADS = purposes(4);
const AD_MEASUREMENT = 7;
const ADVERTISING = purposes(2, 3, 4, 5, 6, 7, 8, 9, 10);
/** From policy version 4, which is TCF 2.2, these cannot rest on a legitimate interest. */
const CONSENT_ONLY = purposes(3, 4, 5, 6);
const CONSENT_ONLY_POLICY = 4;
const PRECISE_GEOLOCATION = 1;

export interface Consent {
  /** By vendor id. A vendor that may not be called has 0, since one that may is at least told a rough location. */
  permits: Uint8Array;
  allowsMeasurement: boolean;
}

export const NO_CONSENT: Consent = { permits: new Uint8Array(0), allowsMeasurement: false };

const ENTRY_OVERHEAD_BYTES = 400;
const consents = new LRUCache<string, Consent>({
  maxSize: LIMITS.consentCacheBytesMax,
  sizeCalculation: ({ permits }, text) => ENTRY_OVERHEAD_BYTES + permits.length + text.length,
});

/** A string that is broken, too large or of another version consents to nothing. */
export function consentOf(text: string): Consent {
  if (text.length > LIMITS.consentStringLengthMax) return NO_CONSENT;
  return getOrCreate<string, Consent>(consents, text, () => {
    // The later segments say nothing of what a vendor may do.
    const core = text
      .trim()
      .split('.', 1)[0]
      .replace(/={1,2}$/, '');
    try {
      const { unrestricted, restrictions } = splitCore(core);
      return consentIn(TCString.decode(unrestricted), restrictions);
    } catch {
      return NO_CONSENT;
    }
  });
}

function purposesIn(vector: Vector): number {
  return purposes(...vector.values()) & ADVERTISING;
}

function consentIn(model: TCModel, restrictions: Restriction[]): Consent {
  const { vendorConsents, vendorLegitimateInterests } = model;
  const length = Math.max(vendorConsents.maxId, vendorLegitimateInterests.maxId) + 1;
  // Each vendor's purposes, by their legal basis.
  const [byConsent, byInterest] = [new Uint16Array(length), new Uint16Array(length)];
  const consented = purposesIn(model.purposeConsents);
  const unopposed =
    purposesIn(model.purposeLegitimateInterests) &
    (Number(model.policyVersion) >= CONSENT_ONLY_POLICY ? ~CONSENT_ONLY : ADVERTISING);
  for (const vendor of vendorConsents.values()) byConsent[vendor] = consented;
  for (const vendor of vendorLegitimateInterests.values()) byInterest[vendor] = unopposed;
  for (const { purposeId, restrictionType, first, last } of restrictions) {
    const others = purposeId > 10 ? ADVERTISING : ~purposes(purposeId);
    for (let vendor = first; vendor <= last && vendor < length; vendor++) {
      if (restrictionType !== RestrictionType.REQUIRE_CONSENT) byConsent[vendor] &= others;
      if (restrictionType !== RestrictionType.REQUIRE_LI) byInterest[vendor] &= others;
    }
  }
  const hasLocation = model.specialFeatureOptins.has(PRECISE_GEOLOCATION);
  return {
    permits: new Uint8Array(length).map((_, vendor) =>
      permitsOf(byConsent[vendor], byInterest[vendor], hasLocation),
    ),
    allowsMeasurement: model.purposeConsents.has(AD_MEASUREMENT),
  };
}

function permitsOf(byConsent: number, byInterest: number, hasLocation: boolean): Permits {
  const allowed = byConsent | byInterest;
  if (!(allowed & BASIC_ADS)) return 0;
  // A person who refuses everything usually leaves legitimate interests standing, and must not be identified by them.
  if (byConsent === 0) return ANONYMOUS;
  const profile = allowed & PERSONALISED_ADS ? PERMIT.profile : 0;
  return ANONYMOUS | PERMIT.ids | profile | (hasLocation ? PERMIT.preciseLocation : 0);
}
