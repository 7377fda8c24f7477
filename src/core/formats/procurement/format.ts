import { invalid, unlessRefused } from '../../base/problem.js';
import { sum } from '../../base/statistics.js';
import type { Format } from '../../contracts/format.js';
import { COLUMN, normalName } from '../../samples/table.js';
import { saleRules } from './sale.js';
import { bidTable } from './bid-table.js';
import { dualNetworkLearner, exactNetworkLearner } from './learning/network-learner.js';
import { virtualCostLearner } from './learning/virtual-costs.js';
import { addSamples, BID_COLUMNS, logLayout, plainTenders, replay } from './mechanisms/bid-log.js';
import { causesOf } from './mechanisms/causes.js';
import { clear } from './mechanisms/clear.js';
import { statedCurve } from './mechanisms/cost-curve.js';
import { explain, type ProcurementTrace, winningBids } from './mechanisms/explain.js';
import { procurementGame } from './mechanisms/game.js';
import { attributesOf, lotsOf } from './mechanisms/lots.js';
import { loadModel, type Mechanism, mechanismInForce } from './mechanisms/model.js';
import { type NetworkOutput, runNetwork } from './mechanisms/network.js';
import {
  type ProcurementOutcome,
  ProcurementOutcomeSchema,
  type ProcurementRequest,
  ProcurementRequestSchema,
  type ProcurementSettings,
  ProcurementSettingsSchema,
} from './mechanisms/request.js';
import { checkPercentages } from './mechanisms/points.js';
import { loadSolver } from './mechanisms/solver.js';
import { checkTerms, hasTerms } from './mechanisms/terms.js';

export function checkSettings(settings: ProcurementSettings): void {
  if (settings.priceStep !== undefined)
    throw invalid(
      'priceStep cannot be set in a procurement market: a supplier is paid a sum of thresholds over quantities, and rounding that sum would reward a false quote',
    );
  mechanismInForce(settings, null);
  checkPercentages(settings);
  if (settings.costs) statedCurve(settings.costs);
  const columns = new Set([...Object.values(COLUMN), ...BID_COLUMNS.map(({ name }) => name)].map(normalName));
  for (const { name, min = -Infinity, max = Infinity } of attributesOf(settings)) {
    if (columns.has(normalName(name)))
      throw invalid(`attributes.${name} has the name of another column of a bid log`);
    columns.add(normalName(name));
    if (min > max) throw invalid(`attributes.${name}.min is above its max`);
  }
}

export const procurementFormat: Format<
  ProcurementSettings,
  ProcurementRequest,
  Mechanism,
  ProcurementTrace,
  NetworkOutput[]
> = {
  names: ['procurement'],
  settingsSchema: ProcurementSettingsSchema,
  checkSettings,
  requestSchema: ProcurementRequestSchema,
  checkRequest: checkTerms,
  outcomeSchema: ProcurementOutcomeSchema,

  async infer(requests, model, settings) {
    // Clearing refuses a bad auction in its turn, and the others go through.
    const auctions = requests.map((request) => unlessRefused(() => lotsOf(request, settings)) ?? []);
    const outputs = model.network ? await runNetwork(model.network, model.scaling, auctions.flat()) : [];
    let first = 0;
    return auctions.map(({ length }) => outputs.slice(first, (first += length)));
  },
  loadSolver,
  needsSolver: hasTerms,
  clear,
  explain(past, inDetail) {
    const explanation = explain(past);
    if (!inDetail) return explanation;
    const { request, settings, trace, clearedBy } = past;
    const mechanism = [clearedBy?.model as Mechanism | undefined, mechanismInForce(settings, null)].find(
      (one) => one?.name === trace.mechanism,
    );
    const causes = causesOf(explanation.bids, request, settings, mechanism);
    return { ...explanation, bids: explanation.bids.map((bid, place) => ({ ...bid, ...causes.get(place) })) };
  },
  explainsByModel: 'in-detail',
  explainsByTrials: true,
  bidTable,
  sale: saleRules,
  isExempt: hasTerms,
  winningBids,
  fill: ({ lots }, winners: ProcurementOutcome['winners']) => ({
    slots: sum(lots.map(({ quantity }) => quantity)),
    filled: sum(winners.map(({ quantity }) => quantity)),
  }),

  logLayout,
  addSamples,
  learners: {
    'virtual-costs': virtualCostLearner,
    'dual-network': dualNetworkLearner,
    'exact-network': exactNetworkLearner,
  },
  defaultLearner: ({ mechanism }) => (mechanism === 'auto' ? 'virtual-costs' : undefined),
  loadModel,
  replayable: plainTenders,
  replay,
  game: procurementGame,
};
