import type { BundleRequest } from '../../../../core/formats/bundles/mechanisms/request.js';
import { type ConsoleFormat, editable, exampleBids, type Market, SELLING } from '../../shared/format.js';
import { AUDIT_FIELDS } from '../../shared/fields.js';
import { FIELDS, GROUPS } from './fields.js';
import { BundlesOutcome, type Explained } from './outcome.js';
import { bundleSale } from './sale.js';

const onOffer = (market: Market): string[] => market.bundles ?? market.items ?? [];

export const bundles: ConsoleFormat<BundleRequest, Explained> = {
  label: 'Bundles',
  about: 'Several different items are sold at once, alone or together.',
  words: SELLING,
  fields: FIELDS,
  groups: GROUPS,
  learning: {
    guardRails: AUDIT_FIELDS,
    isReplayable: true,
    log: (market) => ({
      about: 'It needs a column for the auction, and one for what the bidder would pay for each item.',
      columns: Object.fromEntries(onOffer(market).map((name) => [name, `Value of ${name}`])),
    }),
  },
  sale: bundleSale,
  Outcome: BundlesOutcome,
  editables(market, { bids }) {
    const names = new Set([...onOffer(market), ...bids.flatMap(({ values }) => Object.keys(values))]);
    return {
      auction: [editable('Floor', 'money', 'floor')],
      bid: [...names].map((name) => editable(name, 'money', 'values', name)),
    };
  },
  example: (market) => ({
    id: 'what-if',
    bids: exampleBids((price) => ({
      values: Object.fromEntries(onOffer(market).map((name) => [name, price])),
    })).slice(0, market.bidders),
  }),
};
