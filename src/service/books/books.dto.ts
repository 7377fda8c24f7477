import { ApiProperty, ApiPropertyOptional } from '@nestjs/swagger';
import { type Static, Type } from '@sinclair/typebox';
import { IsIn, IsInt, IsNotEmpty, IsOptional, IsString, Matches, Max, Min } from 'class-validator';
import { LIMITS } from '../../core/base/limits.js';
import { Nullable, OneOf, Time } from '../../core/base/schema.js';
import { EVENT_TYPES } from '../../core/billing/events.js';
import { IsTime } from '../../platform/runtime/validated.js';
import { Amounts } from './amounts.js';

export class FormatQuery {
  @ApiPropertyOptional({ enum: ['json', 'csv'], description: '`Accept: text/csv` also asks for CSV.' })
  @IsOptional()
  @IsIn(['json', 'csv'])
  format?: string;
}

export class PeriodQuery extends FormatQuery {
  @ApiPropertyOptional({
    description: "A date in the market's time zone, or an RFC 3339 time. Without it, from the start.",
  })
  @IsOptional()
  @IsTime()
  from?: string;

  @ApiPropertyOptional({ description: 'Up to, and not including, this date or time.' })
  @IsOptional()
  @IsTime()
  to?: string;
}

function Optional(description: string, ...checks: PropertyDecorator[]): PropertyDecorator {
  return (target, field) => {
    for (const decorate of [ApiPropertyOptional({ description }), IsOptional(), ...checks])
      decorate(target, field);
  };
}

/** An optional filter by one name. */
export function Only(description: string): PropertyDecorator {
  return Optional(description, IsString(), IsNotEmpty());
}

/** Where a page starts. `entry` is what a list holds, such as "a charge". */
export function Cursor(pattern: RegExp, entry: string): PropertyDecorator {
  const message = `after must be a page's next, or the id of ${entry}`;
  return Optional(`The \`next\` of the page before, or the id of ${entry}.`, Matches(pattern, { message }));
}

export function PageLength(description: string): PropertyDecorator {
  return Optional(description, IsInt(), Min(1), Max(LIMITS.listLengthMax));
}

export class ChargesQuery extends PeriodQuery {
  @Only("Only this bidder's charges.")
  bidder?: string;

  @Only("Only charges for this publisher's auctions.")
  publisher?: string;

  @Only('Only charges for the auction with this id.')
  auction?: string;

  @Cursor(/^\d{1,15}-\d{1,10}$/, 'a charge')
  after?: string;

  @PageLength(`Charges on a page. Without it JSON has up to ${LIMITS.listLengthMax}, and CSV has them all.`)
  limit?: number;
}

export class StatementQuery extends FormatQuery {
  @ApiProperty({ description: "Such as 2027-01, in the market's time zone." })
  @Matches(/^[12]\d{3}-(0[1-9]|1[0-2])$/, { message: 'month must be a year and a month, such as 2027-01' })
  month!: string;
}

export class StatementsQuery extends StatementQuery {
  @Only("Only this bidder's statement, with its days. It serves for a name that a path cannot hold.")
  bidder?: string;
}

const OptionalText = Type.Optional(Type.String());

export const ChargePage = Type.Object({
  currency: Type.String(),
  charges: Type.Array(
    Type.Object({
      id: Type.String(),
      at: Time,
      bidder: Type.String(),
      auction: Type.String(),
      amount: Type.String({ description: 'Negative for a void or a refund.' }),
      type: OneOf(['sale', ...EVENT_TYPES]),
      bid: OptionalText,
      seat: OptionalText,
      publisher: OptionalText,
      deal: OptionalText,
      campaign: OptionalText,
      item: OptionalText,
      event: Type.Optional(Type.String({ description: 'The id of the event that caused it.' })),
      reason: OptionalText,
      prepaid: Type.Optional(
        Type.Literal(true, { description: 'A prepaid balance paid it, or took it back.' }),
      ),
      revenueShare: Type.Optional(
        Type.Number({ description: "The publisher's, as of the auction. Absent where it is 1." }),
      ),
      payout: Type.Optional(Type.String({ description: "The publisher's part. Absent where that is all." })),
    }),
  ),
  next: Nullable(
    Type.String({ description: 'Send it as `after`. Null on the last page; an earlier one may be short.' }),
  ),
});
export type ChargePage = Static<typeof ChargePage>;

export const Heading = Type.Object({
  market: Type.String(),
  month: Type.String(),
  currency: Type.String(),
  timeZone: Type.String(),
  closed: Type.Boolean({ description: 'The month has ended, and these figures will never change.' }),
  publishers: Type.Optional(
    Type.Array(Type.String(), { description: 'For a key limited to publishers: only their auctions count.' }),
  ),
});
export type Heading = Static<typeof Heading>;

const Line = Type.Object({
  ...Amounts.properties,
  total: Type.String({ description: '`charged`, `voided` and `refunded`, added up.' }),
  prepaid: Type.String({ description: 'The part of `total` that a prepaid balance has paid.' }),
  due: Type.String({ description: 'What is left to collect: `total` less `prepaid`.' }),
});
export type Line = Static<typeof Line>;

const DayLines = Type.Array(Type.Object({ day: Type.String(), ...Line.properties }), {
  description: 'Each day that has a charge.',
});

export const Statement = Type.Object({
  ...Heading.properties,
  bidder: Type.String(),
  ...Line.properties,
  days: DayLines,
});
export type Statement = Static<typeof Statement>;

export const Statements = Type.Object({
  ...Heading.properties,
  ...Line.properties,
  statements: Type.Array(
    Type.Object({ bidder: Type.String(), ...Line.properties, days: Type.Optional(DayLines) }),
    {
      description: 'Every bidder that has a charge in the month.',
    },
  ),
});
export type Statements = Static<typeof Statements>;
