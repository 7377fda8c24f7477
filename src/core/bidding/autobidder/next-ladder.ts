/** One ladder for the next auction, from past ones. It is what the default autobidder expects after watching them. */
import { type Static, Type } from '@sinclair/typebox';
import { LIMITS } from '../../base/limits.js';
import { fromMicros, toMicros } from '../../base/money.js';
import { invalid } from '../../base/problem.js';
import { Amount, checkerFor, Closed, Described, OneOf } from '../../base/schema.js';
import { sum } from '../../base/statistics.js';
import { accountAfterWatching } from './account.js';
import { fittedGrid } from './fitted-grid.js';
import { priceMicrosAt } from './grid.js';
import { legalBids } from './learner.js';
import { type PastAuction, pricesToBeatIn } from './past-auctions.js';
import { parseValues, type Plan, planOf, PositiveAmount, Values } from './settings.js';
import { bestBid } from './solver.js';
import { trackedChances } from './tracking.js';

export const LadderRequest = Closed({
  values: Values,
  pricing: OneOf(['pay-as-bid', 'uniform-price'], { description: 'What a winner pays.' }),
  lot: Type.Optional(
    Type.Number({
      minimum: 1e-6,
      maximum: LIMITS.unitsMax,
      description: 'The units bid for at each price: 1.',
    }),
  ),
  budget: Type.Optional(Described(Amount, 'The most that this auction may cost.')),
  minReturn: Type.Optional(
    Type.Number({
      minimum: 1,
      maximum: 1000,
      description: 'Whatever is won is worth at least this many times its cost: 1.',
    }),
  ),
  alpha: Type.Optional(
    Type.Number({
      minimum: 0,
      maximum: 1,
      description: 'From 0, for the most value, to 1, the default, for the most profit.',
    }),
  ),
  floor: Type.Optional(Described(Amount, 'The lowest price accepted.')),
  priceStep: Type.Optional(
    Described(PositiveAmount, 'Prices are multiples of this. By default, as in the file.'),
  ),
});
export type LadderRequest = Static<typeof LadderRequest>;

export const NextLadder = Type.Object({
  ladder: Type.Array(Amount, { description: 'A price for each of the values. 0 is no bid.' }),
  chances: Type.Array(Type.Number(), { description: 'The chance that each price wins.' }),
  expectedUnits: Type.Number(),
  expectedPayment: Type.Number(),
  expectedProfit: Type.Number({ description: 'The value won less the payment.' }),
  maxPayment: Type.Number({ description: 'If every bid wins at its own price.' }),
  auctions: Type.Integer({ description: 'How many were learned from.' }),
});
export type NextLadder = Static<typeof NextLadder>;

/** How far the grid reaches past all past prices, as multiples. A high bid costs little where it is not what is paid. */
const REACH_BELOW = 1.5;
const REACH_ABOVE = { 'pay-as-bid': 1.5, 'uniform-price': 5 };
/** A bid with less chance than this is not worth placing. */
const CHANCE_MIN = 0.005;

const checkShape = checkerFor(LadderRequest);

function checkLadderRequest(given: unknown): LadderRequest {
  const request = checkShape(given);
  const { values, floor = 0, priceStep = 0 } = request;
  const rising = values.findIndex((value, unit) => value > values[unit - 1]);
  if (rising > 0)
    throw invalid(`values must never rise, but ${values[rising]} follows ${values[rising - 1]}`);
  if (values[0] < Math.max(floor, priceStep, 0.000001))
    throw invalid(`the highest value, ${values[0]}, is below the lowest price that can be bid`);
  if (values.length * values[0] > LIMITS.amountMax)
    throw invalid(`the highest value times the number of values must be at most ${LIMITS.amountMax}`);
  return request;
}

/** From flags or a query, which hold the values as text and other options too. `field` names the values in a refusal. */
export function ladderRequestOf(
  given: Omit<LadderRequest, 'values'> & { values: string },
  field: string,
): LadderRequest {
  const { values, pricing, lot, budget, minReturn, alpha, floor, priceStep } = given;
  return checkLadderRequest({
    values: parseValues(values, field),
    pricing,
    lot,
    budget,
    minReturn,
    alpha,
    floor,
    priceStep,
  });
}

export function pricesToBeatFor({ values, lot, floor }: LadderRequest, auctions: PastAuction[]): number[][] {
  return pricesToBeatIn(auctions, { unitCount: values.length, lot, floor });
}

