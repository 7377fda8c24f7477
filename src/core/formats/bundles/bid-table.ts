import { toMicros } from '../../base/money.js';
import { sum } from '../../base/statistics.js';
import { type BidTable, highestLost, PARTIES } from '../../contracts/bid-table.js';
import type { PastAuction } from '../../contracts/format.js';
import { knownEntry, languageOf } from './mechanisms/language.js';
import type { BundleOutcome, BundleRequest } from './mechanisms/request.js';
import type { BundleSettings } from './mechanisms/settings.js';

export const bidTable: BidTable<
  PastAuction<BundleSettings, BundleRequest, unknown>,
  BundleOutcome['winners'][number]
> = {
  columns: [
    { name: 'items', type: 'json', shownTo: PARTIES },
    { name: 'values', type: 'json', shownTo: ['bidders'] },
  ],

  // A bid's price is the most that it could pay.
  derived({ request, settings }, winners) {
    const { additive } = languageOf(settings);
    return request.bids.map(({ bidder, values }) => {
      const { items, payment } = winners.find((winner) => winner.bidder === bidder) ?? {};
      const amounts = Object.values(values);
      return { price: additive ? sum(amounts) : Math.max(0, ...amounts), items, payment };
    });
  },

  // Where values add up, each item has its own highest bid. Elsewhere a bidder wins one thing at most.
  highestBidLost({ request, settings }, winners) {
    const language = languageOf(settings);
    const offers = request.bids.flatMap(({ bidder, values }) => {
      const items = winners.find((winner) => winner.bidder === bidder)?.items ?? [];
      return Object.entries(values)
        .map(([name, value]) => ({ entry: knownEntry(language, name), micros: toMicros(value), items }))
        .filter(({ micros }) => micros > 0);
    });
    if (!language.additive)
      return highestLost(
        offers,
        ({ micros }) => micros,
        ({ items }) => items.length > 0,
      );
    return settings.items.some((item, at) =>
      highestLost(
        offers.filter(({ entry }) => entry === at),
        ({ micros }) => micros,
        ({ items }) => items.includes(item),
      ),
    );
  },
};
