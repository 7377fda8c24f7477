import { ApiPropertyOptional } from '@nestjs/swagger';
import { type Static, Type } from '@sinclair/typebox';
import { IsIn, IsOptional } from 'class-validator';
import { Nullable, OneOf, Time } from '../../core/base/schema.js';
import { IsTime } from '../../platform/runtime/validated.js';

export const INTERVALS = ['minute', 'hour', 'day', 'month'] as const;
export type Interval = (typeof INTERVALS)[number];

export class ReportQuery {
  @ApiPropertyOptional({ description: 'A date or an RFC 3339 time. Without it, from the start.' })
  @IsOptional()
  @IsTime()
  from?: string;

  @ApiPropertyOptional({ description: 'Up to, and not including, this date or time.' })
  @IsOptional()
  @IsTime()
  to?: string;

  @ApiPropertyOptional({ enum: INTERVALS, description: 'Without it, one that suits the period.' })
  @IsOptional()
  @IsIn(INTERVALS)
  interval?: Interval;

  @ApiPropertyOptional({ enum: ['json', 'csv'], description: '`Accept: text/csv` also asks for CSV.' })
  @IsOptional()
  @IsIn(['json', 'csv'])
  format?: string;
}

const Range = { estimate: Type.Number(), low: Type.Number(), high: Type.Number() };

const Figures = Type.Object({
  auctions: Type.Integer(),
  sold: Type.Integer(),
  sellThrough: Nullable(Type.Number()),
  holdoutAuctions: Type.Integer(),
  clearedRevenue: Type.String({ description: 'The sum of the payments.' }),
  billedRevenue: Type.String({ description: 'What was clicked, shown or sold, less what was voided.' }),
  lift: Nullable(
    Type.Object({
      measuredBy: OneOf(['holdout', 'shadow']),
      perAuction: Type.Object(Range, { description: 'In the currency, with its 95% interval.' }),
      share: Type.Object(
        { estimate: Nullable(Type.Number()), low: Nullable(Type.Number()), high: Nullable(Type.Number()) },
        { description: 'Of the gain without the model. Null where that is nothing.' },
      ),
    }),
  ),
  liftNote: Type.Optional(Type.String({ description: 'Why there is no lift to show.' })),
});
export type Figures = Static<typeof Figures>;

export const Report = Type.Object({
  market: Type.String(),
  currency: Type.String(),
  interval: OneOf(INTERVALS),
  total: Figures,
  byTime: Type.Array(Type.Object({ from: Time, ...Figures.properties })),
  byModel: Type.Array(Type.Object({ model: Nullable(Type.Integer()), ...Figures.properties })),
  bySignal: Type.Array(
    Type.Object({
      signalFrom: Nullable(Type.Number()),
      signalTo: Nullable(Type.Number()),
      ...Figures.properties,
    }),
  ),
});
export type Report = Static<typeof Report>;
