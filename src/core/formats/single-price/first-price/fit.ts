/** Learns floors by a randomised experiment: a regression tree, Gaussian-process curves and a batched bandit. */
import { hashText } from '../../../base/hash.js';
import { AMOUNT_MAX_MICROS, fromMicros, toMicros } from '../../../base/money.js';
import { Problem } from '../../../base/problem.js';
import { sum } from '../../../base/statistics.js';
import type { Verdict } from '../../../contracts/learner.js';
import { byFloorExperiment } from '../../../learning/gate.js';
import type { Samples } from '../../../samples/table.js';
import type { Settings } from '../terms/request.js';
import { ARM_SHARES, ARM_WEIGHTS, type GuardRails, chooseFloor, planArms } from './arms.js';
import { type Evidence, evidenceOf } from './evidence.js';
import { floorInService, liftOnArms, lotteriesSinceChange } from './gate.js';
import type { FloorParameters } from './model.js';
import { PREBID_STEP_MICROS } from './imported-floors.js';
import { GROUP_COUNT } from './prebid-file.js';
import { compress, differsOnServer } from './prebid-rules.js';
import { restateAtCurrentPrices } from './price-level.js';
import { type RevenueCurve, revenueCurves } from './response.js';
import { learnSegments } from './segment-tree.js';
import { type Trial, trialsOf } from './trials.js';

/** Prices from this many sales set the scale of the first trial floors. With fewer, one price would set the cap. */
const SOLD_MIN = 100;
/** A share of revenue charged for running another segment's arms, because its own experiment then stops. */
const MISMATCH_COST = 0.002;
/** Bounds an untrusted report, in multiples of the highest cap or floor. It leaves room for real high bids. */
const REVENUE_MAX_IN_CAPS = 3;

export interface FloorFit {
  parameters: FloorParameters;
  verdict: Verdict;
  notes: Record<string, unknown>;
}

/** Chooses a floor for each segment from the experiment so far, and plans the experiment's next round. */
export function fitFloors(samples: Samples, settings: Settings, incumbent?: FloorParameters): FloorFit {
  const trials = trialsOf(samples, toMicros(settings.floor));
  const sold = trials.filter(({ floor, revenue }) => floor === 0 && revenue > 0).length;
  if (sold < SOLD_MIN) {
    throw new Problem(
      'too-few-samples',
      `first-price floors need ${SOLD_MIN} sales without a learned floor, and have ${sold}`,
    );
  }
  const { splits, segments } = learnSegments(samples, trials);
  restateAtCurrentPrices(segments);
  let evidence = segments.map(evidenceOf);
  let { curves, chosen } = choose(evidence, samples.rowCount, settings);
  const current = evidence.map((own, at) => ({ ...own, lotteries: lotteriesSinceChange(own, chosen[at]) }));
  if (current.some(({ lotteries }, at) => lotteries !== evidence[at].lotteries)) {
    evidence = current;
    ({ curves, chosen } = choose(evidence, samples.rowCount, settings));
  }
  const { served, verdict } = gate(evidence, curves, chosen);
  const floors = curves.map((curve, at) =>
    planArms(curve, served[at], chosen[at], guardRailsOf(curve, settings)).map((floor) =>
      roundFloor(floor * curve.baseline.scaleMicros),
    ),
  );
  const { notes, ...rules } = forPrebid(samples, segments, curves, floors);
  const revenueMax = Math.max(
    ...curves.map(({ baseline }) => baseline.cap * baseline.scaleMicros),
    ...floors.flat(),
  );
  return {
    parameters: {
      tag: hashText(JSON.stringify([samples.rowCount, incumbent?.tag, floors])),
      weights: ARM_WEIGHTS,
      splits,
      floors,
      revenueMax: roundFloor(REVENUE_MAX_IN_CAPS * revenueMax),
      ...rules,
    },
    verdict,
    notes: {
      auctions: trials.length,
      segments: segments.length,
      flooredSegments: floors.filter(([floor]) => floor > 0).length,
      prebid: notes,
    },
  };
}

