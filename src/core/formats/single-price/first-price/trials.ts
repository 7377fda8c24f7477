import { LIMITS } from '../../../base/limits.js';
import { COLUMN, labelAt, type Samples } from '../../../samples/table.js';
import { BID_COLUMN, cell } from '../terms/columns.js';

/** The sample columns of the floor experiment. They stand on each row of an auction. */
export const TRIAL_COLUMN = {
  /** The learned floor that the draw gave, in micros: 0 in the control arm and the holdout. */
  drawnFloor: 'drawn_floor',
  /** A number shared by auctions whose floors came from the same lottery. Only those are compared. */
  lottery: 'lottery',
  /** A number shared by the auctions of one page, whose floors came from one draw. */
  page: 'page_draw',
  /** What an observed auction earned, in micros, if it said. */
  revenue: 'revenue',
  /** A number that stands for an untrusted sender. */
  sender: 'sender',
} as const;

export const DAY_MS = 86_400_000;

/** More slots of one auction add little, since they rise and fall together. */
const SLOTS_MAX = 8;

/** One slot offered at first price. Amounts are micros. */
export interface Trial {
  /** Its auction's first row. */
  row: number;
  floor: number;
  /** 0 if it went unsold. */
  revenue: number;
  bidCount: number;
  /** NaN outside the experiment, and `HOLDOUT` where the model was not asked. */
  lottery: number;
  /** Shared by the trials of one draw: a page's ad units, or an auction's slots. Absent for a trial on its own. */
  draw?: number;
  trusted: boolean;
  /** The day in UTC. An untrusted sender has another number on each. */
  day: number;
}

export const HOLDOUT = -1;

/** What each first-price auction earned at its floor, oldest first. No bid is taken for a value. */
export function trialsOf(samples: Samples, marketFloorMicros: number): Trial[] {
  const { starts, numbers } = samples;
  const pricing = samples.labels.get(COLUMN.pricing);
  const [drawn, lotteries, pages, revenues, senders] = [
    TRIAL_COLUMN.drawnFloor,
    TRIAL_COLUMN.lottery,
    TRIAL_COLUMN.page,
    TRIAL_COLUMN.revenue,
    TRIAL_COLUMN.sender,
  ].map((name) => numbers.get(name));
  const [prices, slotCounts] = [numbers.get(BID_COLUMN.price), numbers.get(BID_COLUMN.slots)];
  const floors = [
    drawn,
    ...[BID_COLUMN.floorInForce, BID_COLUMN.sellerFloor, BID_COLUMN.cost].map((name) => numbers.get(name)),
  ];
  const times = numbers.get(COLUMN.time);
  const trials: Trial[] = [];
  const sent = new Map<number, number>();
  for (let auction = samples.auctionCount - 1; auction >= 0; auction--) {
    const row = starts[auction];
    if (labelAt(pricing, row) !== 'first-price') continue;
    const sender = cell(senders, row, NaN);
    const trusted = Number.isNaN(sender);
    if (!trusted) sent.set(sender, (sent.get(sender) ?? 0) + 1);
    if ((sent.get(sender) ?? 0) > LIMITS.senderAuctionsPerRefitMax) continue;
    const lowest = floors.reduce(
      (highest, column) => Math.max(highest, cell(column, row, 0)),
      marketFloorMicros,
    );
    const bids: number[] = [];
    for (let bid = row; bid < starts[auction + 1]; bid++)
      if (cell(prices, bid, -1) >= lowest) bids.push(cell(prices, bid, 0));
    bids.sort((one, other) => other - one);
    const slotCount = Math.min(cell(slotCounts, row, 1), SLOTS_MAX);
    // No page has a negative number.
    const draw = cell(pages, row, 0) || (slotCount > 1 ? -1 - row : undefined);
    for (let slot = 0; slot < slotCount; slot++) {
      trials.push({
        row,
        floor: cell(drawn, row, 0),
        revenue: cell(revenues, row, bids[slot] ?? 0),
        bidCount: bids.length,
        lottery: cell(lotteries, row, NaN),
        draw,
        trusted,
        day: Math.floor(cell(times, row, 0) / DAY_MS),
      });
    }
  }
  return trials.reverse();
}
