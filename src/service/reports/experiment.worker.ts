// The experiment's arithmetic, which takes long enough to hold up auctions and so runs on another thread.
import { LIMITS } from '../../core/base/limits.js';
import { seededRandom } from '../../core/base/random.js';
import { sum } from '../../core/base/statistics.js';
import { bidLevelOf, buyerChangesOf, pricePaidOf } from '../../core/learning/experiments/buyers.js';
import {
  answerDayOf,
  bestStrength,
  nextPlan,
  type Plan,
} from '../../core/learning/experiments/controller.js';
import type { Day } from '../../core/learning/experiments/days.js';
import { Findings } from '../../core/learning/experiments/findings.js';
import type { Range } from '../../core/learning/experiments/range.js';
import { STRENGTHS, type Totals } from '../../core/learning/experiments/totals.js';
import { liftAsShare } from '../../core/learning/lift.js';
import { dateOfDay } from '../books/period.js';
import type { ExperimentState } from '../markets/market.js';
import { describeBuyers, describePlan } from './experiment-words.js';
import type { Added, ExperimentReport } from './experiment.dto.js';

interface Task {
  totals: Totals[];
  /** The day number with its fraction. */
  now: number;
  state: ExperimentState;
}

export type DecisionTask = Task & { seed: number };
export type AnalysisTask = Task & { fromDay: number; toDay: number };

export interface Decision {
  plan: Plan;
  /** In the long run, at the strength that pays best. */
  bestLift: number;
}

export type Analysis = Added & { experiment: ExperimentReport };
export type Answer = Added & Partial<Analysis>;

export const nothingAdded = (liftNote: string): Added => ({ added: null, lift: null, liftNote });

const findingsOf = ({ totals, now, state }: Task): Findings =>
  new Findings(totals, now, state.buyers?.recur ?? true);

export function decide(task: DecisionTask): Decision {
  const findings = findingsOf(task);
  const plan = nextPlan(task.state.plan, findings, seededRandom(task.seed));
  return { plan, bestLift: bestStrength(findings).lift.estimate };
}

export function analyse(task: AnalysisTask): Analysis {
  const { fromDay, toDay } = task;
  const { plan, buyers: counts, pastBuyers = [] } = task.state;
  const findings = findingsOf(task);
  const { history, isInformed } = findings;
  const days = history.days.filter(({ day }) => day >= fromDay && day < toDay);
  const answerBy = plan.phase === 'measuring' ? dateOfDay(answerDayOf(plan)) : null;
  const changes = isInformed && counts && buyerChangesOf(findings);
  return {
    ...addedOver(days, findings, findings.added(fromDay, toDay)),
    experiment: {
      phase: plan.phase,
      summary: describePlan(plan),
      strength: plan.strength,
      nextDecision: dateOfDay(plan.untilDay),
      answerBy,
      strengths: STRENGTHS.slice(1).map((strength, at) => ({
        strength,
        gainAtUnchangedBids: history.hasShares ? history.pressures[at + 1].gain : null,
        lift: isInformed && history.hasShares ? findings.longRunLift(strength) : null,
      })),
      buyers: changes
        ? {
            summary: describeBuyers(changes, counts),
            chanceOfReaction: findings.chanceOfReaction,
            ...changes,
            regular: counts.regular,
            atCeiling: counts.atCeiling,
            left: counts.left,
          }
        : null,
      days: days.slice(-LIMITS.listLengthMax).map((day) => dayRowOf(day, pastBuyers)),
    },
  };
}

function addedOver(days: Day[], findings: Findings, added: Range | null): Added {
  if (!added)
    return nothingAdded(
      'it takes three whole days with the model and three without to see how bidders react',
    );
  if (days.length === 0) return nothingAdded('the experiment saw no auctions in this period');
  const each = <Value>(change: (amount: number) => Value): Record<keyof Range, Value> => ({
    estimate: change(added.estimate),
    low: change(added.low),
    high: change(added.high),
  });
  const [auctions, earned] = [sum(days.map((day) => day.auctions)), findings.earnedOn(days)];
  return {
    added,
    lift: {
      measuredBy: 'experiment',
      perAuction: each((amount) => amount / auctions),
      share: each((amount) => liftAsShare(amount, earned)),
    },
  };
}

function dayRowOf(
  day: Day,
  pastBuyers: Required<ExperimentState>['pastBuyers'],
): ExperimentReport['days'][number] {
  const [, atCeiling = null, left = null] = pastBuyers.find(([counted]) => counted === day.day) ?? [];
  return {
    date: dateOfDay(day.day),
    strength: day.strength,
    auctions: day.auctions,
    gain: day.gain,
    gainWithoutModel: day.plainGain,
    pricePaid: pricePaidOf(day),
    bidLevel: bidLevelOf(day),
    bidsPerAuction: day.bids / day.auctions,
    atCeiling,
    left,
  };
}
