import { bundlesFormat } from './bundles/format.js';
import type { BaseRequest, Format } from '../contracts/format.js';
import { multiUnitFormat } from './multi-unit/format.js';
import { Problem } from '../base/problem.js';
import { checkerFor, Closed } from '../base/schema.js';
import { procurementFormat } from './procurement/format.js';
import { singlePriceFormat } from './single-price/format.js';

export const FORMATS: readonly Format[] = [
  singlePriceFormat,
  multiUnitFormat,
  procurementFormat,
  bundlesFormat,
];

export const FORMAT_NAMES: readonly string[] = FORMATS.flatMap((format) => format.names);

export function formatNamed(name: string): Format {
  const format = FORMATS.find(({ names }) => names.includes(name));
  if (!format) throw new Problem('invalid-input', `format must be one of ${FORMAT_NAMES.join(', ')}`);
  return format;
}

const CHECKERS = new Map(
  FORMATS.map((format) => [
    format,
    {
      request: checkerFor(format.requestSchema),
      settings: checkerFor(Closed(format.settingsSchema.properties)),
    },
  ]),
);

export function checkedRequest(format: Format, body: unknown): BaseRequest {
  return CHECKERS.get(format)!.request(body) as unknown as BaseRequest;
}

/** The format's own settings, with their defaults filled in. */
export function checkedOwnSettings(format: Format, settings: object): Record<string, unknown> {
  return CHECKERS.get(format)!.settings(settings);
}
