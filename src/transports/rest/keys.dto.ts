import { applyDecorators } from '@nestjs/common';
import { ApiProperty, ApiPropertyOptional } from '@nestjs/swagger';
import { Type } from '@sinclair/typebox';
import {
  ArrayMaxSize,
  ArrayNotEmpty,
  IsIn,
  IsInt,
  IsOptional,
  IsUUID,
  Length,
  Matches,
  Max,
  Min,
} from 'class-validator';
import { LIMITS } from '../../core/base/limits.js';
import { NAME_PATTERN, NAME_RULE, Nullable, Time } from '../../core/base/schema.js';
import { type Party, type Right, RIGHTS } from '../../platform/auth/caller.js';

const PRINTABLE = /^[^\p{Cc}\p{Cs}]*$/u;

function PartyList(party: Party, description: string): PropertyDecorator {
  return applyDecorators(
    ApiPropertyOptional({ type: [String], description }),
    IsOptional(),
    ArrayNotEmpty(),
    ArrayMaxSize(LIMITS.partiesPerKeyMax),
    Length(1, LIMITS.idLengthMax, { each: true }),
    Matches(PRINTABLE, { each: true, message: `each of ${party} must be printable text` }),
  );
}

export class NewKey {
  @ApiProperty({ description: 'Who or what holds it.' })
  @Length(1, LIMITS.nameLengthMax)
  @Matches(PRINTABLE, { message: 'name must be printable text' })
  name!: string;

  @ApiProperty({ enum: RIGHTS, isArray: true })
  @ArrayNotEmpty()
  @ArrayMaxSize(LIMITS.partiesPerKeyMax)
  @IsIn(RIGHTS, { each: true })
  rights!: Right[];

  @ApiPropertyOptional({ type: [String], description: 'Without this and autobidders, all of both.' })
  @IsOptional()
  @ArrayNotEmpty()
  @ArrayMaxSize(LIMITS.partiesPerKeyMax)
  @Matches(NAME_PATTERN, { each: true, message: `each of markets ${NAME_RULE}` })
  markets?: string[];

  @ApiPropertyOptional({ type: [String], description: 'Without this and markets, all of both.' })
  @IsOptional()
  @ArrayNotEmpty()
  @ArrayMaxSize(LIMITS.partiesPerKeyMax)
  @Matches(NAME_PATTERN, { each: true, message: `each of autobidders ${NAME_RULE}` })
  autobidders?: string[];

  @PartyList('bidders', 'It then reads only their side of the auctions that they bid in.')
  bidders?: string[];

  @PartyList('publishers', 'It then sells and reads only their auctions, and sees no bids. Not with bidders.')
  publishers?: string[];

  @ApiPropertyOptional({ description: 'Counted on each replica.' })
  @IsOptional()
  @IsInt()
  @Min(1)
  @Max(10_000_000)
  requestsPerSecond?: number;
}

export class KeysQuery {
  @ApiPropertyOptional({ description: 'Without it, every key is listed.' })
  @IsOptional()
  @IsInt()
  @Min(1)
  @Max(LIMITS.listLengthMax)
  limit?: number;

  @ApiPropertyOptional({ description: 'The `next` of the page before.' })
  @IsOptional()
  @IsUUID(undefined, { message: 'after must be the next of a page' })
  after?: string;
}

export const KeyView = Type.Object({
  id: Type.String(),
  name: Type.String(),
  rights: Type.Array(Type.String()),
  markets: Nullable(Type.Array(Type.String())),
  autobidders: Type.Array(Type.String()),
  bidders: Type.Array(Type.String()),
  publishers: Type.Array(Type.String()),
  requestsPerSecond: Nullable(Type.Integer()),
  createdAt: Time,
  revokedAt: Nullable(Time),
  token: Type.Optional(Type.String({ description: 'Shown once, when the key is made.' })),
});

export const KeyList = Type.Object({ keys: Type.Array(KeyView), next: Nullable(Type.String()) });
