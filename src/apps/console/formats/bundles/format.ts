import type { BundleRequest } from '../../../../core/formats/bundles/mechanisms/request.js';
import {
  type ConsoleFormat,
  editable,
  exampleBids,
  FLOOR,
  type Market,
  REGRET_BUDGET,
  SELLING,
} from '../../shared/format.js';
import { BundlesOutcome, type Explained } from './outcome.js';

const onOffer = (market: Market): string[] => market.bundles ?? market.items ?? [];

export const bundles: ConsoleFormat<BundleRequest, Explained> = {
  label: 'Bundles',
  about: 'Several different items are sold at once, alone or together.',
  words: SELLING,
  fields: [
    {
      name: 'items',
      label: 'Items',
      description: 'Press Enter after each. Fixed once there are bids.',
      input: 'names',
    },
    {
      name: 'bidders',
      label: 'Most bidders in one auction',
      description: 'Fixed once there are bids.',
      input: 'whole',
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
    FLOOR,
  ],
  learning: {
    guardRails: [REGRET_BUDGET],
    isReplayable: true,
    log: (market) => ({
      about: 'It needs a column for the auction, and one for what the bidder would pay for each item.',
      columns: Object.fromEntries(onOffer(market).map((name) => [name, `Value of ${name}`])),
    }),
  },
  Outcome: BundlesOutcome,
  editables(market, { bids }) {
    const names = new Set([...onOffer(market), ...bids.flatMap(({ values }) => Object.keys(values))]);
    return {
      auction: [editable('Floor', 'floor')],
      bid: [...names].map((name) => editable(name, 'values', name)),
    };
  },
  example: (market) => ({
    id: 'what-if',
    bids: exampleBids((price) => ({
      values: Object.fromEntries(onOffer(market).map((name) => [name, price])),
    })).slice(0, market.bidders),
  }),
};
