import { ApiPropertyOptional } from '@nestjs/swagger';
import { type Static, Type } from '@sinclair/typebox';
import { IsNotEmpty, IsOptional, IsString } from 'class-validator';
import { Nullable } from '../../../core/base/schema.js';
import { PeriodQuery } from '../../../service/books/books.dto.js';
import { Counts } from './bidders.dto.js';

export const BREAKDOWNS = ['day', 'hour', 'country', 'publisher'] as const;
export type Breakdown = (typeof BREAKDOWNS)[number];

export class BidderReportQuery extends PeriodQuery {
  @ApiPropertyOptional({
    description: `One or more of ${BREAKDOWNS.join(', ')}, with commas.`,
    default: 'hour',
  })
  @IsOptional()
  @IsString({ message: 'by must be given once, with commas between its names' })
  by?: string;

  @ApiPropertyOptional({ description: 'Only this country, by its alpha-2 or alpha-3 code.' })
  @IsOptional()
  @IsString()
  country?: string;

  @ApiPropertyOptional({ description: 'Only this publisher.' })
  @IsOptional()
  @IsString()
  @IsNotEmpty()
  publisher?: string;
}

const Figure = Nullable(Type.Number());

const BidderFigures = Type.Object({
  requests: Type.Integer({ description: 'Those that it was sent.' }),
  noBids: Type.Integer(),
  errors: Type.Integer({ description: 'Failed calls and malformed answers.' }),
  timeouts: Type.Integer(),
  skips: Type.Optional(
    Type.Integer({ description: "Requests that it was not sent. A bidder's key is not shown them." }),
  ),
  bids: Type.Integer({ description: 'An answer may hold several.' }),
  wins: Type.Integer(),
  bidRate: Nullable(
    Type.Number({ description: 'The share of requests that it answered with a bid in time.' }),
  ),
  winRate: Nullable(Type.Number({ description: 'The share of its bids that won.' })),
  meanLatencyMs: Figure,
  p50LatencyMs: Figure,
  p95LatencyMs: Figure,
  p99LatencyMs: Figure,
  skipped: Type.Optional(Counts('Skips by reason.')),
  losses: Counts('Bids by OpenRTB loss code.'),
});
export type BidderFigures = Static<typeof BidderFigures>;

const Name = Type.Optional(Nullable(Type.String()));

export const BidderReport = Type.Object({
  bidder: Type.String(),
  timeZone: Type.String(),
  by: Type.Array(Type.String()),
  total: BidderFigures,
  rows: Type.Array(
    Type.Object({ day: Name, hour: Name, country: Name, publisher: Name, ...BidderFigures.properties }),
  ),
});
export type BidderReport = Static<typeof BidderReport>;
