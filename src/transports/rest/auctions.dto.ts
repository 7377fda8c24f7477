import { ApiPropertyOptional } from '@nestjs/swagger';
import { type TSchema, Type } from '@sinclair/typebox';
import { IsBoolean, IsInt, IsOptional, Matches, Max, Min } from 'class-validator';
import { LIMITS } from '../../core/base/limits.js';
import { Nullable, Time } from '../../core/base/schema.js';
import type { Format } from '../../core/contracts/format.js';
import { FORMATS } from '../../core/formats/registry.js';
import { ProblemDocument } from '../../platform/http/endpoint.js';
import { IsTime } from '../../platform/runtime/validated.js';

export class AuctionQuery {
  @ApiPropertyOptional({ description: 'Clear with the active model, and store nothing.' })
  @IsBoolean()
  dryRun: boolean = false;
}

export class RecentAuctionsQuery {
  @ApiPropertyOptional()
  @IsInt()
  @Min(1)
  @Max(LIMITS.listLengthMax)
  limit: number = 50;

  @ApiPropertyOptional({ description: 'The id of the last auction on the page before.' })
  @IsOptional()
  @Matches(/^[^\0]+$/, { message: 'after must be the id of an auction' })
  after?: string;

  @ApiPropertyOptional({ description: 'Without `after`, start just before this time.' })
  @IsOptional()
  @IsTime()
  before?: string;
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
    request: AuctionRequest,
    settings: AnyObject,
    quotedReserve: Nullable(Type.Number()),
    events: Type.Array(AnyObject),
    attachment: Type.Optional(AnyObject),
  }),
]);

export const AuctionList = Type.Object({
  auctions: Type.Array(
    Type.Object({
      ...STAMP,
      createdAt: Time,
      bids: Type.Integer(),
      winners: Type.Integer(),
      revenue: Type.String(),
    }),
  ),
});
