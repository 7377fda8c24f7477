import { addToGroup } from '../../base/groups.js';
import { toMicros } from '../../base/money.js';
import { type BidTable, highestLost, PARTIES } from '../../contracts/bid-table.js';
import type { PastAuction } from '../../contracts/format.js';
import { type ProcurementTrace, winningBids } from './mechanisms/explain.js';
import type { ProcurementRequest, ProcurementSettings } from './mechanisms/request.js';

export const bidTable: BidTable<PastAuction<ProcurementSettings, ProcurementRequest, ProcurementTrace>> = {
  columns: [
    { name: 'lot', type: 'text', shownTo: PARTIES },
    { name: 'quantity', type: 'integer', shownTo: PARTIES },
    { name: 'capacity', type: 'integer', shownTo: ['bidders'] },
    { name: 'attributes', type: 'json', shownTo: ['bidders'] },
    { name: 'limit', type: 'text', shownTo: ['bidders'] },
    { name: 'score', type: 'number' },
  ],

  // Here the best bid is each lot's lowest quote, among those that offer any units at a price of their own.
  highestBidLost({ request: { bids, lots }, trace }) {
    const awarded = new Set(winningBids(trace));
    const quantities = new Map(lots.map(({ id, quantity }) => [id, quantity]));
    const unitPriceMicros = (place: number): number => {
      const { price, lumpSum = 0, capacity = Infinity, lot = lots[0].id } = bids[place];
      return toMicros(price ?? lumpSum / Math.min(capacity, quantities.get(lot)!));
    };
    const placesByLot = new Map<string, number[]>();
    for (const [place, { lot = lots[0].id, capacity, package: name }] of bids.entries())
      if (capacity !== 0 && name === undefined) addToGroup(placesByLot, lot, place);
    return [...placesByLot.values()].some((places) =>
      highestLost(
        places,
        (place) => -unitPriceMicros(place),
        (place) => awarded.has(place),
      ),
    );
  },
};
