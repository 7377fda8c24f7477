import type { TObject } from '@sinclair/typebox';
import { invalid, Problem } from '../base/problem.js';
import { checkerFor } from '../base/schema.js';
import type { BaseRequest, Format, SampleRow } from '../contracts/format.js';
import type { BaseSettings } from '../contracts/settings.js';
import { bundlesFormat } from './bundles/format.js';
import { multiUnitFormat } from './multi-unit/format.js';
import { procurementFormat } from './procurement/format.js';
import { singlePriceFormat } from './single-price/format.js';

export const FORMATS: readonly Format[] = [
  singlePriceFormat,
  multiUnitFormat,
  procurementFormat,
  bundlesFormat,
];

export const FORMAT_NAMES: readonly string[] = FORMATS.flatMap((format) => format.names);

export function formatNamed(name: unknown): Format {
  const format = FORMATS.find(({ names }) => names.some((own) => own === name));
  if (!format) throw invalid(`format must be one of ${FORMAT_NAMES.join(', ')}`);
  return format;
}

const checkers = new Map<TObject, (value: unknown) => unknown>();

/** The caller vouches that `Checked` is what the schema describes, which the erased `Format` cannot show. */
function checked<Checked>(schema: TObject, value: unknown): Checked {
  let check = checkers.get(schema);
  if (!check) checkers.set(schema, (check = checkerFor(schema)));
  return check(value) as Checked;
}

export function checkedRequest<Request extends BaseRequest>(
  format: Format<BaseSettings, Request>,
  body: unknown,
): Request {
  const request = checked<Request>(format.requestSchema, body);
  format.checkRequest?.(request);
  return request;
}

/** The format's own settings, with their defaults filled in. */
export function checkedOwnSettings(format: Format, settings: object): Record<string, unknown> {
  return checked(format.settingsSchema, settings);
}

/** Reads a message that reports an auction that ran elsewhere. */
export function checkedSample(settings: BaseSettings, body: unknown): { id: string; rows: SampleRow[] } {
  const { sampleMessage } = formatNamed(settings.format);
  if (!sampleMessage)
    throw new Problem('wrong-state', `a ${settings.format} market takes its samples as CSV`);
  const message = checked<{ id: string }>(sampleMessage.schema, body);
  return { id: message.id, rows: sampleMessage.rowsOf(message, settings) };
}
