import { ApiPropertyOptional } from '@nestjs/swagger';
import { type Static, Type } from '@sinclair/typebox';
import { IsInt, Max, Min } from 'class-validator';
import { LIMITS } from '../../core/base/limits.js';
import { Closed, Described, Label, Nullable, OneOf, Time } from '../../core/base/schema.js';
import {
  OBSERVATION_LABELS,
  ObservationSchema,
} from '../../core/formats/single-price/first-price/observation.js';
import { READERS } from '../../core/formats/single-price/first-price/prebid-readers.js';
import { READ_OPTION_FIELDS } from '../../files/logs/options.js';
import { Reading } from '../../files/logs/report.js';

export const Observations = Closed({
  observations: Type.Array(ObservationSchema, { maxItems: LIMITS.auctionsPerBatchMax }),
});

export const ObservationReceipt = Type.Object({
  accepted: Type.Integer({ description: 'Auctions stored.' }),
  duplicates: Type.Integer({
    description: "Auctions already stored, or beyond an untrusted sender's share.",
  }),
  bidsLeftOut: Type.Optional(Type.Integer({ description: 'Bids in a currency that has no rate.' })),
  ...Type.Partial(Reading).properties,
});
export type ObservationReceipt = Static<typeof ObservationReceipt>;

/** Open to other parameters, which pages add to get past a cache. */
export const FileQuery = Type.Object({
  for: Type.Optional(
    OneOf(READERS, { description: 'Whether Prebid.js, the default, or Prebid Server reads it.' }),
  ),
  publisher: Type.Optional(Described(Label, "Whose imported floors to keep, beside the market's.")),
});

export const ImportQuery = Closed({
  ...Type.Pick(Type.Object(READ_OPTION_FIELDS), ['column', 'ignore', 'decimal', 'encoding', 'sheet'])
    .properties,
  currency: Type.Optional(
    Type.String({ description: "Of a spreadsheet that names none. By default, the market's." }),
  ),
});

export const ImportedFloorsView = Type.Object(
  {
    floorsSchemaVersion: Type.Literal(2),
    modelGroups: Type.Array(
      Type.Object({
        modelWeight: Type.Integer(),
        currency: Type.String(),
        schema: Type.Object({ fields: Type.Array(Type.String()), delimiter: Type.String() }),
        values: Type.Record(Type.String(), Type.Number()),
      }),
    ),
    importedAt: Time,
    notes: Type.Array(Type.String(), { description: 'What a person should check.' }),
    columns: Type.Optional(Reading.properties.columns),
  },
  {
    description: 'A Prebid floors file, which can be imported again. The highest floor of its groups holds.',
  },
);
export type ImportedFloorsView = Static<typeof ImportedFloorsView>;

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
