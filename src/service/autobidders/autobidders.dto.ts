import { ApiPropertyOptional } from '@nestjs/swagger';
import { type Static, Type } from '@sinclair/typebox';
import { IsOptional, Matches } from 'class-validator';
import { LIMITS } from '../../core/base/limits.js';
import {
  Amount,
  Closed,
  Described,
  Id,
  NAME_PATTERN,
  NAME_RULE,
  Nullable,
  Time,
} from '../../core/base/schema.js';
import { AutobidderSettingsSchema, Values } from '../../core/bidding/autobidder/settings.js';
import { Status, Summary } from '../../core/bidding/autobidder/status.js';

export class AutobiddersQuery {
  @ApiPropertyOptional({ description: 'Only names after this one.' })
  @IsOptional()
  @Matches(NAME_PATTERN, { message: `after ${NAME_RULE}` })
  after?: string;
}

const { budget, rounds, kafka, retentionDays } = AutobidderSettingsSchema.properties;

export const AutobidderPatch = Type.Partial(
  Closed(
    { budget: Nullable(budget), rounds, kafka, retentionDays: Nullable(retentionDays) },
    'The settings to change. Null removes one.',
  ),
);

export const BidRequest = Closed({
  round: Id,
  values: Values,
  floor: Type.Optional(Described(Amount, 'The lowest price that this round accepts.')),
});
export const BidAnswer = Type.Object({ ladder: Type.Array(Amount) });

export const OutcomeRequest = Closed({
  round: Id,
  unitsWon: Type.Integer({ minimum: 0 }),
  pricesToBeat: Type.Optional(
    Type.Array(Amount, {
      maxItems: LIMITS.autobidderUnitsMax,
      description:
        'The lowest bid that would have won each unit. Under bandit feedback it serves only `regret`.',
    }),
  ),
});
export const OutcomeAnswer = Type.Object({
  spent: Type.Number({ description: 'In all rounds, once this one was booked.' }),
  payment: Type.Number({ description: 'In this round.' }),
});

const named = { name: Type.String(), ...AutobidderSettingsSchema.properties };

export const AutobidderView = Type.Object({ ...named, ...Summary.properties });
export const AutobidderStatus = Type.Object({ ...named, ...Status.properties });
export const AutobidderList = Type.Object({ autobidders: Type.Array(AutobidderView) });
export const OpenBids = Type.Object({
  bids: Type.Array(Type.Object({ round: Type.String(), ladder: Type.Array(Amount), createdAt: Time })),
});

export type BidRequest = Static<typeof BidRequest>;
export type BidAnswer = Static<typeof BidAnswer>;
export type OutcomeRequest = Static<typeof OutcomeRequest>;
export type OutcomeAnswer = Static<typeof OutcomeAnswer>;
export type AutobidderView = Static<typeof AutobidderView>;
export type AutobidderStatus = Static<typeof AutobidderStatus>;
export type AutobidderList = Static<typeof AutobidderList>;
export type OpenBids = Static<typeof OpenBids>;
