import { toMicros } from '../../base/money.js';
import { type BidTable, highestLost, PARTIES } from '../../contracts/bid-table.js';
import type { PastAuction } from '../../contracts/format.js';
import type { Trace } from './clearing/clear.js';
import { type Auction, pricingOf, type Settings } from './terms/request.js';

export const bidTable: BidTable<PastAuction<Settings, Auction, Trace>> = {
  columns: [
    { name: 'slot', type: 'integer', shownTo: PARTIES },
    { name: 'pricing', type: 'text', shownTo: ['bidders'] },
    { name: 'size', type: 'amount', shownTo: ['bidders'] },
    { name: 'quality', type: 'number' },
    { name: 'group', type: 'text' },
    { name: 'floor', type: 'amount' },
    { name: 'reserve', type: 'amount' },
    { name: 'minToWin', type: 'amount' },
    { name: 'campaign', type: 'text', shownTo: PARTIES },
    { name: 'item', type: 'text', shownTo: PARTIES },
  ],

  derived({ request, trace, settings }) {
    const slots = new Map(trace.won.map((place, slot) => [place, slot + 1]));
    const pricing = pricingOf(request, settings);
    return request.bids.map((bid, place) => ({ slot: slots.get(place), pricing: bid.pricing ?? pricing }));
  },

  highestBidLost: ({ request, trace }) =>
    highestLost(
      request.bids,
      ({ price }) => toMicros(price),
      (_, place) => trace.won.includes(place),
    ),
};