function choose(
  evidence: Evidence[],
  rowCount: number,
  settings: Settings,
): { curves: RevenueCurve[]; chosen: number[] } {
  const curves = revenueCurves(evidence, rowCount);
  return { curves, chosen: curves.map((curve) => chooseFloor(curve, guardRailsOf(curve, settings))) };
}

function guardRailsOf(curve: RevenueCurve, { maxReserve, minSellThrough = 0 }: Settings): GuardRails {
  const micros = maxReserve === undefined ? AMOUNT_MAX_MICROS : toMicros(maxReserve);
  return { floor: micros / curve.baseline.scaleMicros, sellRate: minSellThrough };
}

/** Rounds to the digits that Prebid keeps, so that REST, OpenRTB and Prebid all enforce the same floor. */
function roundFloor(micros: number): number {
  return Math.min(
    Math.round(Number(micros.toPrecision(3)) / PREBID_STEP_MICROS) * PREBID_STEP_MICROS,
    AMOUNT_MAX_MICROS,
  );
}

/** Serves the chosen floors if the gate lets them through. Otherwise those in service stay, while they seem to gain. */
function gate(
  evidence: Evidence[],
  curves: RevenueCurve[],
  chosen: number[],
): { served: number[]; verdict: Verdict } {
  const weights = curves.map((curve, at) => curve.lift(chosen[at]) / curve.baseline.sellRate);
  const lift = liftOnArms(evidence, chosen, weights);
  const inService = evidence.map(floorInService);
  const kept = inService.map((floor, at) => (curves[at].lift(floor) > 0 ? floor : 0));
  const allTrials = sum(evidence.map((own) => own.trialCount));
  const units = evidence.map((own) => fromMicros((own.baseline.scaleMicros * own.trialCount) / allTrials));
  const gainOf = (floors: number[]): number =>
    sum(curves.map((curve, at) => units[at] * (curve.baseline.sellRate + curve.lift(floors[at]))));
  const { servesNewFloors, verdict } = byFloorExperiment(lift, (areNew) => {
    const served = areNew ? chosen : kept;
    return {
      heldOutAuctions: lift.trialCount,
      candidateGain: gainOf(served),
      incumbentGain: gainOf(inService),
      standardError: Math.hypot(
        ...curves.map((curve, at) => units[at] * curve.error(served[at], inService[at])),
      ),
    };
  });
  return { served: servesNewFloors ? chosen : kept, verdict };
}

function forPrebid(
  samples: Samples,
  segments: Trial[][],
  curves: RevenueCurve[],
  floors: number[][],
): Pick<FloorParameters, 'prebid' | 'prebidServer'> & { notes: Record<string, unknown> } {
  const liftsMicros = curves.map((curve) => {
    const { scaleMicros } = curve.baseline;
    const liftUnder = (arms: number[]): number =>
      scaleMicros * sum(arms.map((floor, arm) => ARM_SHARES[arm] * curve.lift(floor / scaleMicros)));
    return [...floors.map(liftUnder), 0];
  });
  const revenuesMicros = curves.map(({ baseline }) => baseline.sellRate * baseline.scaleMicros);
  const losses = liftsMicros.map((lifts, own) =>
    lifts.map((lift, choice) =>
      choice === own ? 0 : Math.abs(lifts[own] - lift) + MISMATCH_COST * revenuesMicros[own],
    ),
  );
  const { rules, choices } = compress(samples, segments, losses, GROUP_COUNT);
  const revenue = sum(segments.map((trials, at) => trials.length * revenuesMicros[at]));
  const lift = sum(segments.map((trials, at) => trials.length * liftsMicros[at][at])) / revenue;
  const liftInFile =
    sum(choices.map((counts, at) => sum(counts.map((count, choice) => count * liftsMicros[at][choice])))) /
    revenue;
  return {
    prebid: rules,
    ...(differsOnServer(samples) && {
      prebidServer: compress(samples, segments, losses, GROUP_COUNT, 'server').rules,
    }),
    notes: {
      fields: rules.fields,
      rules: rules.rules.length,
      gainAtUnchangedBids: lift,
      gainInFile: liftInFile,
      compressionCost: lift - liftInFile,
    },
  };
}
