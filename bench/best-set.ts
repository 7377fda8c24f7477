/** How long auctions with `capacity` or `conflicts` take, and how many are refused: npx tsx bench/best-set.ts */
import { Problem } from '../dist/core/base/problem.js';
import { randomIndex, seededRandom } from '../dist/core/base/random.js';
import { clearAuction } from '../dist/core/formats/single-price/clearing/clear.js';

const AUCTIONS = 12;
const random = seededRandom(1);
const pick = (values: number[]) => values[randomIndex(random, values.length)];

function bids(count: number, size: () => number, perSecond: () => number, bidders = count, groups = 8) {
  return Array.from({ length: count }, (_, n) => {
    const seconds = size();
    const group = `g${randomIndex(random, groups)}`;
    return { id: `i${n}`, bidder: `b${n % bidders}`, group, size: seconds, price: seconds * perSecond() };
  });
}

const pairs = (count: number, among: number) =>
  Array.from({ length: count }, () => [`i${randomIndex(random, among)}`, `i${randomIndex(random, among)}`]);
const limits = (limit: number) => Object.fromEntries(Array.from({ length: 8 }, (_, n) => [`g${n}`, limit]));
const spot = () => pick([6, 10, 15, 15, 20, 30, 30, 60]);
const anySecond = () => 5 + randomIndex(random, 56);
const anyCentisecond = () => 5 + randomIndex(random, 5500) / 100;
const varied = () => 0.2 + random();
const close = () => 1 + random() / 20;
const positions = [1, 0.8, 0.65, 0.5, 0.4, 0.3, 0.25, 0.2];

const SHAPES: Record<string, (n: number) => object> = {
  'ad break': (n) => ({ capacity: 120, bids: bids(n, spot, varied) }),
  'one ad a category and bidder': (n) => ({
    capacity: 180,
    groupLimits: limits(1),
    bids: bids(n, spot, varied, 15),
  }),
  'two of each, with conflicts': (n) => ({
    capacity: 180,
    groupLimits: limits(2),
    winsPerBidder: 2,
    conflicts: pairs(n / 2, n),
    bids: bids(n, spot, varied, 15),
  }),
  'close prices, with conflicts': (n) => ({
    capacity: 300,
    conflicts: pairs(n, n),
    bids: bids(n, anySecond, close),
  }),
  'one price a second, fractional sizes': (n) => ({ capacity: 120, bids: bids(n, anyCentisecond, () => 1) }),
  'long break, with conflicts': (n) => ({
    capacity: 600,
    conflicts: pairs(2 * n, n),
    bids: bids(n, anySecond, varied),
  }),
  'conflicts alone': (n) => ({ conflicts: pairs(2 * n, n), bids: bids(n, () => 1, varied) }),
  'conflicts alone, equal prices': (n) => ({
    conflicts: pairs(3 * n, n),
    bids: bids(
      n,
      () => 1,
      () => 1,
    ),
  }),
  'positions and all': (n) => ({
    positions,
    capacity: 180,
    groupLimits: limits(2),
    conflicts: pairs(n, n),
    bids: bids(n, spot, varied, 25),
  }),
};

const rows = [];
for (const [shape, make] of Object.entries(SHAPES)) {
  for (const count of [50, 128]) {
    let refused = 0;
    const timesMs = Array.from({ length: AUCTIONS }, (_, n) => {
      const auction = { id: `a${n}`, bids: [], ...make(count) };
      const start = process.cpuUsage();
      try {
        clearAuction(auction, { format: 'myerson', floor: 0 }, null);
      } catch (error) {
        if (!(error instanceof Problem)) throw error;
        refused++;
      }
      const { user, system } = process.cpuUsage(start);
      return Math.round((user + system) / 100) / 10;
    }).sort((one, other) => one - other);
    rows.push({
      shape,
      bids: count,
      'median ms': timesMs[AUCTIONS / 2],
      'worst ms': timesMs.at(-1),
      refused,
    });
  }
}
console.table(rows);
