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
  ...AUDIT_SETTINGS,
});

const Quantity = Type.Integer({ minimum: 1, maximum: LIMITS.unitsMax });

export const ProcurementRequestSchema = Closed({
  ...AUCTION_FIELDS,
  ...CONTEXT_FIELDS,
  lots: Type.Array(
    Closed({
      id: Label,
      quantity: Quantity,
      maxUnitPrice: Type.Optional(Described(Amount, "The lower of this and the market's applies.")),
    }),
    { minItems: 1, maxItems: LIMITS.lotsMax },
  ),
  bids: Type.Array(
    Closed({
      bidder: Label,
      id: Type.Optional(Label),
      ...CONTEXT_FIELDS,
      lot: Type.Optional(Described(Label, 'May be left out when there is one lot.')),
      price: Described(Amount, 'For one unit.'),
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
export type ProcurementOutcome = Static<typeof ProcurementOutcomeSchema>;
