import { ApiPropertyOptional } from '@nestjs/swagger';
import { type Static, Type } from '@sinclair/typebox';
import { IsIn, IsOptional, IsString } from 'class-validator';
import { Nullable, OneOf, Time } from '../../core/base/schema.js';
import { Amounts } from '../books/amounts.js';
import { PeriodQuery } from '../books/books.dto.js';
import { Added, ExperimentReport, Range } from './experiment.dto.js';

export const INTERVALS = ['minute', 'hour', 'day', 'month'] as const;
export type Interval = (typeof INTERVALS)[number];

export const DIMENSIONS = ['bidder', 'seat', 'publisher', 'deal', 'campaign', 'item'] as const;
export type Dimension = (typeof DIMENSIONS)[number];

export class ReportQuery extends PeriodQuery {
  @ApiPropertyOptional({ enum: INTERVALS, description: 'Without it, one that suits the period.' })
  @IsOptional()
  @IsIn(INTERVALS)
  interval?: Interval;

  @ApiPropertyOptional({
    description: `Adds \`rows\`. One or more of ${DIMENSIONS.join(', ')}, with commas.`,
  })
  @IsOptional()
  @IsString({ message: 'by must be given once, with commas between its names' })
  by?: string;
}

const Figures = Type.Object({
  auctions: Type.Integer(),
  sold: Type.Integer(),
  sellThrough: Nullable(Type.Number()),
  holdoutAuctions: Type.Integer(),
  clearedRevenue: Type.String({ description: 'The sum of the payments.' }),
  billedRevenue: Type.String({ description: 'What was clicked, shown or sold, less voids and refunds.' }),
  gainAtUnchangedBids: Nullable(
    Type.Object(
      {
        measuredBy: OneOf(['holdout', 'shadow']),
        perAuction: Type.Object(Range, { description: 'In the currency, with its 95% interval.' }),
        share: Type.Object(
          { estimate: Nullable(Type.Number()), low: Nullable(Type.Number()), high: Nullable(Type.Number()) },
          { description: 'Of the gain without the model. Null where that is nothing.' },
        ),
      },
      { description: 'What the model gains while buyers bid as they do. Their reactions may take it back.' },
    ),
  ),
  gainNote: Type.Optional(
    Type.String({ description: 'Why there is no such gain to show, or why it is not in billed money.' }),
  ),
});
export type Figures = Static<typeof Figures>;

const Name = Type.Optional(Nullable(Type.String()));

const Row = Type.Object({
  bidder: Name,
  seat: Name,
  publisher: Name,
  deal: Name,
  campaign: Name,
  item: Name,
  billedRevenue: Figures.properties.billedRevenue,
  clearedRevenue: Figures.properties.clearedRevenue,
  bids: Nullable(Type.Integer({ description: "Null by item, and where a publisher's key asks who bought." })),
  wins: Type.Integer(),
  winRate: Nullable(Type.Number({ description: 'Wins for each bid.' })),
  meanPrice: Nullable(
    Type.Number({ description: "A win's mean payment: for a sale, a click or a thousand." }),
  ),
  ...Amounts.properties,
  payout: Type.Optional(
    Type.String({ description: "The publisher's part of billed revenue. Only by publisher." }),
  ),
  margin: Type.Optional(Type.String({ description: 'The rest of it. Not for a limited key.' })),
  purchases: Type.Optional(
    Type.Integer({ description: 'Items bought after a click on an ad. Only in a market with campaigns.' }),
  ),
  sales: Type.Optional(Type.String({ description: 'What those sold for.' })),
  returnOnSpend: Type.Optional(
    Nullable(Type.Number({ description: 'Sales for each unit of billed revenue.' })),
  ),
  auctions: Type.Optional(Type.Integer({ description: 'Only by publisher alone, as are the slots.' })),
  slots: Type.Optional(Type.Number({ description: 'The slots, units, items or quantity on offer.' })),
  slotsFilled: Type.Optional(Type.Number()),
});
export type Row = Static<typeof Row>;

const Dates = Type.Object(
  { first: Nullable(Type.String()), last: Type.String() },
  { description: "Whole days in the market's time zone, both included. A null `first` is the start." },
);

export const Report = Type.Object({
  market: Type.String(),
  currency: Type.String(),
  timeZone: Type.String(),
  interval: OneOf(INTERVALS),
  total: Type.Object({ ...Figures.properties, ...Type.Partial(Added).properties }),
  experiment: Type.Optional(ExperimentReport),
  byTime: Type.Array(
    Type.Object({
      from: Time,
      label: Type.String({ description: "The period's name in the market's time zone." }),
      ...Figures.properties,
    }),
  ),
  byModel: Type.Array(Type.Object({ model: Nullable(Type.Integer()), ...Figures.properties })),
  bySignal: Type.Array(
    Type.Object({
      signalFrom: Nullable(Type.Number()),
      signalTo: Nullable(Type.Number()),
      ...Figures.properties,
    }),
  ),
  calibration: Type.Optional(
    Type.Array(
      Type.Object({
        quality: Type.Number({ description: 'The mean of those in the band.' }),
        impressions: Type.Number(),
        predictedClicks: Type.Number(),
        clicks: Type.Number(),
      }),
      {
        description:
          "How the qualities given for items compare with their clicks. Counts halve each week, whatever the report's period.",
      },
    ),
  ),
  by: Type.Optional(Type.Array(OneOf(DIMENSIONS))),
  days: Type.Optional(Dates),
  rows: Type.Optional(Type.Array(Row, { description: 'For `days`, with the most billed first.' })),
  bidders: Type.Optional(
    Type.Object(
      { days: Dates, daysBefore: Dates, came: Type.Array(Type.String()), left: Type.Array(Type.String()) },
      { description: 'Who bid in only one of the two periods.' },
    ),
  ),
});
export type Report = Static<typeof Report>;
