import { type Static, Type } from '@sinclair/typebox';

export const Curves = Type.Object(
  {
    signalIsLearned: Type.Boolean({
      description: 'Whether signals are those that `model` works out from features.',
    }),
    bids: Type.Array(Type.Object({ signal: Type.Number(), price: Type.Number() }), {
      description: 'An even sample of the bids that have a signal.',
    }),
    reserves: Type.Array(
      Type.Object({ signal: Type.Number(), model: Type.Number(), against: Type.Optional(Type.Number()) }),
      {
        description:
          'The reserve that each side quotes. `against` is absent if it goes by other signals, or by bidder.',
      },
    ),
    dependsOnBidder: Type.Boolean({
      description:
        "Whether `model` gives some bidders reserves of their own. `reserves` is then a newcomer's.",
    }),
    bidders: Type.Array(Type.Object({ bidder: Type.String(), model: Type.Number() }), {
      description:
        'Where `model` goes by names and not by signals, the reserves of the most frequent bidders.',
    }),
    revenue: Type.Array(Type.Object({ floor: Type.Number(), model: Type.Number(), against: Type.Number() }), {
      description: "Each side's mean gain per auction, were this the market's floor.",
    }),
  },
  { description: 'Only where a bid is one price.' },
);
export type Curves = Static<typeof Curves>;

/** The model that is previewed, and the one that it is compared with. */
export type Sides<Value> = Record<'model' | 'against', Value>;
