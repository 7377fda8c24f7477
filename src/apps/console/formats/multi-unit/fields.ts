import { type Field, FLOOR, PRICE_STEP } from '../../shared/fields.js';

export const FIELDS: Field[] = [
  FLOOR,
  PRICE_STEP,
  {
    name: 'ties',
    label: 'Ties',
    description: 'How equal bids share the last units.',
    input: [
      ['hash', 'By a fair draw'],
      ['pro-rata', 'In proportion to what each asked for'],
    ],
  },
];

export const CLEARING_PRICE: Field = {
  name: 'clearingPrice',
  label: 'Every unit costs',
  description: 'If units are left over, they all cost the floor.',
  input: [
    ['highest-losing', 'The highest bid that lost'],
    ['lowest-winning', 'The lowest bid that won'],
  ],
};
