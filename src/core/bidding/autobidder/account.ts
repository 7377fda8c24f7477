/** An autobidder's rounds and money. Its budget is paced by dual gradient descent on a Lagrange multiplier. */
import { hashText } from '../../base/hash.js';
import { toDecimalString } from '../../base/money.js';
import { invalid, Problem } from '../../base/problem.js';
import { seededRandom } from '../../base/random.js';
import { clamp, sum } from '../../base/statistics.js';
import { exponentialWeights, knownContexts, residual, unknownContexts } from './exponential-weights.js';
import { levelReaching, priceMicrosAt, type Terms } from './grid.js';
import { type HistoryPoint, recordHistory } from './spend-history.js';
import { leader, optimistic, trackingLeader, trackingOptimistic } from './leaders.js';
import { type BidLearner, type Choice, count, type Feedback, table, type Tables } from './learner.js';
import { forgetForRegret, rememberContext, rememberWins } from './regret.js';
import type { LearnerName, Plan } from './settings.js';

const LEARNERS: Record<LearnerName, BidLearner> = {
  'tracking-leader': trackingLeader,
  leader,
  'exponential-weights': exponentialWeights,
  'tracking-optimistic': trackingOptimistic,
  optimistic,
  residual,
  'known-contexts': knownContexts,
  'unknown-contexts': unknownContexts,
};

/** The multiplier's step has two parts. This one falls as 1/time, and is large at first to find the level quickly. */
const SEARCH_STEP = 4;
/** This one falls as 1/√time, to follow a market that moves. A larger one follows faster, and makes bids noisier. */
const TRACKING_STEP = 0.08;
/** Lets the multiplier leave 0 when alpha is 0. */
const PRICE_WEIGHT_MIN = 0.25;

/** All that an autobidder knows. The functions here change it in place. */
export interface Account {
  roundsBid: number;
  roundsSettled: number;
  /** Those that it learned from before its first bid. */
  pastAuctions?: number;
  unitsWon: number;
  spentMicros: bigint;
  /** What the ladders of open rounds would cost if every unit won. */
  heldMicros: bigint;
  valueWonMicros: bigint;
  multiplier: number;
  /** The mean squared gap between payment and pace, weighted to later rounds. It scales the multiplier's steps. */
  paceVariance: number;
  tables: Tables;
}

export interface Bid extends Choice {
  valuesMicros: number[];
  terms?: Terms;
}

export interface Outcome {
  unitsWon: number;
  pricesToBeatMicros?: number[];
  /** Where the auction charges less than the bid. */
  paymentMicros?: number;
}

export function newAccount(): Account {
  return {
    roundsBid: 0,
    roundsSettled: 0,
    unitsWon: 0,
    spentMicros: 0n,
    heldMicros: 0n,
    valueWonMicros: 0n,
    multiplier: 0,
    paceVariance: 0,
    tables: {},
  };
}

export function availableMicros(plan: Plan, account: Account): number {
  return plan.budgetMicros - Number(account.spentMicros + account.heldMicros);
}

export function ladderMicros(plan: Plan, bid: Choice): number[] {
  return bid.levels.map((level) => priceMicrosAt(plan, level));
}

function timeOf({ roundsSettled, pastAuctions = 0 }: Account): number {
  return pastAuctions + roundsSettled + 1;
}

export function chooseBid(plan: Plan, account: Account, valuesMicros: number[], terms?: Terms): Bid {
  const available = availableMicros(plan, account);
  const stopped = plan.pacing === 'plain' && available < plan.unitCount * plan.maxValueMicros;
  const choice = LEARNERS[plan.learner].choose({
    plan,
    tables: account.tables,
    time: timeOf(account),
    multiplier: account.multiplier,
    valuesMicros,
    availableMicros: stopped ? 0 : available,
    terms,
    random: seededRandom(hashText(`${plan.seed}/${account.roundsBid}`)),
  });
  return { ...choice, valuesMicros, terms };
}

/** Counts the whole ladder against the budget until its outcome is known. */
export function openRound(plan: Plan, account: Account, bid: Bid): void {
  account.roundsBid++;
  account.heldMicros += BigInt(sum(ladderMicros(plan, bid)));
}

export function releaseRound(plan: Plan, account: Account, bid: Bid): void {
  account.heldMicros -= BigInt(sum(ladderMicros(plan, bid)));
}

/** Refuses an outcome that no auction could have given this bid. At an equal price either result is possible. */
export function checkOutcome(plan: Plan, bid: Bid, { unitsWon, pricesToBeatMicros: prices }: Outcome): void {
  const ladder = ladderMicros(plan, bid);
  if (unitsWon > ladder.length) throw invalid(`unitsWon is more than the ${ladder.length} units bid for`);
  if (!prices) {
    if (plan.feedback === 'full') throw invalid('pricesToBeat is required under full feedback');
    return;
  }
  if (prices.length < ladder.length)
    throw invalid(`pricesToBeat needs a price for each of the ${ladder.length} units bid for`);
  for (const [unit, price] of prices.entries()) {
    if (unit > 0 && price < prices[unit - 1])
      throw invalid(`pricesToBeat[${unit}] is below the price before it`);
    if (unit < unitsWon && ladder[unit] < price)
      throw invalid(`unitsWon includes unit ${unit + 1}, but its bid was below pricesToBeat[${unit}]`);
    if (unit >= unitsWon && ladder[unit] > price)
      throw invalid(`unitsWon leaves out unit ${unit + 1}, but its bid was above pricesToBeat[${unit}]`);
  }
}

