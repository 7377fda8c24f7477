import { LIMITS } from '../../base/limits.js';
import { AMOUNT_MAX_MICROS } from '../../base/money.js';
import { invalid } from '../../base/problem.js';
import { sum } from '../../base/statistics.js';
import type { SaleRules } from '../../contracts/sale.js';
import { lotsOf } from './mechanisms/lots.js';
import type { ProcurementRequest, ProcurementSettings } from './mechanisms/request.js';

/** Room for a supplier's price tiers. */
const QUOTES_PER_LOT = 20;

export const saleRules: SaleRules<ProcurementSettings, ProcurementRequest> = {
  publicFields: ['lots', 'maxSuppliers', 'maxShare'],
  askedNames: ({ attributes = {} }) => Object.keys(attributes),
  refusedFields: { lot: [], bid: [] },
  sellersFields: [],
  // No model can honour a minimum order or a fixed charge, and any supplier may quote one.
  goesWithoutModel: true,
  // A buyer's reserve is the most that it pays for a unit.
  ownReserveMicros(tender, settings) {
    const caps = new Set(lotsOf(tender, settings).map(({ capMicros }) => capMicros));
    return caps.size === 1 && settings.mechanism !== 'myerson' ? [...caps][0] : null;
  },
  bidLimits: ({ lots }) => ({
    perAuction: LIMITS.bidsPerAuctionMax,
    perBidder: QUOTES_PER_LOT * lots.length,
  }),
  // A supplier without a rival is paid the cap.
  checkAlone(tender, settings) {
    const mostMicros = lotsOf(tender, settings).map(({ capMicros, quantity }) => capMicros * quantity);
    const at = mostMicros.findIndex((micros) => micros > AMOUNT_MAX_MICROS);
    if (at >= 0 || sum(mostMicros) > LIMITS.slotsMax * AMOUNT_MAX_MICROS)
      throw invalid(
        `lots${at < 0 ? '' : `[${at}]`} could cost more than an amount may be: give a lower maxUnitPrice`,
      );
  },
};