function planFor(
  { values, pricing, floor = 0, priceStep }: LadderRequest,
  pricesToBeatMicros: number[][],
): Plan {
  const past = Float64Array.from(pricesToBeatMicros.flat().filter(Number.isFinite), fromMicros).sort();
  const reach = REACH_ABOVE[pricing] * Math.max(floor, past.at(-1) ?? 0) + (priceStep ?? 0);
  const maxValue = Math.min(values[0], reach < 0.001 ? Infinity : reach);
  const lowest = Math.max(floor, Math.min(past.at(0) ?? 0, maxValue) / REACH_BELOW);
  const grid = fittedGrid(pricesToBeatMicros, { lowest, maxValue, priceStep, stepsMax: Infinity });
  // A step more keeps the grid from being empty. `legalBids` still holds bids to the values.
  const top = maxValue + grid.priceStep * Number(maxValue - lowest < grid.priceStep);
  return planOf({ ...grid, maxUnits: values.length, maxValue: top, alpha: 1, rounds: 1, feedback: 'full' });
}

/**
 * What each cell adds to the expected payment. In a uniform-price auction every unit costs the highest losing bid. With
 * j units won, that is the price to beat for unit j or the buyer's own next bid, and the sum over j splits by cell.
 */
export function expectedCostsMicros(
  plan: Plan,
  chances: Float64Array,
  pricing: LadderRequest['pricing'],
): Float64Array {
  const { levelCount } = plan;
  if (pricing === 'pay-as-bid')
    return chances.map((chance, cell) => chance * priceMicrosAt(plan, cell % levelCount));
  // The mean of a unit's price to beat, over the rounds in which the cell wins, times the chance of those.
  const partialMeans = new Float64Array(chances.length);
  return chances.map((chance, cell) => {
    const [unit, level] = [Math.floor(cell / levelCount), cell % levelCount];
    if (level === 0) return 0;
    const priceMicros = priceMicrosAt(plan, level);
    partialMeans[cell] = partialMeans[cell - 1] + (chance - chances[cell - 1]) * priceMicros;
    if (unit === 0) return partialMeans[cell];
    const before = cell - levelCount;
    return (
      (unit + 1) * partialMeans[cell] -
      unit * (partialMeans[before] - priceMicros * (chances[before] - chance))
    );
  });
}

/** `pricesToBeatMicros` has a price for each value in each past auction, oldest first. */
export function nextLadder(request: LadderRequest, pricesToBeatMicros: number[][]): NextLadder {
  const { values, pricing, lot = 1, budget = Infinity, minReturn = 1, alpha = 1 } = request;
  const plan = planFor(request, pricesToBeatMicros);
  const { levelCount } = plan;
  const chances = trackedChances({ plan, tables: accountAfterWatching(plan, pricesToBeatMicros).tables });
  for (let cell = 0; cell < chances.length; cell++) {
    if (cell % levelCount === 0 || chances[cell] < CHANCE_MIN) chances[cell] = 0;
    // Each unit is forecast alone, but none is cheaper than the one before it.
    else if (cell > levelCount) chances[cell] = Math.min(chances[cell], chances[cell - levelCount]);
  }
  const valuesMicros = values.map(toMicros);
  const costs = expectedCostsMicros(plan, chances, pricing);
  const worths = chances.map((chance, cell) => chance * valuesMicros[Math.floor(cell / levelCount)]);
  const space = legalBids(
    plan,
    valuesMicros.map((value) => value / minReturn),
    toMicros(budget) / lot,
  );
  const { levels } = bestBid(
    space,
    worths.map((worth, cell) => worth - alpha * costs[cell]),
  );
  const played = (byCell: Float64Array): number[] =>
    levels.map((level, unit) => byCell[unit * levelCount + level]);
  const total = (micros: number[]): number => fromMicros(Math.round(lot * sum(micros)));
  const ladderMicros = levels.map((level) => priceMicrosAt(plan, level));
  return {
    ladder: ladderMicros.map(fromMicros),
    chances: played(chances).map((chance) => Math.floor(1000 * chance) / 1000),
    expectedUnits: Number((lot * sum(played(chances))).toFixed(3)),
    expectedPayment: total(played(costs)),
    expectedProfit: total([sum(played(worths)), -sum(played(costs))]),
    maxPayment: total(ladderMicros),
    auctions: pricesToBeatMicros.length,
  };
}
