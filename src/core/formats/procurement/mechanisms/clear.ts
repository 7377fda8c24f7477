import { createHmac } from 'node:crypto';
import { LIMITS } from '../../../base/limits.js';
import { invalid, Problem } from '../../../base/problem.js';
import { type Clearing, type ClearingContext, LongSearch } from '../../../contracts/format.js';
import { fromMicros, totalOfPayments } from '../../../base/money.js';
import { PLAIN_COST } from './cost-curve.js';
import { type ProcurementTrace, SETTER } from './explain.js';
import { awardAtLeastCost } from './least-cost.js';
import { groupsWithTerms, linkedLotsOf } from './linked-lots.js';
import { type Lot, lotsOf, type Offer, totalCostMicros } from './lots.js';
import { type Mechanism, mechanismInForce } from './model.js';
import { awardByNetwork, type NetworkOutput } from './network.js';
import { awardByRank, type OnTranche, RIVALS_NAMED_MAX } from './ranked-award.js';
import type { ProcurementOutcome, ProcurementRequest, ProcurementSettings } from './request.js';
import { hasTerms } from './terms.js';

/** About five milliseconds of clearing. */
const HURRIED_BIDS_MAX = 1_000;

function trancheRecorder(tranches: number[]): OnTranche {
  let current: Offer | undefined;
  let rivals = 0;
  return (winner, quantity, priceMicros, rival) => {
    rivals = winner === current ? rivals + 1 : 1;
    current = winner;
    if (!rival || rivals <= RIVALS_NAMED_MAX + 1) {
      const setter = !rival ? SETTER.cap : rivals > RIVALS_NAMED_MAX ? SETTER.severalRivals : rival.bid;
      tranches.push(winner.bid, quantity, priceMicros, setter);
      return;
    }
    const at = tranches.length - 3;
    tranches[at] += quantity;
    tranches[at + 1] += ((priceMicros - tranches[at + 1]) * quantity) / tranches[at];
  };
}

function drawFor(secret: string, { auctionId, id }: Lot): number {
  return (
    createHmac('sha256', secret)
      .update(JSON.stringify(['lot', auctionId, id]))
      .digest()
      .readUInt32BE() /
    2 ** 32
  );
}

type Context = ClearingContext<ProcurementSettings, Mechanism, NetworkOutput[]> & {
  /** In place of `tenderSecondsMax`. */
  secondsMax?: number;
};

/** Awards, in place, the lots that have terms or limits on suppliers, and returns them. */
function awardWithTerms(
  request: ProcurementRequest,
  groups: Lot[][],
  trace: ProcurementTrace,
  context: Context,
): Set<Lot> {
  const { isHurried, secondsMax = LIMITS.tenderSecondsMax } = context;
  const lots = groups.flat();
  if (trace.mechanism !== 'capped-scoring-vcg' && trace.mechanism !== 'first-best')
    throw invalid(
      `lot ${JSON.stringify(lots[0].id)} has minimum orders, charges, discounts, lump sums or limits on suppliers, which ${trace.mechanism} cannot honour. Set mechanism to auto, or to first-best to pay as quoted`,
    );
  const large = lots.find(({ quantity }) => quantity > LIMITS.unitsWithTermsMax);
  if (large)
    throw new Problem(
      'too-large',
      `lot ${JSON.stringify(large.id)} has terms and more than ${LIMITS.unitsWithTermsMax} units: count it in larger ones`,
    );
  if (isHurried) throw new LongSearch();
  const limit = { seconds: secondsMax, usedSeconds: 0 };
  trace.settlements = linkedLotsOf(request, groups, trace.mechanism !== 'first-best').map((linked) =>
    awardAtLeastCost(linked, limit),
  );
  return new Set(lots);
}

export function clear(
  request: ProcurementRequest,
  context: Context,
): Clearing<ProcurementTrace> & { outcome: ProcurementOutcome } {
  const { settings, model, inference, secret } = context;
  const mechanism = mechanismInForce(settings, model && hasTerms(request) ? null : model);
  if (context.isHurried && !mechanism.network && request.bids.length > HURRIED_BIDS_MAX)
    throw new LongSearch();
  const trace: ProcurementTrace = { mechanism: mechanism.name, awards: [], tranches: [] };
  const outcome: ProcurementOutcome = { winners: [], unfilled: {} };
  const paymentsMicros: number[] = [];
  let gainMicros = 0;
  const lots = lotsOf(request, settings);
  const groups = groupsWithTerms(request, lots);
  const solved = groups.length > 0 ? awardWithTerms(request, groups, trace, context) : undefined;
  lots.forEach((lot, at) => {
    let winners: Offer[];
    if (solved?.has(lot)) {
      winners = lot.offers
        .filter(({ quantity }) => quantity > 0)
        .sort((first, second) => second.quantity - first.quantity || (first.bidder < second.bidder ? -1 : 1));
    } else if (mechanism.network) {
      winners = awardByNetwork(lot, inference![at], mechanism.scaling.moneyMicros, drawFor(secret, lot));
    } else {
      const rule = mechanism.ruleFor(lot.id);
      winners = awardByRank(lot, rule, trancheRecorder(trace.tranches));
      if (rule.curve !== PLAIN_COST) {
        trace.scores ??= request.bids.map(() => null);
        for (const { bid, scoreMicros } of lot.offers)
          if (!Number.isNaN(scoreMicros)) trace.scores[bid] = scoreMicros;
      }
    }
    let unfilled = lot.quantity;
    for (const { bid, bidder, quantity, paymentMicros } of winners) {
      const winner = { bidder, lot: lot.id, quantity, payment: fromMicros(paymentMicros) };
      const { id } = request.bids[bid];
      outcome.winners.push(id === undefined ? winner : { ...winner, bid: id });
      trace.awards.push(bid, quantity, paymentMicros);
      paymentsMicros.push(paymentMicros);
      unfilled -= quantity;
    }
    // Assigning to the key __proto__ would be lost.
    if (lot.id === '__proto__') outcome.unfilled = { ...outcome.unfilled, [lot.id]: unfilled };
    else outcome.unfilled[lot.id] = unfilled;
    gainMicros -= totalCostMicros(lot);
  });
  return {
    outcome,
    trace,
    revenueMicros: totalOfPayments(paymentsMicros),
    gainMicros,
    signal: request.signal,
  };
}
