import { ApiPropertyOptional } from '@nestjs/swagger';
import { type TSchema, Type } from '@sinclair/typebox';
import { IsBoolean, IsIn, IsInt, IsOptional, IsString, Length, Matches, Max, Min } from 'class-validator';
import { LIMITS } from '../../core/base/limits.js';
import { Nullable, OneOf, Time } from '../../core/base/schema.js';
import { OUTCOMES } from '../../core/bidding/partners/outcomes.js';
import { PRICE_UNITS } from '../../core/billing/billing.js';
import type { Format } from '../../core/contracts/format.js';
import { FORMATS } from '../../core/formats/registry.js';
import { FILE_FORMATS, type FileFormat } from '../../files/output/file-formats.js';
import { ProblemDocument } from '../../platform/http/endpoint.js';
import { IsTime } from '../../platform/runtime/validated.js';
import { NoticeView } from '../../service/books/notices.dto.js';

export class AuctionQuery {
  @ApiPropertyOptional({ description: 'Clear with the active model, and store nothing.' })
  @IsBoolean()
  dryRun: boolean = false;
}

export class HistoryQuery {
  @ApiPropertyOptional({ description: "A time, or a date in the market's time zone." })
  @IsOptional()
  @IsTime()
  from?: string;

  @ApiPropertyOptional({ description: 'Up to, and not including.' })
  @IsOptional()
  @IsTime()
  to?: string;

  @ApiPropertyOptional({ description: 'It has a bid in the auction, whether or not that won.' })
  @IsOptional()
  @Length(1, LIMITS.idLengthMax)
  bidder?: string;

  @ApiPropertyOptional()
  @IsOptional()
  @Length(1, LIMITS.idLengthMax)
  publisher?: string;
}

export class OneAuctionQuery {
  @ApiPropertyOptional({ description: 'Whose auction it is, where several publishers have used the id.' })
  @IsOptional()
  @IsString()
  publisher?: string;
}

export class BidsQuery extends HistoryQuery {
  @ApiPropertyOptional({ enum: FILE_FORMATS })
  @IsIn(FILE_FORMATS)
  @IsOptional()
  format?: FileFormat;
}

export class RecentAuctionsQuery extends HistoryQuery {
  @ApiPropertyOptional()
  @IsInt()
  @Min(1)
  @Max(LIMITS.listLengthMax)
  limit: number = 50;

  @ApiPropertyOptional({ description: 'The `next` of the page before, or the id of its last auction.' })
  @IsOptional()
  @Matches(/^[^\0]+$/, { message: 'after must be the next of a page, or the id of an auction' })
  after?: string;

  @ApiPropertyOptional({ description: 'Without `after`, start just before this time.' })
  @IsOptional()
  @IsTime()
  before?: string;

  @ApiPropertyOptional({ description: 'Whether it has a winner.' })
  @IsOptional()
  @IsBoolean()
  sold?: boolean;

  @ApiPropertyOptional({
    description: "Whether the highest bid, or in procurement a lot's lowest quote, got nothing.",
  })
  @IsOptional()
  @IsBoolean()
  highestBidLost?: boolean;
}

export const AuctionRequest = Type.Union(FORMATS.map((format) => format.requestSchema));

const STAMP = { id: Type.String(), model: Nullable(Type.Integer()), holdout: Type.Boolean() };

const Token = Type.String({ description: 'Where a win is billed on an event, this lets a browser send it.' });

function withToken({ outcomeSchema }: Format): TSchema {
  return Type.Array(
    Type.Object({ ...outcomeSchema.properties.winners.items.properties, token: Type.Optional(Token) }),
  );
}

export const AuctionAnswer = Type.Union(
  FORMATS.map((format) =>
    Type.Object({ ...STAMP, ...format.outcomeSchema.properties, winners: withToken(format) }),
  ),
);

export const BatchRequest = Type.Object({
  auctions: Type.Array(AuctionRequest, { maxItems: LIMITS.auctionsPerBatchMax }),
});

export const BatchAnswer = Type.Object({
  results: Type.Array(
    Type.Union([AuctionAnswer, Type.Object({ id: Nullable(Type.String()), error: ProblemDocument })]),
  ),
});

const AnyObject = Type.Record(Type.String(), Type.Unknown());

export const ExplainedAuction = Type.Intersect([
  AuctionAnswer,
  Type.Object({
    bids: Type.Array(
      Type.Object(
        { bidder: Type.String(), won: Type.Boolean(), reason: Type.String() },
        { additionalProperties: true },
      ),
    ),
  }),
]);

export const StoredAuction = Type.Intersect([
  ExplainedAuction,
  Type.Object({
    createdAt: Time,
    test: Type.Boolean(),
    priceUnit: OneOf(PRICE_UNITS),
    revenueShare: Type.Optional(Type.Number({ description: "The publisher's. Absent where it is 1." })),
    request: AuctionRequest,
    settings: AnyObject,
    quotedReserve: Nullable(Type.Number()),
    events: Type.Array(AnyObject),
    bidders: Type.Optional(
      Type.Array(Type.Object({ bidder: Type.String(), outcome: OneOf(OUTCOMES) }), {
        description: 'What each registered OpenRTB bidder answered, or why it was not asked.',
      }),
    ),
    notices: Type.Optional(Type.Array(NoticeView, { description: "An OpenRTB imp's billing notices." })),
    attachment: Type.Optional(AnyObject),
  }),
]);

export const AuctionList = Type.Object({
  auctions: Type.Array(
    Type.Object(
      {
        ...STAMP,
        createdAt: Time,
        publisher: Type.Optional(Type.String()),
        bids: Type.Integer(),
        winners: Type.Integer(),
        priceUnit: OneOf(PRICE_UNITS),
        revenue: Type.String({
          description: 'The sum of the payments, each for one `priceUnit`, billed or not.',
        }),
      },
      { description: "For a bidder's key the figures are its own, and model and holdout are left out." },
    ),
  ),
  next: Nullable(Type.String({ description: 'Send it as `after`. Null on the last page, and only there.' })),
});
