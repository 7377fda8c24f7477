import type { MultiUnitRequest } from '../../../../core/formats/multi-unit/request.js';
import { type ConsoleFormat, editable, exampleBids, SELLING } from '../../shared/format.js';
import { CLEARING_PRICE, FIELDS } from './fields.js';
import { type Explained, MultiUnitOutcome, withChosenLadders } from './outcome.js';
import { multiUnitSale } from './sale.js';

const range = (count: number): number[] => [...Array(count).keys()];

export const payAsBid: ConsoleFormat<MultiUnitRequest, Explained> = {
  label: 'Many units, pay as bid',
  about: 'Identical units go to the highest bids, each at its own price.',
  words: SELLING,
  fields: FIELDS,
  sale: multiUnitSale,
  Outcome: MultiUnitOutcome,
  editables(_, { bids }) {
    const stepCount = Math.max(0, ...bids.map(({ steps = [] }) => steps.length));
    const unitCount = Math.max(stepCount > 0 ? 0 : 3, ...bids.map(({ ladder = [] }) => ladder.length));
    return {
      auction: [editable('Units for sale', 'whole', 'units'), editable('Floor', 'money', 'floor')],
      bid: [
        ...range(stepCount).flatMap((step) => [
          editable(`Price ${step + 1}`, 'money', 'steps', step, 'price'),
          editable(`Quantity ${step + 1}`, 'whole', 'steps', step, 'quantity'),
        ]),
        ...range(unitCount).map((unit) => editable(`Unit ${unit + 1}`, 'money', 'ladder', unit)),
      ],
    };
  },
  example: () => ({
    id: 'what-if',
    units: 3,
    bids: exampleBids((price) => ({ ladder: [price, price / 2] })),
  }),
  asCleared: (request, auction) => ({ ...request, bids: withChosenLadders(request.bids, auction) }),
};

export const uniformPrice: typeof payAsBid = {
  ...payAsBid,
  label: 'Many units, one price',
  about: 'Identical units go to the highest bids, all at the same price.',
  fields: [...FIELDS, CLEARING_PRICE],
};
