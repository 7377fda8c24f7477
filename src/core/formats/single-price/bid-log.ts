import { Optional, type Static, Type } from '@sinclair/typebox';
import { LIMITS } from '../../base/limits.js';
import { toMicros } from '../../base/money.js';
import { Amount, Closed, Id, Label } from '../../base/schema.js';
import type { PastAuction, SampleMessage } from '../../contracts/format.js';
import type { SampleBuilder } from '../../samples/builder.js';
import type { ColumnSpec, LogLayout } from '../../samples/layout.js';
import { COLUMN } from '../../samples/table.js';
import type { Trace } from './clearing/clear.js';
import { HOLDOUT, TRIAL_COLUMN } from './first-price/trials.js';
import { BID_COLUMN } from './terms/columns.js';
import { groupLimitOf, needsBestSet, slotsOf } from './terms/constraints.js';
import { type Auction, type Bid, pricingOf, type Settings } from './terms/request.js';

const SIGNAL: ColumnSpec = { name: BID_COLUMN.signal, kind: 'number' };
const CENSORING: ColumnSpec[] = [
  { name: BID_COLUMN.floorInForce, kind: 'amount' },
  { name: BID_COLUMN.bidCount, kind: 'integer', minimum: 0 },
];

export const BID_LOG: LogLayout = {
  columns: [
    { name: BID_COLUMN.price, kind: 'amount', required: true },
    SIGNAL,
    { name: BID_COLUMN.quality, kind: 'number', share: true, minimum: 0, maximum: LIMITS.qualityMax },
    ...CENSORING,
  ],
  otherColumns: 'features',
  columnsOfSales: [{ name: BID_COLUMN.payment, kind: 'amount', required: true }, SIGNAL, ...CENSORING],
};

const SampleSchema = Closed({
  id: Id,
  price: Amount,
  signal: Optional(Type.Number()),
  bidder: Optional(Label),
});

export const SAMPLE_MESSAGE: SampleMessage<Settings, Static<typeof SampleSchema>> = {
  schema: SampleSchema,
  // A retry is compared with the stored JSON, so the columns keep this order.
  rowsOf: ({ price, signal, bidder }, { format }) => [
    { price: toMicros(price), signal, [COLUMN.bidder]: bidder, [COLUMN.pricing]: format },
  ],
};

/** Deal bids are left out, since no model prices them. An auction without other bids is one row with no price. */
export function addBidSamples(
  { request, trace, settings, holdout, quotedReserveMicros }: PastAuction<Settings, Auction, Trace>,
  builder: SampleBuilder,
  addRow: (bidder: string | undefined, place: number) => void,
): void {
  if (request.unheard && request.bids.length === 0) return;
  const told = request.toldFloor ?? request.reserve;
  const toldMicros = told === undefined ? (quotedReserveMicros ?? 0) : toMicros(told);
  // The experiment compares only auctions that would have had a floor, had they drawn one.
  const isTold = request.toldFloor !== undefined || quotedReserveMicros !== null;
  const openPlaces = [...request.bids.keys()].filter((place) => request.bids[place].pricing === undefined);
  // A search for the best set is too slow to repeat for every candidate, so it is replayed as its number of winners.
  const slots = needsBestSet(request) ? Math.max(1, trace.won.length) : slotsOf(request);
  const positions = request.positions && JSON.stringify(request.positions.slice(0, slots));
  const pricing = pricingOf(request, settings);
  for (const place of openPlaces.length > 0 ? openPlaces : [request.bids.length]) {
    const bid: Partial<Bid> = request.bids[place] ?? {};
    const sellerFloor = bid.floor ?? request.floor ?? 0;
    addRow(bid.bidder, place);
    builder.setLabel(COLUMN.pricing, pricing);
    builder.setNumber(BID_COLUMN.price, bid.price === undefined ? undefined : toMicros(bid.price));
    builder.setNumber(BID_COLUMN.quality, bid.quality);
    builder.setNumber(BID_COLUMN.pacing, bid.pacing);
    const floorInForce = bid.toldFloor === undefined ? toldMicros : toMicros(bid.toldFloor);
    builder.setNumber(BID_COLUMN.floorInForce, floorInForce > 0 ? floorInForce : undefined);
    builder.setNumber(BID_COLUMN.sellerFloor, sellerFloor > 0 ? toMicros(sellerFloor) : undefined);
    builder.setNumber(BID_COLUMN.cost, request.cost === undefined ? undefined : toMicros(request.cost));
    builder.setNumber(BID_COLUMN.slots, slots === 1 ? undefined : slots);
    builder.setLabel(BID_COLUMN.positions, positions);
    builder.setNumber(BID_COLUMN.winsPerBidder, request.winsPerBidder);
    builder.setLabel(BID_COLUMN.seat, bid.seat);
    if (groupLimitOf(bid, request) < slots) {
      builder.setLabel(BID_COLUMN.group, bid.group);
      builder.setNumber(BID_COLUMN.groupLimit, groupLimitOf(bid, request));
    }
    // A first-price floor is set before there are bids, so it can depend only on the auction's own context.
    const { signal = request.signal, features } = pricing === 'first-price' ? {} : bid;
    builder.setNumber(BID_COLUMN.signal, signal);
    builder.setFeatures(features ? { ...request.features, ...features } : request.features);
    if (pricing !== 'first-price') continue;
    builder.setNumber(TRIAL_COLUMN.lottery, holdout && isTold ? HOLDOUT : trace.lottery);
    builder.setNumber(TRIAL_COLUMN.drawnFloor, trace.reserve as number | undefined);
  }
}
