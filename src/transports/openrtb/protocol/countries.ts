import { iso31661Alpha2ToAlpha3 } from 'iso-3166/1-a2-to-1-a3.js';

/** ISO 3166 assigns neither `UK` nor Kosovo's codes, but bid requests use them. */
const ALPHA_3_BY_CODE = new Map(
  Object.entries({ ...iso31661Alpha2ToAlpha3, UK: 'GBR', XK: 'XKX' }).flatMap(([alpha2, alpha3]) => [
    [alpha2, alpha3],
    [alpha3, alpha3],
  ]),
);

/** A country's alpha-3 code, which OpenRTB asks for, from its alpha-2 or alpha-3 code in any case. */
export function alpha3Of(code: unknown): string | undefined {
  return typeof code === 'string' ? ALPHA_3_BY_CODE.get(code.trim().toUpperCase()) : undefined;
}
