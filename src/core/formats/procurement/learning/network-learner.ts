/** Neural auctions that minimise cost within a limit on regret, by the multi-scale loss or a Lagrange multiplier. */
import { Type } from '@sinclair/typebox';
import { LIMITS } from '../../../base/limits.js';
import { toMicros } from '../../../base/money.js';
import { Problem } from '../../../base/problem.js';
import { Closed } from '../../../base/schema.js';
import { mean, standardDeviation } from '../../../base/statistics.js';
import type { Learner } from '../../../contracts/learner.js';
import { AuditOptions, defaultRegretLimit, judgeNetwork } from '../../../learning/audit/audit.js';
import { highBidsOf } from '../../../learning/audit/search.js';
import { sliceAuctions } from '../../../samples/table.js';
import { replay, sampledLots } from '../mechanisms/bid-log.js';
import { procurementGame } from '../mechanisms/game.js';
import { attributesOf, type Lot } from '../mechanisms/lots.js';
import { loadModel, type Mechanism } from '../mechanisms/model.js';
import type { Scaling } from '../mechanisms/network.js';
import type { ProcurementSettings } from '../mechanisms/request.js';
import { type Architecture, dualNetwork, exactNetwork } from './graphs.js';
import { type Balance, train } from './training.js';
import { offersWithinCap, recentAuctions } from './virtual-costs.js';

/** Leaves 40 held-out auctions for the gate and the audit. */
const AUCTIONS_MIN = 200;
/** More would sharpen the gate's test, and leave fewer auctions to train on. */
const HELD_OUT_SHARE = 0.2;
/** Smaller than an audit on request, since every refit waits for it. */
const GATE_AUDIT: AuditOptions = { auctions: 100, shifts: false };
/** The length that docs/results.md measures. */
const DEFAULT_STEPS = 3000;
/** Training's coarse search finds less than an audit does, so it aims at this share of the regret budget. */
const REGRET_TARGET_SHARE = 0.4;
/** In the network's money and as shares of a lot. With no tolerance, cost is almost never trained. */
const TOLERATED = { deficit: 1e-4, overflow: 0.02 };
/** The multiplier moves by 1% or 2% a step at most, so the network can keep up with it. */
const MULTIPLIER_RATE = 0.01;

/** Each step descends on the first loss that is over its tolerance, and on cost if none is. */
const multiScale: Balance = (losses, gainTolerated) => {
  const tolerated = { ...TOLERATED, gain: gainTolerated };
  const first = (['deficit', 'gain', 'overflow'] as const).find((name) => losses[name] > tolerated[name]);
  return { cost: 0, gain: 0, deficit: 0, overflow: 0, [first ?? 'cost']: 1 };
};

/** Cost plus a multiple of the gain, which rises while the gain is over its tolerance. */
const weighted: Balance = ({ gain }, gainTolerated, weights) => {
  const excess = Math.min(2, gain / gainTolerated - 1) || 0;
  return { ...weights, gain: Math.min(1e6, weights.gain * Math.exp(MULTIPLIER_RATE * excess)) };
};

function spreadOf(values: number[]): { mean: number; deviation: number } {
  return { mean: mean(values), deviation: standardDeviation(values) };
}

function scalingOf(lots: Lot[], settings: ProcurementSettings): Scaling {
  const offers = offersWithinCap(lots);
  const prices = spreadOf(offers.map(({ priceMicros }) => priceMicros));
  const moneyMicros = Math.max(1, prices.deviation, prices.mean / 1000);
  return {
    priceMeanMicros: prices.mean,
    moneyMicros,
    qualityMicros: Math.max(
      moneyMicros,
      spreadOf(offers.map(({ qualityMicros }) => qualityMicros)).deviation,
    ),
    attributes: attributesOf(settings)
      .map(({ name }) => ({ name, ...spreadOf(offers.map(({ attributes }) => attributes[name])) }))
      .filter(({ mean: centre, deviation }) => deviation > 1e-9 * Math.abs(centre)),
  };
}

function networkLearner(
  title: string,
  how: string,
  architecture: Architecture,
  balance: Balance,
): Learner<ProcurementSettings, Mechanism> {
  return {
    title,
    description: `${how} Lying may pay a little, so it is audited before it serves.`,
    optionsSchema: Closed({
      steps: Type.Optional(Type.Integer({ minimum: 1, maximum: LIMITS.procurementStepsMax })),
      audit: Type.Optional(AuditOptions),
    }),
    async fit(samples, context) {
      const { settings } = context;
      const recent = recentAuctions(samples, settings, AUCTIONS_MIN);
      const split = Math.floor(recent.auctionCount * (1 - HELD_OUT_SHARE));
      const [earlier, heldOut] = [sliceAuctions(recent, 0, split), sliceAuctions(recent, split)];
      const lots = sampledLots(earlier, settings).flat();
      if (lots.some(({ offers }) => offers.length > LIMITS.networkSuppliersMax))
        throw new Problem(
          'too-large',
          `a network learns from lots of at most ${LIMITS.networkSuppliersMax} bids`,
        );
      const scaling = scalingOf(lots, settings);
      const game = procurementGame(earlier, settings, null);
      const regretMaxMicros = toMicros(
        settings.regretBudget ?? defaultRegretLimit(highBidsOf(game), game.unitsPerBidder),
      );
      const steps = Number(context.options.steps ?? DEFAULT_STEPS);
      const lotMicros = scaling.moneyMicros * mean(lots.map(({ quantity }) => quantity));
      const gainTolerated = (REGRET_TARGET_SHARE * regretMaxMicros) / lotMicros;
      const network = await train({ architecture, balance, scaling, lots, steps, gainTolerated }, context);
      const artifact = { parameters: scaling, network };
      const { verdict, sheet } = await judgeNetwork(
        { game: procurementGame, replay, loadModel },
        artifact,
        heldOut,
        context,
        { ...GATE_AUDIT, ...(context.options.audit as AuditOptions | undefined) },
      );
      return { artifact, verdict, notes: { steps, audit: sheet } };
    },
  };
}

export const dualNetworkLearner = networkLearner(
  'Neural network, as published',
  'A network splits each lot and sets the payments.',
  dualNetwork,
  multiScale,
);

export const exactNetworkLearner = networkLearner(
  'Neural network within your limits',
  'A network splits each lot and sets the payments, and is built to keep to capacities and prices.',
  exactNetwork,
  weighted,
);
