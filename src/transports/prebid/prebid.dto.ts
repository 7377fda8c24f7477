import { ApiPropertyOptional } from '@nestjs/swagger';
import { type Static, Type } from '@sinclair/typebox';
import { IsInt, Max, Min } from 'class-validator';
import { LIMITS } from '../../core/base/limits.js';
import { Closed, Nullable } from '../../core/base/schema.js';
import {
  OBSERVATION_LABELS,
  ObservationSchema,
} from '../../core/formats/single-price/first-price/observation.js';
import { Reading } from '../../files/logs/report.js';

export const Observations = Closed({
  observations: Type.Array(ObservationSchema, { maxItems: LIMITS.auctionsPerBatchMax }),
});

export const ObservationReceipt = Type.Object({
  accepted: Type.Integer({ description: 'Auctions stored.' }),
  duplicates: Type.Integer({
    description: "Auctions already stored, or beyond an untrusted sender's share.",
  }),
  ...Type.Partial(Reading).properties,
});
export type ObservationReceipt = Static<typeof ObservationReceipt>;

export class SummaryQuery {
  @ApiPropertyOptional({ description: 'How many days to count, today included.' })
  @IsInt()
  @Min(1)
  @Max(36_500)
  days: number = 30;
}

const Share = Nullable(Type.Number());

export const ObservationSummary = Type.Object({
  auctions: Type.Object(Object.fromEntries(OBSERVATION_LABELS.map((label) => [label, Type.Integer()]))),
  gainAtUnchangedBids: Nullable(
    Type.Object(
      { estimate: Share, low: Share, high: Share },
      {
        description:
          'Revenue over that of skipped auctions, as a share, with a 95% interval. Slower reactions of buyers may take it back.',
      },
    ),
  ),
});
export type ObservationSummary = Static<typeof ObservationSummary>;
