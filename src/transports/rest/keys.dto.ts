import { ApiProperty, ApiPropertyOptional } from '@nestjs/swagger';
import { Type } from '@sinclair/typebox';
import { ArrayNotEmpty, IsIn, IsInt, IsOptional, Length, Matches, Max, Min } from 'class-validator';
import { LIMITS } from '../../core/base/limits.js';
import { NAME_PATTERN, NAME_RULE, Nullable, Time } from '../../core/base/schema.js';
import { type Right, RIGHTS } from '../../platform/auth/caller.js';

export class NewKey {
  @ApiProperty({ description: 'Who or what holds it.' })
  @Length(1, LIMITS.nameLengthMax)
  @Matches(/^[^\p{Cc}\p{Cs}]*$/u, { message: 'name must be printable text' })
  name!: string;

  @ApiProperty({ enum: RIGHTS, isArray: true })
  @ArrayNotEmpty()
  @IsIn(RIGHTS, { each: true })
  rights!: Right[];

  @ApiPropertyOptional({ type: [String], description: 'Without this and autobidders, all of both.' })
  @IsOptional()
  @ArrayNotEmpty()
  @Matches(NAME_PATTERN, { each: true, message: `each of markets ${NAME_RULE}` })
  markets?: string[];

  @ApiPropertyOptional({ type: [String], description: 'Without this and markets, all of both.' })
  @IsOptional()
  @ArrayNotEmpty()
  @Matches(NAME_PATTERN, { each: true, message: `each of autobidders ${NAME_RULE}` })
  autobidders?: string[];

  @ApiPropertyOptional({ description: 'Counted on each replica.' })
  @IsOptional()
  @IsInt()
  @Min(1)
  @Max(10_000_000)
  requestsPerSecond?: number;
}

export const KeyView = Type.Object({
  id: Type.String(),
  name: Type.String(),
  rights: Type.Array(Type.String()),
  markets: Nullable(Type.Array(Type.String())),
  autobidders: Type.Array(Type.String()),
  requestsPerSecond: Nullable(Type.Integer()),
  createdAt: Time,
  revokedAt: Nullable(Time),
  token: Type.Optional(Type.String({ description: 'Shown once, when the key is made.' })),
});
