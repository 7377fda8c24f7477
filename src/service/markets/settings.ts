import { ApiPropertyOptional } from '@nestjs/swagger';
import {
  IsBoolean,
  IsIn,
  IsInt,
  IsISO4217CurrencyCode,
  IsNumber,
  IsOptional,
  Matches,
  Max,
  Min,
  ValidateBy,
} from 'class-validator';
import { IANAZone } from 'luxon';
import { LIMITS } from '../../core/base/limits.js';
import { fromMicros, toMicros } from '../../core/base/money.js';
import { Problem } from '../../core/base/problem.js';
import type { Format } from '../../core/contracts/format.js';
import { checkedOwnSettings, FORMAT_NAMES, formatNamed } from '../../core/formats/registry.js';
import { validated } from '../../platform/runtime/validated.js';

export type Schedule = false | { everySeconds: number };
const PRICE_UNITS = ['sale', 'click', 'thousand'] as const;
export type PriceUnit = (typeof PRICE_UNITS)[number];

function isSchedule(value: unknown): boolean {
  if (value === false) return true;
  const { everySeconds, ...rest } = value as { everySeconds: number };
  return everySeconds >= 1 && Number.isSafeInteger(everySeconds) && Object.keys(rest).length === 0;
}

/** The settings of every market. A format's own stand beside them. */
export class CommonSettings {
  @ApiPropertyOptional({ enum: FORMAT_NAMES, description: 'The kind of auction.' })
  @IsIn(FORMAT_NAMES)
  format: string = 'myerson';

  @ApiPropertyOptional({ description: 'An ISO 4217 code.' })
  @Matches(/^[A-Z]{3}$/, { message: 'currency must be an ISO 4217 code in capitals, such as USD' })
  @IsISO4217CurrencyCode()
  currency: string = 'USD';

  @ApiPropertyOptional({ description: 'An IANA name. It says where days and months begin.' })
  @ValidateBy({
    name: 'isTimeZone',
    validator: {
      validate: (name) => typeof name === 'string' && /^[a-z]/i.test(name) && IANAZone.isValidZone(name),
      defaultMessage: () => 'timeZone must be an IANA name, such as Europe/Berlin or UTC',
    },
  })
  timeZone: string = 'UTC';

  @ApiPropertyOptional({ enum: PRICE_UNITS, description: 'What a price buys.' })
  @IsIn(PRICE_UNITS)
  priceUnit: PriceUnit = 'sale';

  @ApiPropertyOptional({ description: "The seller's own minimum. No model sells below it." })
  @IsNumber({}, { message: '$property must be a number' })
  @Min(0)
  @Max(LIMITS.amountMax)
  floor: number = 0;

  @ApiPropertyOptional({ description: 'The share of auctions cleared without the model, to measure lift.' })
  @IsNumber({}, { message: '$property must be a number' })
  @Min(0)
  @Max(1)
  holdout: number = 0.05;

  @ApiPropertyOptional({
    description: 'How often to refit when there are new samples, or false for on request only.',
    oneOf: [
      { type: 'boolean', enum: [false] },
      {
        type: 'object',
        required: ['everySeconds'],
        properties: { everySeconds: { type: 'integer', minimum: 1 } },
      },
    ],
  })
  @ValidateBy({
    name: 'isSchedule',
    validator: {
      validate: isSchedule,
      defaultMessage: () => 'refit must be false or {"everySeconds": n}, with n a whole number from 1',
    },
  })
  refit: Schedule = { everySeconds: 900 };

  @ApiPropertyOptional({
    enum: ['auto', 'manual'],
    description: 'With manual, a model that passes the gate waits for a person.',
  })
  @IsIn(['auto', 'manual'])
  promote: 'auto' | 'manual' = 'auto';

  @ApiPropertyOptional({ description: 'Clear without the model, and report what it would have earned.' })
  @IsBoolean()
  shadow: boolean = false;

  @ApiPropertyOptional({
    description: 'Take a model out of service when the holdout is clearly ahead of it.',
  })
  @IsBoolean()
  autoRollback: boolean = true;

  @ApiPropertyOptional({ description: 'Delete auctions older than this. Without it they are kept.' })
  @IsOptional()
  @IsInt()
  @Min(1)
  @Max(36_500)
  retentionDays?: number;
}

export type MarketSettings = Pick<CommonSettings, keyof CommonSettings> & Record<string, unknown>;

const COMMON_NAMES = new Set(Object.keys(new CommonSettings()));

/** Stored settings lack any setting that is newer than they are. */
export function withNewerDefaults(stored: MarketSettings): MarketSettings {
  return { ...stored, timeZone: stored.timeZone ?? 'UTC' };
}

/** Checks settings and fills in the defaults. Null stands for a setting's default. */
export function checkedSettings(input: Record<string, unknown>): MarketSettings {
  const given = Object.entries(input).filter(([, value]) => value !== null);
  const common = validated(
    CommonSettings,
    Object.fromEntries(given.filter(([name]) => COMMON_NAMES.has(name))),
  );
  const format = formatNamed(common.format);
  const own = checkedOwnSettings(
    format,
    Object.fromEntries(given.filter(([name]) => !COMMON_NAMES.has(name))),
  );
  const settings = Object.assign({}, common, own, { floor: fromMicros(toMicros(common.floor)) });
  // Postgres cannot read any field of JSON that holds a NUL or half a surrogate pair.
  const unstorable = given.find(([, value]) => /\\u(0000|d[89a-f])/.test(JSON.stringify(value ?? null)));
  if (unstorable) throw new Problem('invalid-input', `${unstorable[0]} must not hold control characters`);
  format.checkSettings?.(settings);
  return settings;
}

/** A change of format leaves the old format's own settings behind. */
export function patched(current: MarketSettings, patch: Record<string, unknown>): Record<string, unknown> {
  const formatName = 'format' in patch ? (patch.format ?? new CommonSettings().format) : current.format;
  const keepsOwn = formatNamed(current.format).names.includes(formatName as string);
  const kept = Object.entries(current).filter(([name]) => keepsOwn || COMMON_NAMES.has(name));
  return { ...Object.fromEntries(kept), ...patch };
}

/** The settings that stored auctions, samples and models depend on. */
export function fixedSettingsOf(format: Format): string[] {
  return ['format', 'currency', ...(format.fixedSettings ?? [])];
}
