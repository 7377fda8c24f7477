import { LIMITS } from '../../base/limits.js';
import { AMOUNT_MAX_MICROS, fromMicros } from '../../base/money.js';
import { invalid } from '../../base/problem.js';
import type { SaleRules } from '../../contracts/sale.js';
import { numberAt } from '../../samples/table.js';
import { allocate } from './clear.js';
import { stepsOf } from './demand.js';
import type { MultiUnitRequest, MultiUnitSettings } from './request.js';

export const saleRules: SaleRules<MultiUnitSettings, MultiUnitRequest> = {
  publicFields: ['units'],
  // An autobidder may have been changed or deleted by the close, so it is asked for its ladder beforehand.
  refusedFields: { lot: [], bid: ['values', 'autobidder'] },
  sellersFields: [],
  ownReserveMicros: (lot, settings) => allocate(lot, settings).floorMicros,
  // A bid holds any number of steps.
  bidLimits: () => ({ perAuction: LIMITS.bidsPerAuctionMax, perBidder: 1 }),
  checkAlone({ bids, units }) {
    // This keeps the sum of all payments within its limit, whatever others bid.
    const totalMaxMicros = LIMITS.slotsMax * AMOUNT_MAX_MICROS;
    if (stepsOf(bids).some(({ priceMicros }) => priceMicros * units > totalMaxMicros))
      throw invalid(`a price times the units on sale is above ${fromMicros(totalMaxMicros)}`);
  },
  bidsOfRows: (sheet, rows) => [
    {
      steps: rows
        .map((row) => ({
          price: fromMicros(numberAt(sheet, 'price', row)!),
          quantity: numberAt(sheet, 'quantity', row) ?? 1,
        }))
        .sort((first, second) => second.price - first.price),
    },
  ],
};
