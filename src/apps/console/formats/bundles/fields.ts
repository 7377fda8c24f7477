import { every, type Field, type FieldGroup, FLOOR } from '../../shared/fields.js';

export const FIELDS: Field[] = [
  {
    name: 'items',
    label: 'Items',
    description: 'Press Enter after each. Fixed once there are bids.',
    input: 'names',
    required: true,
  },
  {
    name: 'bidders',
    label: 'Most bidders in one auction',
    description: 'Fixed once there are bids.',
    input: 'whole',
    rules: { min: 1 },
    placeholder: '2',
  },
  {
    name: 'valuation',
    label: 'How bidders value items',
    description: 'Fixed once there are bids.',
    input: [
      ['additive', 'Each item adds its own value'],
      ['unit-demand', 'Each bidder wants one item at most'],
      ['combinatorial', 'Each bundle has a value of its own'],
    ],
  },
  {
    name: 'bundles',
    label: 'Bundles on offer',
    description: 'Join the items of each with +, as in stage+bar. Fixed once there are bids.',
    input: 'names',
    placeholder: 'All of them',
    appliesTo: ({ valuation }) => valuation === 'combinatorial',
    check: ({ bundles, valuation }) =>
      Boolean(bundles) &&
      valuation !== 'combinatorial' &&
      'Leave this empty, unless each bundle has a value of its own.',
  },
  { ...FLOOR, description: 'Your own minimum for each item sold. No model sells below it.' },
];

export const GROUPS: FieldGroup[] = [
  {
    title: 'Chance',
    fields: [
      {
        name: 'lotteries',
        label: 'Outcomes left to chance',
        description: 'A neural network draws lots for items, so forbidding that rules networks out.',
        input: [
          [true, 'Allowed'],
          [false, 'Forbidden'],
        ],
      },
      {
        name: 'drawPeriodSeconds',
        label: 'Publish the seed of the draws',
        description: 'Bidders can then check the draws that were made with it.',
        input: [3600, 86_400, 604_800].map((seconds) => [seconds, every(seconds)]),
        describe: every,
      },
    ],
  },
];
