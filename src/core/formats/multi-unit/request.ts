import { type Static, Type } from '@sinclair/typebox';
import { LIMITS } from '../../base/limits.js';
import {
  Amount,
  AUCTION_FIELDS,
  Closed,
  CONTEXT_FIELDS,
  Described,
  Id,
  Label,
  OneOf,
} from '../../base/schema.js';
import type { BaseSettings } from '../../contracts/settings.js';

const Units = Type.Integer({ minimum: 1, maximum: LIMITS.unitsMax });

export const MultiUnitSettingsSchema = Closed({
  ties: OneOf(['hash', 'pro-rata'], {
    default: 'hash',
    description: 'How bids at the last winning price share the last units.',
  }),
  clearingPrice: OneOf(['highest-losing', 'lowest-winning'], {
    default: 'highest-losing',
    description: 'What every unit costs in a uniform-price market.',
  }),
});

const BidSchema = Closed({
  bidder: Label,
  id: Type.Optional(Label),
  ...CONTEXT_FIELDS,
  ladder: Type.Optional(
    Type.Array(Amount, { maxItems: LIMITS.stepsPerBidMax, description: 'A price a unit, never rising.' }),
  ),
  steps: Type.Optional(
    Type.Array(Closed({ price: Amount, quantity: Units }), {
      maxItems: LIMITS.stepsPerBidMax,
      description: 'In place of a ladder: `quantity` more units at each `price`, never rising.',
    }),
  ),
  values: Type.Optional(
    Type.Array(Amount, {
      maxItems: LIMITS.autobidderUnitsMax,
      description: 'In place of a ladder: what each unit is worth, from which an autobidder bids.',
    }),
  ),
  autobidder: Type.Optional(Described(Id, 'The autobidder that gets `values`; by default `bidder`.')),
});

export const MultiUnitRequestSchema = Closed({
  ...AUCTION_FIELDS,
  ...CONTEXT_FIELDS,
  units: Units,
  floor: Type.Optional(Amount),
  cost: Type.Optional(Described(Amount, 'What keeping a unit is worth to the seller.')),
  bids: Type.Array(BidSchema, { maxItems: LIMITS.bidsPerAuctionMax }),
});

export const MultiUnitOutcomeSchema = Closed({
  winners: Type.Array(
    Closed(
      { bidder: Label, bid: Type.Optional(Label), units: Units, payment: Amount },
      'Payment is the total.',
    ),
  ),
  clearingPrice: Type.Optional(Described(Amount, 'The price of a unit in a uniform-price market.')),
  ladders: Type.Optional(
    Type.Array(Closed({ autobidder: Id, ladder: Type.Array(Amount) }), {
      description: 'What each autobidder bid.',
    }),
  ),
});

export type MultiUnitSettings = BaseSettings & Static<typeof MultiUnitSettingsSchema>;
export type MultiUnitBid = Static<typeof BidSchema>;
export type MultiUnitRequest = Static<typeof MultiUnitRequestSchema>;
export type MultiUnitOutcome = Static<typeof MultiUnitOutcomeSchema>;
