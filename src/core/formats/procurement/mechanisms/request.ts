import { type Static, Type } from '@sinclair/typebox';
import { LIMITS } from '../../../base/limits.js';
import {
  Amount,
  AUCTION_FIELDS,
  Closed,
  CONTEXT_FIELDS,
  Described,
  Label,
  OneOf,
} from '../../../base/schema.js';
import type { BaseSettings } from '../../../contracts/settings.js';
import { AUDIT_SETTINGS } from '../../../learning/audit/settings.js';

/** `auto` is the active model or, without one, capped scoring VCG. */
const MECHANISMS = [
  'auto',
  'capped-scoring-vcg',
  'scoring-vcg',
  'price-vcg',
  'myerson',
  'first-best',
] as const;

const Measure = (options = {}): ReturnType<typeof Type.Number> =>
  Type.Number({ minimum: -LIMITS.attributeSizeMax, maximum: LIMITS.attributeSizeMax, ...options });

const AttributeSchema = Closed({
  target: Measure({ default: 0 }),
  weight: Measure({ default: 0, description: 'Money a unit. Negative where more is better.' }),
  curve: OneOf(['linear', 'sqrt-distance'], { default: 'linear' }),
  min: Type.Optional(Measure({ description: 'A bid with less loses.' })),
  max: Type.Optional(Measure({ description: 'A bid with more loses.' })),
  percent: Type.Optional(
    Type.Number({
      exclusiveMinimum: 0,
      maximum: 99,
      description: 'In place of weight: its points in a score of 100. The price has the rest.',
    }),
  ),
  best: Type.Optional(Measure({ description: 'Earns all of its points.' })),
  worst: Type.Optional(Measure({ description: 'Earns none of its points.' })),
  better: Type.Optional(
    OneOf(['more', 'less'], {
      description: "In place of best and worst: points go by the ratio to the lot's best value.",
    }),
  ),
});

const CostsSchema = Closed(
  {
    min: Amount,
    max: Amount,
    step: Type.Optional(Described(Amount, 'Costs lie on a grid with this step.')),
    weights: Type.Optional(
      Type.Array(Type.Number({ minimum: 0, maximum: 1e12 }), {
        minItems: 1,
        maxItems: LIMITS.costPointsMax,
        description:
          'How likely each grid point is or, without a step, each of equal ranges. By default, uniform.',
      }),
    ),
  },
  "For the myerson mechanism: the distribution of suppliers' costs.",
);

const byName = <Value>(value: object): ReturnType<typeof Type.Unsafe<Record<string, Value>>> =>
  Type.Unsafe<Record<string, Value>>({
    type: 'object',
    maxProperties: LIMITS.attributesMax,
    propertyNames: { minLength: 1, maxLength: LIMITS.nameLengthMax },
    additionalProperties: value,
  });

export const ProcurementSettingsSchema = Closed({
  maxUnitPrice: Described(Amount, 'A bid above this loses.'),
  attributes: Type.Optional(byName<Attribute>(AttributeSchema)),
  mechanism: OneOf(MECHANISMS, { default: 'auto' }),
  costs: Type.Optional(CostsSchema),
  priceScore: Type.Optional(
    OneOf(['linear', 'ratio'], {
      description:
        "Where weights are percentages: a price's points fall evenly to none at the cap, or go by the lowest price over it. By default ratio under first-best, and otherwise linear.",
    }),
  ),
  ...AUDIT_SETTINGS,
});

const Quantity = Type.Integer({ minimum: 1, maximum: LIMITS.unitsMax });

const SUPPLIER_LIMITS = {
  maxSuppliers: Type.Optional(
    Type.Integer({
      minimum: 1,
      maximum: LIMITS.bidsPerAuctionMax,
      description: 'How many suppliers may win.',
    }),
  ),
  maxShare: Type.Optional(
    Type.Number({
      exclusiveMinimum: 0,
      maximum: 1,
      description: 'The largest share of the units for one supplier.',
    }),
  ),
};

const BID_TERMS = {
  lumpSum: Type.Optional(
    Described(
      Amount,
      'In place of price: the total for all that the bid offers, which is taken whole or not at all.',
    ),
  ),
  package: Type.Optional(
    Described(
      Label,
      "A supplier's bids with this name win together or not at all. One has the lumpSum for them all, and the others no price.",
    ),
  ),
  minQuantity: Type.Optional(
    Type.Integer({ minimum: 0, maximum: LIMITS.unitsMax, description: 'The smallest order.' }),
  ),
  fixedCharge: Type.Optional(Described(Amount, 'Paid once if this bid gets any units.')),
  supplierCharge: Type.Optional(
    Described(
      Amount,
      'Paid once if the supplier gets any units of any lot. The highest among its bids counts.',
    ),
  ),
  discounts: Type.Optional(
    Type.Array(Closed({ minQuantity: Quantity, price: Amount, fixedCharge: Type.Optional(Amount) }), {
      maxItems: LIMITS.discountsMax,
      description: 'In ascending order. An order of at least minQuantity has this price for every unit.',
    }),
  ),
};

export const ProcurementRequestSchema = Closed({
  ...AUCTION_FIELDS,
  ...CONTEXT_FIELDS,
  ...SUPPLIER_LIMITS,
  lots: Type.Array(
    Closed({
      id: Label,
      quantity: Quantity,
      maxUnitPrice: Type.Optional(Described(Amount, "The lower of this and the market's applies.")),
      ...SUPPLIER_LIMITS,
    }),
    { minItems: 1, maxItems: LIMITS.lotsMax },
  ),
  bids: Type.Array(
    Closed({
      bidder: Label,
      id: Type.Optional(Label),
      ...CONTEXT_FIELDS,
      lot: Type.Optional(Described(Label, 'May be left out when there is one lot.')),
      price: Type.Optional(
        Described(Amount, 'For one unit. Required unless there is a lumpSum or a package.'),
      ),
      ...BID_TERMS,
      capacity: Type.Optional(
        Type.Integer({ minimum: 0, maximum: LIMITS.unitsMax, description: 'By default, the whole lot.' }),
      ),
      attributes: Type.Optional(byName<number>(Measure())),
    }),
    { maxItems: LIMITS.bidsPerAuctionMax },
  ),
});

export const ProcurementOutcomeSchema = Closed({
  winners: Type.Array(
    Closed({
      bidder: Label,
      bid: Type.Optional(Label),
      lot: Label,
      quantity: Quantity,
      payment: Described(Amount, 'The total.'),
    }),
  ),
  unfilled: Type.Unsafe<Record<string, number>>({
    type: 'object',
    additionalProperties: { type: 'integer' },
  }),
});

export type Attribute = Static<typeof AttributeSchema>;
export type StatedCosts = Static<typeof CostsSchema>;
export type ProcurementSettings = BaseSettings & Static<typeof ProcurementSettingsSchema>;
export type ProcurementRequest = Static<typeof ProcurementRequestSchema>;
export type ProcurementBid = ProcurementRequest['bids'][number];
export type ProcurementOutcome = Static<typeof ProcurementOutcomeSchema>;