/** Books an open round's outcome and learns from it. Returns the payment. */
export function settleRound(plan: Plan, account: Account, bid: Bid, outcome: Outcome): number {
  const { unitsWon } = outcome;
  const paymentMicros = outcome.paymentMicros ?? sum(ladderMicros(plan, bid).slice(0, unitsWon));
  const { tables } = account;
  const feedback = feedbackOf(plan, bid, outcome);
  if (plan.feedback === 'full') learn(plan, account, feedback);
  else {
    learn(plan, account, { ...bid, unitsWon });
    rememberWins(plan, tables, feedback, bid.terms);
  }
  rememberContext(plan, tables, bid.valuesMicros);
  if (plan.budgetMicros < Infinity) adjustMultiplier(plan, account, paymentMicros);
  releaseRound(plan, account, bid);
  account.roundsSettled++;
  account.unitsWon += unitsWon;
  account.spentMicros += BigInt(paymentMicros);
  account.valueWonMicros += BigInt(sum(bid.valuesMicros.slice(0, unitsWon)));
  recordHistory(plan, tables, standingOf(plan, account));
  return paymentMicros;
}

function learn(plan: Plan, account: Account, feedback: Feedback): void {
  const { tables, multiplier } = account;
  const update = { plan, tables, multiplier, feedback, time: timeOf(account) };
  LEARNERS[plan.learner].learn?.(update);
  count(plan, feedback, table(update, 'seen'), table(update, 'won'));
}

function feedbackOf(plan: Plan, bid: Bid, { unitsWon, pricesToBeatMicros: reported }: Outcome): Feedback {
  const ladder = ladderMicros(plan, bid);
  const pricesToBeatMicros = reported?.slice(0, plan.unitCount).map((priceMicros, unit) => {
    if (unit >= ladder.length) return priceMicros;
    // At a tie, what happened overrules the price.
    return unit < unitsWon ? Math.min(priceMicros, ladder[unit]) : Math.max(priceMicros, ladder[unit] + 1);
  });
  const levelsToBeat = pricesToBeatMicros?.map((priceMicros) => levelReaching(plan, priceMicros));
  return { levels: bid.levels, valuesMicros: bid.valuesMicros, unitsWon, pricesToBeatMicros, levelsToBeat };
}

/** A new account that has watched some auctions, oldest first, and bid in none. Each gives its prices to beat. */
export function accountAfterWatching(plan: Plan, auctions: number[][]): Account {
  if (plan.learner.endsWith('-contexts'))
    throw invalid(`the learner ${plan.learner} learns only from its own bids`);
  const account = { ...newAccount(), pastAuctions: 0 };
  const bid = { levels: [], valuesMicros: [plan.maxValueMicros] };
  for (const pricesToBeatMicros of auctions) {
    learn(plan, account, feedbackOf(plan, bid, { unitsWon: 0, pricesToBeatMicros }));
    account.pastAuctions++;
  }
  forgetForRegret(plan, account.tables);
  return account;
}

/** Gradient descent on the budget's Lagrange multiplier. */
function adjustMultiplier(plan: Plan, account: Account, paymentMicros: number): void {
  const { multiplier, roundsSettled } = account;
  let [step, ceiling] = [0, plan.levelCount + plan.skippedSteps];
  if (plan.pacing === 'plain') {
    const paceMicros = Math.max(1, plan.budgetMicros) / plan.rounds;
    step = (paymentMicros - paceMicros) / (paceMicros * Math.sqrt(roundsSettled + 1));
    ceiling = (plan.unitCount * plan.maxValueMicros) / paceMicros;
  } else {
    // The pace spreads what is left over the rounds that are left. The step has no unit, so any scale works.
    const leftMicros = plan.budgetMicros - Number(account.spentMicros);
    const gap = paymentMicros - leftMicros / Math.max(1, plan.rounds - roundsSettled);
    account.paceVariance += (gap ** 2 - account.paceVariance) * (5 / (roundsSettled + 5));
    const priceWeight = Math.max(PRICE_WEIGHT_MIN, plan.alpha + multiplier);
    const share = SEARCH_STEP / (roundsSettled + SEARCH_STEP) + TRACKING_STEP / Math.sqrt(roundsSettled + 1);
    if (gap !== 0) step = (share * priceWeight * gap) / Math.sqrt(account.paceVariance);
  }
  account.multiplier = clamp(multiplier + step, 0, ceiling);
}

export function standingOf(plan: Plan, account: Account): HistoryPoint {
  const spentMicros = Number(account.spentMicros);
  const utilityMicros = Math.round(Number(account.valueWonMicros) - plan.alpha * spentMicros);
  return { rounds: account.roundsSettled, spentMicros, utilityMicros };
}

/** The account under new settings. Once it has bid, what it learned must still mean the same. */
export function replan(before: Plan, after: Plan, account: Account): Account {
  if (account.roundsBid === 0 && !account.pastAuctions) return account;
  const learned = (plan: Plan): string => JSON.stringify({ ...plan, budgetMicros: 0, rounds: 0 });
  if (learned(before) !== learned(after))
    throw new Problem(
      'wrong-state',
      'only budget, rounds, kafka and retentionDays can change once an autobidder has bid or learned from past auctions',
    );
  if (availableMicros(after, account) < 0) {
    const committed = toDecimalString(account.spentMicros + account.heldMicros);
    throw new Problem('wrong-state', `budget is below the ${committed} already spent or held for open bids`);
  }
  return after.budgetMicros === Infinity ? { ...account, multiplier: 0 } : account;
}
