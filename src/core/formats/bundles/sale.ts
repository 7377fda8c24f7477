import { fromMicros } from '../../base/money.js';
import type { SaleRules } from '../../contracts/sale.js';
import { numberAt } from '../../samples/table.js';
import { languageOf } from './mechanisms/language.js';
import { type BundleRequest, readBids } from './mechanisms/request.js';
import type { BundleSettings } from './mechanisms/settings.js';

export const saleRules: SaleRules<BundleSettings, BundleRequest> = {
  publicFields: [],
  askedNames: (settings) => languageOf(settings).entries.map(({ name }) => name),
  refusedFields: { lot: [], bid: [] },
  sellersFields: [],
  ownReserveMicros: (lot, settings) => readBids(lot, languageOf(settings), settings.floor).floorMicros,
  // One bid holds a value for every item or bundle.
  bidLimits: (_, settings) => ({ perAuction: languageOf(settings).bidders, perBidder: 1 }),
  bidsOfRows: (sheet, rows, settings) =>
    rows.map((row) => ({
      values: Object.fromEntries(
        languageOf(settings).entries.flatMap(({ name }) => {
          const micros = numberAt(sheet, name, row);
          return micros === undefined ? [] : [[name, fromMicros(micros)]];
        }),
      ),
    })),
};
