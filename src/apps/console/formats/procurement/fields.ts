import type { Field, FieldGroup } from '../../shared/fields.js';
import { attributesInput } from './attributes-input.js';
import { describeAttributes } from './attributes.js';
import { costsInput, describeCosts } from './costs-input.js';

export const FIELDS: Field[] = [
  {
    name: 'maxUnitPrice',
    label: 'Highest price for a unit',
    description: 'A bid above it loses.',
    input: 'money',
    required: true,
  },
  {
    name: 'attributes',
    label: 'What counts beside price',
    description: 'Such as days to deliver. Every bid must give each of them.',
    input: attributesInput,
    placeholder: 'Nothing',
    describe: describeAttributes,
  },
];

const AWARDS: Field[] = [
  {
    name: 'mechanism',
    label: 'Award and pay',
    description: 'A threshold is the most that a winner could have asked. Only the first choice uses models.',
    input: [
      ['auto', 'By the model in service, or else by score'],
      ['capped-scoring-vcg', 'By score, at thresholds up to the highest price'],
      ['scoring-vcg', 'By score, at thresholds without a limit'],
      ['price-vcg', 'By price alone, at thresholds'],
      ['myerson', 'By the costs that you expect, at thresholds'],
      ['first-best', 'By score, at the prices quoted'],
    ],
  },
  {
    name: 'priceScore',
    label: 'Points for the price',
    description: 'This counts only where attributes earn points out of 100.',
    input: [
      [null, 'Whichever suits the way of paying'],
      ['linear', 'Falling evenly to none at the highest price'],
      ['ratio', 'By the ratio to the lowest quote'],
    ],
    check: ({ priceScore, mechanism }) =>
      priceScore === 'ratio' &&
      mechanism !== 'first-best' &&
      'This needs winners to be paid the prices quoted.',
  },
  {
    name: 'costs',
    label: 'The costs that you expect',
    description: 'What a unit costs a supplier.',
    input: costsInput,
    appliesTo: ({ mechanism }) => mechanism === 'myerson',
    describe: describeCosts,
  },
];

export const GROUPS: FieldGroup[] = [{ title: 'Awards', fields: AWARDS }];
