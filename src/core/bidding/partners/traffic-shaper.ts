import type { Random } from '../../base/random.js';
import { BidForecast, type Slots } from './bid-forecast.js';
import { RateWindow } from './rate-window.js';

/** The share of a bidder's calls that is drawn at random, to notice what the forecast has wrong. */
const EXPLORATION = 0.03;
/** A request is ranked among so many of the latest, which are valued again each time that so many more have come. */
const RANKED_COUNT = 512;
/** A forecast that has moved leaves the old threshold wrong, so calls that are off their pace bring that forward. */
const OFF_PACE_RANKING_INTERVAL_MS = 100;
const OFF_PACE_LAG = 0.6;
/** In roots of the cap. */
const CREDIT_MAX = 2;
/** Worths are blurred by this share. Requests that look alike would otherwise all fall on one side of the threshold. */
const BLUR = 0.2;

/** Keeps one bidder to a number of requests in any second, and spends them on those that it will bid most for. */
export class TrafficShaper {
  readonly forecast = new BidForecast();
  readonly offered = new RateWindow();
  readonly sent = new RateWindow();
  private readonly latest: Slots[][] = [];
  private ranked = new Float64Array(0);
  private seenCount = 0;
  /** Calls that an even pace would have made by now, less those that were made. */
  private credit = 0;
  private creditedMs = 0;
  private rankedAt = { seenCount: 0, ms: 0 };

  constructor(private readonly random: Random) {}

  /** Whether to send a request with these imps. If so, it is counted as sent. */
  admits(imps: Slots[], perSecond: number, nowMs: number): boolean {
    const offeredCount = this.offered.add(nowMs);
    this.latest[this.seenCount++ % RANKED_COUNT] = imps;
    // Arrivals vary by the root of their rate. As the room falls under that, it is kept for the best of them.
    const reserve = Math.sqrt(perSecond);
    const earned = ((perSecond + 1 - reserve) * (nowMs - this.creditedMs)) / 1000;
    this.credit = Math.max(-CREDIT_MAX * reserve, Math.min(CREDIT_MAX * reserve, this.credit + earned));
    this.creditedMs = nowMs;
    const room = perSecond - this.sent.countAt(nowMs);
    if (room < 1) return false;
    // How far calls lag behind an even pace, from -1 to 1. A burst would leave no room for the rest of its second.
    const lag = this.credit / (CREDIT_MAX * reserve);
    const eagerness = Math.min(1, Math.sqrt(room / reserve)) * 2 ** lag;
    const share = offeredCount <= perSecond ? 1 : (eagerness * perSecond) / offeredCount;
    if (share >= 1 || this.random() < share * EXPLORATION) return this.takes(perSecond, nowMs);
    const worth = this.worthOf(imps);
    this.rankIfDue(Math.abs(lag) > OFF_PACE_LAG, nowMs);
    // Only requests near the margin give way to keep the pace.
    const threshold = Math.min(
      this.thresholdOf(share * (1 - EXPLORATION)),
      2 * this.thresholdOf(perSecond / offeredCount),
    );
    // A near miss is better than a call that goes unused.
    const isChosen =
      worth >= threshold || (lag > OFF_PACE_LAG && worth >= threshold / 2 && this.random() < share);
    return isChosen && this.takes(perSecond, nowMs);
  }

  /** Counts a request as sent, whatever its worth, if there is room for it. */
  takes(perSecond: number, nowMs: number): boolean {
    if (this.sent.countAt(nowMs) >= perSecond) return false;
    this.sent.add(nowMs);
    this.credit--;
    return true;
  }

  private worthOf(imps: Slots[]): number {
    let worth = 0;
    for (const slots of imps) worth += this.forecast.worthOf(slots);
    return worth * (1 + BLUR * this.random());
  }

  private rankIfDue(isOffPace: boolean, nowMs: number): void {
    if (
      this.seenCount - this.rankedAt.seenCount >= this.ranked.length ||
      (isOffPace && nowMs - this.rankedAt.ms >= OFF_PACE_RANKING_INTERVAL_MS)
    ) {
      this.ranked = new Float64Array(this.latest.map((imps) => this.worthOf(imps))).sort();
      this.rankedAt = { seenCount: this.seenCount, ms: nowMs };
    }
  }

  /** The worth that this share of the latest requests reach. */
  private thresholdOf(share: number): number {
    return this.ranked[Math.min(this.ranked.length - 1, Math.floor((1 - share) * this.ranked.length))];
  }
}
