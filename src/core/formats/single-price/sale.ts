import { LIMITS } from '../../base/limits.js';
import { fromMicros, toMicros } from '../../base/money.js';
import type { SaleRules } from '../../contracts/sale.js';
import { numberAt } from '../../samples/table.js';
import { reserveToTellMicros } from './clearing/clear.js';
import { publishedAt } from './clearing/published.js';
import { BID_COLUMN } from './terms/columns.js';
import { needsBestSet } from './terms/constraints.js';
import { AD_CALL_FIELDS, type Auction, type Settings } from './terms/request.js';

export const saleRules: SaleRules<Settings, Auction> = {
  publicFields: ['slots', 'positions', 'winsPerBidder', 'capacity', 'pricing'],
  refusedFields: {
    lot: ['toldFloor', 'unheard', ...Object.keys(AD_CALL_FIELDS)],
    // Each would hold a bid to another reserve than the published one.
    bid: ['floor', 'toldFloor', 'pricing'],
  },
  sellersFields: ['quality', 'seat', 'deal'],
  ownReserveMicros: (lot, settings) =>
    reserveToTellMicros(lot, '', settings, publishedAt(toMicros(lot.reserve ?? 0))),
  bidLimits: (lot) => ({
    perAuction: needsBestSet(lot) ? LIMITS.bestSetBidsMax : LIMITS.bidsPerAuctionMax,
    perBidder: lot.winsPerBidder ?? 1,
  }),
  needsFullTrial: needsBestSet,
  bidsOfRows: (sheet, rows) =>
    rows.map((row) => ({
      price: fromMicros(numberAt(sheet, BID_COLUMN.price, row)!),
      quality: numberAt(sheet, BID_COLUMN.quality, row),
    })),
};
