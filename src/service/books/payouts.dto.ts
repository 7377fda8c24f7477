import { type Static, Type } from '@sinclair/typebox';
import { Heading } from './books.dto.js';

const { publishers: _, ...HEADING } = Heading.properties;

const PayoutLine = Type.Object({
  billedWins: Type.Integer({ description: 'The sales, clicks or impressions that were billed.' }),
  earned: Type.String({ description: "The publisher's share of those." }),
  voided: Type.String({ description: 'Its share of voids. Negative, or "0".' }),
  refunded: Type.String({ description: 'Its share of refunds. Negative, or "0".' }),
  payout: Type.String({ description: 'What it is owed: `earned`, `voided` and `refunded`, added up.' }),
  billedRevenue: Type.Optional(Type.String({ description: "What bidders owe. Not for a publisher's key." })),
  margin: Type.Optional(
    Type.String({ description: "`billedRevenue` less `payout`. Not for a publisher's key." }),
  ),
});
export type PayoutLine = Static<typeof PayoutLine>;

export const PublisherStatement = Type.Object({
  ...HEADING,
  publisher: Type.String(),
  ...PayoutLine.properties,
  days: Type.Array(Type.Object({ day: Type.String(), ...PayoutLine.properties }), {
    description: 'Each day that has a charge.',
  }),
});
export type PublisherStatement = Static<typeof PublisherStatement>;

export const Payouts = Type.Object({
  ...HEADING,
  ...PayoutLine.properties,
  payouts: Type.Array(Type.Object({ publisher: Type.String(), ...PayoutLine.properties }), {
    description: 'Every publisher that has a charge in the month.',
  }),
});
export type Payouts = Static<typeof Payouts>;
