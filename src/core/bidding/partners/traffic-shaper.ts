import type { Random } from '../../base/random.js';
import { BidForecast, type Slots } from './bid-forecast.js';
import { RateWindow } from './rate-window.js';

/** The share of a bidder's calls that is drawn at random, to notice what the forecast has wrong. */
const EXPLORATION = 0.05;
/** A request's worth is ranked among so many of the latest. */
const RANKED_COUNT = 1_024;
const RANK_AGAIN_EVERY = 128;

/** Keeps one bidder to a number of requests in any second, and spends them on those that it will bid most for. */
export class TrafficShaper {
  readonly forecast = new BidForecast();
  readonly offered = new RateWindow();
  readonly sent = new RateWindow();
  private readonly latest = new Float64Array(RANKED_COUNT);
  private ranked = new Float64Array(0);
  private seenCount = 0;

  constructor(private readonly random: Random) {}

  /** Whether to send a request with these imps. If so, it is counted as sent. */
  admits(imps: Slots[], perSecond: number, nowMs: number): boolean {
    const offeredCount = this.offered.add(nowMs);
    let worth = 0;
    for (const slots of imps) worth += this.forecast.worthOf(slots);
    // Requests that look alike would otherwise all fall on one side of the threshold.
    worth *= 1 + 1e-3 * this.random();
    this.remember(worth);
    const sentCount = this.sent.countAt(nowMs);
    const room = perSecond - sentCount;
    if (room < 1) return false;
    // Arrivals vary by the root of their rate. As the room falls under that, it is kept for the best of them.
    const restraint = Math.min(1, Math.sqrt(room / Math.sqrt(perSecond)));
    // The ranking lags behind the forecast, so a cap that is going unused lowers the threshold.
    const eagerness = perSecond / (sentCount + 1);
    const share = offeredCount <= perSecond ? 1 : (restraint * eagerness * perSecond) / offeredCount;
    const isChosen =
      share >= 1 ||
      worth >= this.thresholdOf(share * (1 - EXPLORATION)) ||
      this.random() < share * EXPLORATION;
    return isChosen && this.takes(perSecond, nowMs);
  }

  /** Counts a request as sent, whatever its worth, if there is room for it. */
  takes(perSecond: number, nowMs: number): boolean {
    if (this.sent.countAt(nowMs) >= perSecond) return false;
    this.sent.add(nowMs);
    return true;
  }

  private remember(worth: number): void {
    this.latest[this.seenCount++ % RANKED_COUNT] = worth;
    if (this.seenCount < RANK_AGAIN_EVERY || this.seenCount % RANK_AGAIN_EVERY === 0)
      this.ranked = this.latest.slice(0, this.seenCount).sort();
  }

  /** The worth that this share of the latest requests reached. */
  private thresholdOf(share: number): number {
    return this.ranked[Math.min(this.ranked.length - 1, Math.floor((1 - share) * this.ranked.length))];
  }
}
