import { ApiPropertyOptional } from '@nestjs/swagger';
import { type Static, Type } from '@sinclair/typebox';
import { IsInt, IsOptional, Matches, Max, Min } from 'class-validator';
import { LIMITS } from '../../core/base/limits.js';
import { Amount, Closed, Described, Nullable } from '../../core/base/schema.js';

const SETTINGS = {
  floor: Described(Amount, 'The least that the publisher is paid for a win, after its share. Default 0.'),
  revenueShare: Type.Number({
    minimum: 0,
    maximum: 1,
    description: "The publisher's part of what bidders pay, to six places. Default 1.",
  }),
  paused: Type.Boolean({ description: 'Nothing of a paused publisher is sold.' }),
};

export const PublisherSettings = Type.Partial(Closed(SETTINGS));
export type PublisherSettings = Static<typeof PublisherSettings>;

export const PublisherView = Type.Object({ id: Type.String(), ...SETTINGS });
export type PublisherView = Static<typeof PublisherView>;

export const PublisherPage = Type.Object({
  publishers: Type.Array(PublisherView),
  next: Nullable(Type.String({ description: 'Send it as `after`. Null on the last page.' })),
});
export type PublisherPage = Static<typeof PublisherPage>;

export class PublishersQuery {
  @ApiPropertyOptional({ description: 'The `next` of the page before.' })
  @IsOptional()
  @Matches(/^\P{Cc}+$/u, { message: "after must be a publisher's id" })
  after?: string;

  @ApiPropertyOptional()
  @Max(LIMITS.listLengthMax)
  @Min(1)
  @IsInt()
  limit: number = LIMITS.listLengthMax;
}
