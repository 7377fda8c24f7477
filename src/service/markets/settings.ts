import { type Static, Type } from '@sinclair/typebox';
import { isISO4217CurrencyCode } from 'class-validator';
import { IANAZone } from 'luxon';
import { fromMicros, toMicros } from '../../core/base/money.js';
import { Problem } from '../../core/base/problem.js';
import { Amount, checkerFor, Closed, OneOf, RULE } from '../../core/base/schema.js';
import { PRICE_UNITS } from '../../core/billing/billing.js';
import type { Format } from '../../core/contracts/format.js';
import { FORMAT_NAMES, formatNamed, FORMATS } from '../../core/formats/registry.js';

const DEFAULT_FORMAT = 'myerson';

/** The settings of every market. A format's own stand beside them. */
export const CommonSettings = Closed({
  format: OneOf(FORMAT_NAMES, { default: DEFAULT_FORMAT, description: 'The kind of auction.' }),
  currency: Type.String({ default: 'USD', description: 'An ISO 4217 code.' }),
  timeZone: Type.String({
    default: 'UTC',
    description: 'An IANA name. It says where days and months begin.',
  }),
  priceUnit: OneOf(PRICE_UNITS, { default: 'sale', description: 'What a price buys.' }),
  tokenDays: Type.Integer({
    minimum: 1,
    maximum: 366,
    default: 7,
    description: "How long a winner's token can bill.",
  }),
  floor: Type.Number({
    ...Amount,
    default: 0,
    description: "The seller's own minimum. No model sells below it.",
  }),
  priceStep: Type.Optional(
    Type.Number({
      ...Amount,
      minimum: fromMicros(1),
      description: 'Every payment is a multiple of this. A bid between steps counts as the step below.',
    }),
  ),
  holdout: Type.Number({
    minimum: 0,
    maximum: 1,
    default: 0.05,
    description: 'The share of auctions cleared without the model. 0 also turns off the days without it.',
  }),
  refit: Type.Union(
    [
      Closed({ everySeconds: Type.Integer({ minimum: 1, maximum: Number.MAX_SAFE_INTEGER }) }),
      Type.Literal(false),
    ],
    {
      default: { everySeconds: 900 },
      description: 'How often to refit when there are new samples, or false for on request only.',
      [RULE]: 'must be false or {"everySeconds": n}, with n a whole number from 1',
    },
  ),
  promote: OneOf(['auto', 'manual'], {
    default: 'auto',
    description: 'With manual, a model that passes the gate waits for a person.',
  }),
  shadow: Type.Boolean({
    default: false,
    description: 'Clear without the model, and report what it would have earned.',
  }),
  autoRollback: Type.Boolean({
    default: true,
    description: 'Take a model out of service when it clearly loses money, at once or as buyers react.',
  }),
  retentionDays: Type.Optional(
    Type.Integer({
      minimum: 1,
      maximum: 36_500,
      description: 'Delete auctions older than this. Without it they are kept.',
    }),
  ),
});

export type MarketSettings = Static<typeof CommonSettings> & Record<string, unknown>;

const CHECKERS = new Map(
  FORMATS.map((format) => [
    format,
    checkerFor(Closed({ ...CommonSettings.properties, ...format.settingsSchema.properties })),
  ]),
);

/** Stored settings lack any setting that is newer than they are. */
export function withNewerDefaults(stored: MarketSettings): MarketSettings {
  return {
    ...stored,
    timeZone: stored.timeZone ?? 'UTC',
    tokenDays: stored.tokenDays ?? CommonSettings.properties.tokenDays.default,
  };
}

/** Checks settings and fills in the defaults. Null stands for a setting's default. */
export function checkedSettings(input: Record<string, unknown>): MarketSettings {
  const given = Object.entries(input).filter(([, value]) => value !== null);
  const format = formatNamed(input.format ?? DEFAULT_FORMAT);
  const settings: MarketSettings = CHECKERS.get(format)!(Object.fromEntries(given));
  if (!/^[A-Z]{3}$/.test(settings.currency) || !isISO4217CurrencyCode(settings.currency))
    throw new Problem('invalid-input', 'currency must be an ISO 4217 code in capitals, such as USD');
  if (!/^[a-z]/i.test(settings.timeZone) || !IANAZone.isValidZone(settings.timeZone))
    throw new Problem('invalid-input', 'timeZone must be an IANA name, such as Europe/Berlin or UTC');
  // Postgres cannot read any field of JSON that holds a NUL or half a surrogate pair.
  const unstorable = given.find(([, value]) => /\\u(0000|d[89a-f])/.test(JSON.stringify(value ?? null)));
  if (unstorable) throw new Problem('invalid-input', `${unstorable[0]} must not hold control characters`);
  settings.floor = fromMicros(toMicros(settings.floor));
  if (settings.priceStep !== undefined) settings.priceStep = fromMicros(toMicros(settings.priceStep));
  format.checkSettings?.(settings);
  return settings;
}

/** A change of format leaves the old format's own settings behind. */
export function patched(current: MarketSettings, patch: Record<string, unknown>): Record<string, unknown> {
  const formatName = 'format' in patch ? (patch.format ?? DEFAULT_FORMAT) : current.format;
  const keepsOwn = formatNamed(current.format).names.includes(formatName as string);
  const kept = Object.entries(current).filter(
    ([name]) => keepsOwn || Object.hasOwn(CommonSettings.properties, name),
  );
  return { ...Object.fromEntries(kept), ...patch };
}

/** The settings that stored auctions, charges, samples and models depend on. */
export function fixedSettingsOf(format: Format): string[] {
  return ['format', 'currency', 'priceUnit', 'timeZone', ...(format.fixedSettings ?? [])];
}
