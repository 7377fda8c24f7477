import { GppModel } from '@iabgpp/cmpapi';

export const ALL_PURPOSES = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10];
type Range = [first: number, last: number];

const bits = (value: number, count: number) => value.toString(2).padStart(count, '0');
const flags = (ids: number[], count: number) =>
  Array.from({ length: count }, (_, at) => Number(ids.includes(at + 1))).join('');
const ranges = (list: Range[]) =>
  bits(list.length, 12) + list.map(([first, last]) => `1${bits(first, 16)}${bits(last, 16)}`).join('');
const vendorList = (ids: number[]) => `${bits(Math.max(0, ...ids), 16)}0${flags(ids, Math.max(0, ...ids))}`;

export function base64Of(bitString: string): string {
  const bytes = bitString.match(/.{1,8}/g)!.map((byte) => parseInt(byte.padEnd(8, '0'), 2));
  return Buffer.from(bytes).toString('base64url');
}

/** A TCF core segment, written from the specification and not by the library that reads it. */
export function tcString({
  policy = 5,
  features = [1],
  purposes = ALL_PURPOSES,
  interests = [] as number[],
  vendors = [10],
  vendorRanges = undefined as Range[] | undefined,
  interestedVendors = [] as number[],
  restrictions = [] as [purpose: number, type: number, vendors: Range][],
  tenths = 17_000_000_000,
} = {}): string {
  const letters = bits(3, 6) + bits(4, 6);
  return base64Of(
    [
      bits(2, 6) + bits(tenths, 36).repeat(2) + bits(7, 12) + bits(1, 12) + bits(1, 6) + letters,
      `${bits(100, 12) + bits(policy, 6)}10`,
      `${flags(features, 12) + flags(purposes, 24) + flags(interests, 24)}0${letters}`,
      vendorRanges ? `${bits(vendorRanges.at(-1)![1], 16)}1${ranges(vendorRanges)}` : vendorList(vendors),
      vendorList(interestedVendors),
      bits(restrictions.length, 12),
      ...restrictions.map(([purpose, type, range]) => bits(purpose, 6) + bits(type, 2) + ranges([range])),
    ].join(''),
  );
}

/** A GPP string with these fields, by section name. */
export function gppString(sections: Record<string, Record<string, unknown>>): string {
  const model = new GppModel();
  for (const [section, fields] of Object.entries(sections))
    for (const [name, value] of Object.entries(fields)) model.setFieldValue(section, name, value);
  return model.encode();
}
