import { fromMicros } from '../../base/money.js';
import { type BidTable, highestLost, PARTIES } from '../../contracts/bid-table.js';
import type { PastAuction } from '../../contracts/format.js';
import { allocate } from './clear.js';
import { stepsOf } from './demand.js';
import { type MultiUnitTrace, withLadders } from './ladders.js';
import type { MultiUnitRequest, MultiUnitSettings } from './request.js';

export const bidTable: BidTable<PastAuction<MultiUnitSettings, MultiUnitRequest, MultiUnitTrace>> = {
  columns: [
    { name: 'units', type: 'integer', shownTo: PARTIES },
    { name: 'steps', type: 'json', shownTo: ['bidders'] },
    { name: 'values', type: 'json', shownTo: ['bidders'] },
    { name: 'supply', type: 'integer', shownTo: PARTIES },
  ],

  // A ladder is given as steps too, so that one query reads every bid.
  derived: ({ request, trace }) =>
    withLadders(request, trace.ladders).bids.map((bid) => {
      const steps = stepsOf([bid]).map(({ priceMicros, quantity }) => ({
        price: fromMicros(priceMicros),
        quantity,
      }));
      return { price: steps[0]?.price, steps, supply: request.units };
    }),

  highestBidLost({ request: given, trace, settings }) {
    const request = withLadders(given, trace.ladders);
    const { units } = allocate(request, settings);
    return highestLost(
      stepsOf(request.bids),
      ({ priceMicros }) => priceMicros,
      ({ bid }) => units[bid] > 0,
    );
  },
};
