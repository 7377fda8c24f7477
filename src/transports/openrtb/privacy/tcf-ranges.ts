// The IAB's library expands every range of vendors in a TCF string, and six characters can name 65,535 of them.
// So ranges are counted before it sees them, and publisher restrictions, which often name every vendor, stay ranges.
import { RestrictionType } from '@iabtechlabtcf/core';
import { LIMITS } from '../../../core/base/limits.js';
import { sum } from '../../../core/base/statistics.js';

const VERSION_2_CORE = /^C[\w-]+$/;
/** Where the core segment's lists of vendors begin. */
const VENDORS_START_BIT = 213;

interface VendorRange {
  first: number;
  last: number;
}

export interface Restriction extends VendorRange {
  purposeId: number;
  restrictionType: RestrictionType;
}

/** Takes the publisher restrictions out of a core segment. Throws if it is broken or over the limits. */
export function splitCore(core: string): { unrestricted: string; restrictions: Restriction[] } {
  if (!VERSION_2_CORE.test(core)) throw new RangeError('the consent string is not of version 2');
  // The padding keeps the bits of a last, partial byte.
  const bytes = Buffer.from(`${core}AAAA`, 'base64url');
  let at = VENDORS_START_BIT;
  const read = (bitCount: number): number => {
    if (at + bitCount > core.length * 6) throw new RangeError('the consent string ends too soon');
    let value = 0;
    for (const end = at + bitCount; at < end; at++)
      value = 2 * value + ((bytes[at >> 3] >> (7 - (at & 7))) & 1);
    return value;
  };
  const readRanges = (): VendorRange[] => {
    const ranges: VendorRange[] = [];
    for (let left = read(12); left > 0; left--) {
      const [isRange, first] = [read(1), read(16)];
      ranges.push({ first, last: isRange ? read(16) : first });
    }
    return ranges;
  };
  const readVendorRanges = (): VendorRange[] => {
    const [maxId, hasRanges] = [read(16), read(1)];
    if (hasRanges) return readRanges();
    at += maxId;
    return [];
  };

  checkRanges([...readVendorRanges(), ...readVendorRanges()], LIMITS.consentRangeIdsMax);
  const restrictionsBit = at;
  const restrictions: Restriction[] = [];
  for (let left = read(12); left > 0; left--) {
    const [purposeId, restrictionType] = [read(6), read(2)];
    if (purposeId === 0 || !(restrictionType in RestrictionType))
      throw new RangeError('a publisher restriction has no purpose or type');
    for (const { first, last } of readRanges())
      restrictions.push({ purposeId, restrictionType, first, last });
  }
  checkRanges(restrictions, LIMITS.consentRestrictedIdsMax);

  // Zeros from there on say that there are no restrictions.
  const lastByte = restrictionsBit >> 3;
  bytes[lastByte] &= 0xff00 >> (restrictionsBit & 7);
  return { unrestricted: bytes.fill(0, lastByte + 1).toString('base64url', 0, lastByte + 3), restrictions };
}

function checkRanges(ranges: VendorRange[], idCountMax: number): void {
  const idCounts = ranges.map(({ first, last }) => last - first + 1);
  if (idCounts.some((count) => count < 1) || sum(idCounts) > idCountMax)
    throw new RangeError('the ranges of vendors run backwards or are too long');
}
