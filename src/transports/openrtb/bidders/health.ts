import { ANSWERS, SKIPS } from '../../../core/bidding/partners/outcomes.js';
import { MINUTE_MS } from '../../../service/markets/calendar.js';
import type { BidderView } from './bidders.dto.js';
import {
  addCounts,
  addTally,
  countOf,
  countsByName,
  emptyTally,
  meanLatencyMsOf,
  type Tally,
} from './tally.js';

export type NoticeKind = 'win' | 'loss' | 'billing';
export type NoticeOutcome = 'sent' | 'failed' | 'refused' | 'dropped';

export type BidderLabels = { market: string; bidder: string };

/** Health covers the present minute and so many before it. */
export const HEALTH_MINUTES = 5;
const LATEST_COUNT = 100;
/** A bidder is unreliable past either share of failures. The second shows a sudden fault that a good past would hide. */
const FAILURE_SHARE_MAX = { recent: 0.05, latest: 0.2 };

/** Released programs read `rested` among the requests. */
export const REQUEST_OUTCOMES = [...ANSWERS, 'rested'] as const;
export const OTHER_SKIPS = SKIPS.filter((skip) => skip !== 'rested');

interface Minute {
  /** Since 1970, by the market's clock. */
  number: number;
  tally: Tally;
  /** By kind and outcome, such as `win-sent`. */
  notices: Record<string, number>;
}

/** What one replica tells the others of a bidder. */
export interface HealthState {
  minutes: Minute[];
  latest: { minute: number; count: number; failures: number };
  isResting: boolean;
}

/** What this replica has seen of one bidder. It outlives changes to the bidder's settings. */
export class Health {
  /** These two run from the start of the process, for Prometheus. */
  readonly total = emptyTally();
  readonly totalNotices: Record<string, number> = {};
  isResting = false;
  hasNews = false;
  private minutes: Minute[] = [];
  /** A notice's sender does not know the market's time, so it is dated when the state is next taken. */
  private undatedNotices: Record<string, number> = {};
  private readonly latestFailures = new Uint8Array(LATEST_COUNT);
  private latest = { minute: 0, count: 0 };

  constructor(readonly labels: BidderLabels) {}

  minuteAt(nowMs: number): Minute {
    const number = Math.floor(nowMs / MINUTE_MS);
    this.hasNews = true;
    const last = this.minutes.at(-1);
    if (last && last.number >= number) return last;
    const minute = { number, tally: emptyTally(), notices: {} };
    this.minutes = [...this.minutes.filter((old) => old.number >= number - HEALTH_MINUTES), minute];
    return minute;
  }

  countAnswer(isFailure: boolean, nowMs: number): void {
    const minute = Math.floor(nowMs / MINUTE_MS);
    if (this.latest.minute < minute - HEALTH_MINUTES) {
      this.latestFailures.fill(0);
      this.latest.count = 0;
    }
    this.latest.minute = minute;
    this.latestFailures[this.latest.count++ % LATEST_COUNT] = Number(isFailure);
  }

  countNotice(kind: NoticeKind, outcome: NoticeOutcome): void {
    const name = `${kind}-${outcome}`;
    this.totalNotices[name] = (this.totalNotices[name] ?? 0) + 1;
    this.undatedNotices[name] = (this.undatedNotices[name] ?? 0) + 1;
    this.hasNews = true;
  }

  reportRest(isResting: boolean): void {
    this.hasNews ||= isResting !== this.isResting;
    this.isResting = isResting;
  }

  stateAt(nowMs: number): HealthState {
    addCounts(this.minuteAt(nowMs).notices, this.undatedNotices);
    this.undatedNotices = {};
    const count = Math.min(this.latest.count, LATEST_COUNT);
    const failures = this.latestFailures.reduce((total, failure) => total + failure, 0);
    return { minutes: this.minutes, latest: { ...this.latest, count, failures }, isResting: this.isResting };
  }
}

/** One for the process, as its metrics are. */
const HEALTHS = new Map<string, Map<string, Health>>();

export function healthOf({ market, bidder }: BidderLabels): Health {
  if (!HEALTHS.has(market)) HEALTHS.set(market, new Map());
  const byBidder = HEALTHS.get(market)!;
  if (!byBidder.has(bidder)) byBidder.set(bidder, new Health({ market, bidder }));
  return byBidder.get(bidder)!;
}

export function allHealths(): Health[] {
  return [...HEALTHS.values()].flatMap((byBidder) => [...byBidder.values()]);
}

/** Joins what the replicas have seen of a bidder. */
export function healthViewOf(states: HealthState[], isPaused: boolean, nowMs: number): BidderView['health'] {
  const firstMinute = Math.floor(nowMs / MINUTE_MS) - HEALTH_MINUTES;
  const tally = emptyTally();
  const notices = {};
  let [latestCount, latestFailures] = [0, 0];
  for (const { minutes, latest } of states) {
    for (const minute of minutes.filter(({ number }) => number >= firstMinute)) {
      addTally(tally, minute.tally);
      addCounts(notices, minute.notices);
    }
    if (latest.minute < firstMinute) continue;
    latestCount += latest.count;
    latestFailures += latest.failures;
  }
  const rested = states.some(({ isResting }) => isResting);
  const askedCount = countOf(tally, ANSWERS);
  const isUnreliable =
    askedCount - countOf(tally, ['bid', 'no-bid']) > FAILURE_SHARE_MAX.recent * askedCount ||
    latestFailures > FAILURE_SHARE_MAX.latest * latestCount;
  const statusIfAsked = isUnreliable ? 'unreliable' : askedCount > 0 ? 'healthy' : 'idle';
  return {
    status: isPaused ? 'paused' : rested ? 'rested' : statusIfAsked,
    rested,
    requests: countsByName(tally, REQUEST_OUTCOMES),
    skipped: countsByName(tally, OTHER_SKIPS),
    bids: tally.codes,
    notices,
    meanLatencyMs: meanLatencyMsOf(tally),
  };
}
