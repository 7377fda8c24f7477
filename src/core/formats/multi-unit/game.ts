import { type Game, playedOneByOne } from '../../contracts/game.js';
import { AMOUNT_MAX_MICROS, fromMicros, toMicros } from '../../base/money.js';
import { Problem } from '../../base/problem.js';
import { COLUMN, labelAt, type Samples } from '../../samples/table.js';
import { integersFrom } from '../../base/groups.js';
import { sum } from '../../base/statistics.js';
import { allocate } from './clear.js';
import type { MultiUnitRequest, MultiUnitSettings } from './request.js';
import { inWholeUnits } from './whole-units.js';

/** A bidder's later steps keep their prices, as far as the earlier ones allow. */
const STEPS_MOVED_MAX = 12;

interface Demand {
  bidder: string;
  steps: { priceMicros: number; quantity: number }[];
}

/** A report is a price for each step of a bidder's demand. The quantities stay, and a price of 0 withdraws a step. */
export function multiUnitGame(samples: Samples, settings: MultiUnitSettings): Game {
  const auctions = Array.from({ length: samples.auctionCount }, (_, at) => auctionAt(samples, at)).filter(
    ({ units }) => units > 0,
  );
  if (auctions.length === 0 && samples.auctionCount > 0) {
    throw new Problem('too-few-samples', 'an audit needs the units on sale: give the log a units column');
  }
  const all = auctions.flatMap(({ demands }) => demands);
  const seatCount = auctions.reduce((most, { demands }) => Math.max(most, demands.length), 1);
  const width = Math.min(
    STEPS_MOVED_MAX,
    all.reduce((most, { steps }) => Math.max(most, steps.length), 1),
  );
  const seated = auctions.flatMap(({ demands }) =>
    Array.from({ length: seatCount }, (_, seat) => demands.at(seat)),
  );
  return {
    description: `A ${settings.format} auction of identical units. A bid has a price for each step of demand, never rising.`,
    entryNames: Array.from({ length: width }, (_, step) => `step ${step + 1}`),
    auctionCount: auctions.length,
    seatCount,
    values: new Float64Array(seated.length * width).map(
      (_, at) => seated[Math.floor(at / width)]?.steps[at % width]?.priceMicros ?? 0,
    ),
    bidders: seated.map((demand) => demand?.bidder),
    highestMicros: Math.floor(
      AMOUNT_MAX_MICROS /
        all.reduce((most, { steps }) => Math.max(most, sum(steps.map(({ quantity }) => quantity))), 1),
    ),
    legalise(row) {
      for (let step = 1; step < width; step++) row[step] = Math.min(row[step], row[step - 1]);
    },
    ...playedOneByOne(seatCount, width, (at, reports) => {
      const { demands, ...terms } = auctions[at];
      const bids = demands.map(({ bidder, steps }, seat) => ({
        bidder,
        steps: pricedAt(steps, reports.subarray(seat * width, (seat + 1) * width))
          .filter(({ priceMicros }) => priceMicros > 0)
          .map(({ priceMicros, quantity }) => ({ price: fromMicros(priceMicros), quantity })),
      }));
      const { units, paymentsMicros } = allocate({ ...terms, bids }, settings);
      return {
        gainMicros: sum(paymentsMicros) - toMicros(terms.cost ?? 0) * sum(units),
        utilityOf: (seat, truth) =>
          worthOf(pricedAt(demands[seat].steps, truth), units[seat]) - paymentsMicros[seat],
      };
    }),
  };
}

function pricedAt(steps: Demand['steps'], prices: Float64Array): Demand['steps'] {
  return steps.map(({ priceMicros, quantity }, step) => ({
    priceMicros: step < prices.length ? prices[step] : Math.min(priceMicros, prices[prices.length - 1]),
    quantity,
  }));
}

function worthOf(steps: Demand['steps'], units: number): number {
  let [worth, left] = [0, units];
  for (const { priceMicros, quantity } of steps) {
    worth += priceMicros * Math.min(quantity, left);
    left = Math.max(0, left - quantity);
  }
  return worth;
}

function auctionAt(
  { numbers, labels, starts }: Samples,
  auction: number,
): Omit<MultiUnitRequest, 'bids'> & { demands: Demand[] } {
  const first = starts[auction];
  const read = (name: string, row: number): number => numbers.get(name)?.[row] || 0;
  const demands = new Map<string | number, Demand>();
  const units = read('units', first);
  const logged = integersFrom(first, starts[auction + 1]).map((row) => ({
    row,
    priceMicros: read('price', row),
    quantity: read('quantity', row) || 1,
  }));
  for (const { row, ...step } of inWholeUnits(logged, units)) {
    const bidder = labelAt(labels.get(COLUMN.bidder), row);
    const demand = demands.get(bidder ?? row) ?? { bidder: bidder ?? '', steps: [] };
    demand.steps.push(step);
    demands.set(bidder ?? row, demand);
  }
  for (const { steps } of demands.values()) steps.sort((left, right) => right.priceMicros - left.priceMicros);
  const [floor, cost] = ['seller_floor', 'cost'].map((name) => fromMicros(read(name, first)));
  return { id: String(auction), units: Math.floor(units), floor, cost, demands: [...demands.values()] };
}
