import { fromMicros } from '../../base/money.js';
import { Problem } from '../../base/problem.js';
import { sum } from '../../base/statistics.js';
import type { Verdict } from '../../contracts/learner.js';
import { NO_MODEL, replayRanking } from '../../formats/single-price/model/replay.js';
import { BID_COLUMN } from '../../formats/single-price/terms/columns.js';
import { type Samples, sliceAuctions } from '../../samples/table.js';
import { type LogFacts, type Obstacle, obstacleIn, type Receipts, receiptsOf } from './evidence.js';
import { type Interval, relativeGainInterval, meanInterval } from './intervals.js';
import { type UsualFloor, usualFloors } from './usual-floors.js';

export type RuleName = 'actual' | 'no-floor' | UsualFloor | 'outcry';

/** What one rule earned on the test auctions, in the log's currency. */
export interface RuleResult {
  rule: RuleName;
  total: number;
  perAuction: Interval;
  /** The share of auctions that brought in anything. */
  earning: number;
  /** As a share of what `gainOver` earned. Buyers who react may take it back. Null where the log cannot show it. */
  gainAtUnchangedBids: Interval | null;
}

export interface Backtest {
  bids: number;
  trainingAuctions: number;
  testAuctions: number;
  obstacle: Obstacle | null;
  /** Whether bidders were told floors, so that lower bids are missing. */
  censored: boolean;
  /** How the actual receipts are known. */
  receipts: Receipts['source'] | null;
  gainOver: RuleName | null;
  /** The gate's finding on the training auctions. */
  verdict: Verdict | null;
  rules: RuleResult[];
}

/** A market that learns as a server would. */
export interface Learning {
  refit(training: Samples): Promise<{ verdict: Verdict }>;
  replay(test: Samples): Promise<Float64Array>;
}

export interface BacktestPlan extends LogFacts {
  floorMicros: number;
  trainingShare: number;
}

/** With fewer, an interval from the normal approximation means little. */
const TEST_AUCTIONS_MIN = 30;

/** Learns from the earlier auctions and replays the later ones. `gains` are in micros, for each test auction. */
export async function backtest(
  log: Samples,
  plan: BacktestPlan,
  learning: Learning,
): Promise<{ result: Backtest; test: Samples; gains: Map<RuleName, Float64Array> }> {
  if (plan.slots > 1) log.numbers.set(BID_COLUMN.slots, new Float64Array(log.rowCount).fill(plan.slots));
  const obstacle = obstacleIn(log, plan);
  const canReplay = obstacle === null || obstacle === 'one-row-an-auction';
  const split = canReplay ? Math.floor(log.auctionCount * plan.trainingShare) : 0;
  const [training, test] = [sliceAuctions(log, 0, split), sliceAuctions(log, split)];
  if (canReplay && test.auctionCount < TEST_AUCTIONS_MIN) {
    const needed = Math.ceil(TEST_AUCTIONS_MIN / (1 - plan.trainingShare));
    throw new Problem(
      'too-few-samples',
      `a backtest needs ${needed} auctions, and the log has ${log.auctionCount}`,
    );
  }
  const receipts = receiptsOf(test, plan, obstacle, plan.floorMicros);
  const gains = new Map<RuleName, Float64Array>(receipts ? [['actual', receipts.gains]] : []);
  // Beside the bids, it is known only after the sale.
  if (canReplay) for (const part of [training, test]) part.numbers.delete(BID_COLUMN.payment);
  let verdict = null;
  if (canReplay) {
    for (const [rule, ranking] of [
      ['no-floor', NO_MODEL] as const,
      ...usualFloors(training, plan.floorMicros),
    ]) {
      gains.set(rule, replayRanking(test, ranking, plan.floorMicros).gains);
    }
    ({ verdict } = await learning.refit(training));
    gains.set('outcry', await learning.replay(test));
  }
  const gainOver = obstacle ? null : receipts ? 'actual' : 'no-floor';
  const rules = [...gains].map(([rule, own]) => ({
    rule,
    total: fromMicros(Math.round(sum(own))),
    perAuction: meanInterval(own.map(fromMicros)),
    earning: own.filter((gain) => gain > 0).length / own.length,
    gainAtUnchangedBids:
      gainOver && rule !== gainOver ? relativeGainInterval(own, gains.get(gainOver)!) : null,
  }));
  const result: Backtest = {
    bids: log.rowCount,
    trainingAuctions: split,
    testAuctions: test.auctionCount,
    obstacle,
    censored: log.numbers.get(BID_COLUMN.floorInForce)?.some((floor) => floor > plan.floorMicros) ?? false,
    receipts: receipts?.source ?? null,
    gainOver,
    verdict,
    rules,
  };
  return { result, test, gains };
}
