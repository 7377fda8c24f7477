import { LIMITS } from '../../base/limits.js';
import { AMOUNT_MAX_MICROS, fromMicros, toMicros, totalOfPayments } from '../../base/money.js';
import { invalid, Problem } from '../../base/problem.js';
import { sum } from '../../base/statistics.js';
import { type Format, LongSearch } from '../../contracts/format.js';
import { bidTable } from './bid-table.js';
import { allocate, type Allocation } from './clear.js';
import { stepsOf } from './demand.js';
import { explainAuction } from './explain.js';
import { saleRules } from './sale.js';
import { multiUnitGame } from './game.js';
import { autobidderOf, type MultiUnitTrace, withLadders } from './ladders.js';
import {
  type MultiUnitOutcome,
  MultiUnitOutcomeSchema,
  type MultiUnitRequest,
  MultiUnitRequestSchema,
  type MultiUnitSettings,
  MultiUnitSettingsSchema,
} from './request.js';

/** One winner for each bidder, or for each bid where bids have ids, with the most units first. */
function winnersOf(
  { bids }: MultiUnitRequest,
  { units, paymentsMicros }: Allocation,
): MultiUnitOutcome['winners'] {
  const winners = new Map<string, MultiUnitOutcome['winners'][number]>();
  for (const [at, { bidder, id }] of bids.entries()) {
    if (units[at] === 0) continue;
    const key = `${bidder.length}:${bidder}${id ?? ''}`;
    const winner = winners.get(key) ?? { bidder, ...(id && { bid: id }), units: 0, payment: 0 };
    const paymentMicros = toMicros(winner.payment) + paymentsMicros[at];
    if (paymentMicros > AMOUNT_MAX_MICROS)
      throw invalid(`bids[${at}] brings its bidder's payment above ${LIMITS.amountMax}`);
    winner.units += units[at];
    winner.payment = fromMicros(paymentMicros);
    winners.set(key, winner);
  }
  return [...winners.values()].sort(
    (first, second) => second.units - first.units || (first.bidder < second.bidder ? -1 : 1),
  );
}

/** A few milliseconds of clearing. */
const HURRIED_STEPS_MAX = 10_000;

/** In steps. A bid costs as much as several. */
function sizeOf({ bids }: MultiUnitRequest): number {
  return sum(bids.map(({ ladder, steps }) => 4 + ((ladder ?? steps)?.length ?? 0)));
}

function noModel(): Promise<never> {
  return Promise.reject(new Problem('invalid-model', 'a multi-unit market has no models'));
}

export const multiUnitFormat: Format<MultiUnitSettings, MultiUnitRequest, never, MultiUnitTrace> = {
  names: ['pay-as-bid', 'uniform-price'],
  settingsSchema: MultiUnitSettingsSchema,
  requestSchema: MultiUnitRequestSchema,
  outcomeSchema: MultiUnitOutcomeSchema,
  bidTable,
  sale: saleRules,

  clear(request, { settings, isHurried }) {
    if (isHurried && sizeOf(request) > HURRIED_STEPS_MAX) throw new LongSearch();
    const allocation = allocate(request, settings);
    const revenueMicros = totalOfPayments(allocation.paymentsMicros);
    const outcome: MultiUnitOutcome = { winners: winnersOf(request, allocation) };
    if (allocation.unitPriceMicros !== undefined && outcome.winners.length > 0)
      outcome.clearingPrice = fromMicros(allocation.unitPriceMicros);
    const trace: MultiUnitTrace = {};
    for (const [at, bid] of request.bids.entries()) {
      if (bid.autobidder && !bid.values) throw invalid(`bids[${at}].autobidder needs values`);
      const autobidder = autobidderOf(bid);
      if (autobidder === undefined || !bid.ladder) continue;
      (trace.ladders ??= {})[at] = bid.ladder;
      (outcome.ladders ??= []).push({ autobidder, ladder: bid.ladder });
    }
    const costMicros = toMicros(request.cost ?? 0) * sum(allocation.units);
    return {
      outcome,
      trace,
      revenueMicros,
      gainMicros: Number(revenueMicros) - costMicros,
      signal: request.signal,
    };
  },

  fill: ({ units }, winners: MultiUnitOutcome['winners']) => ({
    slots: units,
    filled: sum(winners.map((winner) => winner.units)),
  }),

  asCleared: (request, { ladders }) =>
    request.bids.some(({ values, ladder }) => values && !ladder) ? withLadders(request, ladders) : request,

  explain: ({ request, trace, settings }) => explainAuction(withLadders(request, trace.ladders), settings),

  logLayout: () => ({
    columns: [
      { name: 'price', kind: 'amount', required: true },
      { name: 'quantity', kind: 'number', minimum: 1e-6, maximum: LIMITS.unitsMax, aliases: ['qty'] },
      { name: 'units', kind: 'number', minimum: 1, maximum: LIMITS.unitsMax },
    ],
    otherColumns: 'ignored',
  }),

  addSamples({ request: given, trace, settings }, builder, addRow) {
    const request = withLadders(given, trace.ladders);
    const unitsLeft = [...allocate(request, settings).units];
    for (const { bid, priceMicros, quantity } of stepsOf(request.bids)) {
      addRow(request.bids[bid].bidder, unitsLeft[bid] > 0 ? bid : undefined);
      unitsLeft[bid] -= quantity;
      builder.setNumber('price', priceMicros);
      builder.setNumber('quantity', quantity);
      builder.setNumber('units', request.units);
      builder.setNumber('seller_floor', request.floor && toMicros(request.floor));
      builder.setNumber('cost', request.cost && toMicros(request.cost));
    }
  },

  learners: {},
  defaultLearner: () => undefined,
  loadModel: noModel,
  replay: noModel,
  game: multiUnitGame,
};
