// Foresees what past wins will still cost. A "click" here is whichever event bills a win.
import { sum } from '../base/statistics.js';

/** A click's delay is modelled as a mixture of exponential distributions with these means, from 250 ms to 18 hours. */
const DELAYS_MS = Array.from({ length: 10 }, (_, scale) => 250 * 4 ** scale);
const SCALES = DELAYS_MS.length;
/** Until there are clicks, they are expected within seconds to minutes. The first real one outweighs this. */
const PRIOR_CLICKS_BY_DELAY = DELAYS_MS.map((ms): number => (ms > 1_000 && ms < 1_200_000 ? 0.004 : 0));
/** Wins are aged no more often than this, which spares a busy account the exponentials. */
const AGEING_STEP_MS = 25;
/** An account's rate is shrunk towards its market's by this many imagined clicks. */
const PRIOR_CLICKS = 5;
/** Older evidence is scaled down to this many clicks, so that rates and delays follow a change. */
const REMEMBERED_CLICKS = 1_000;

/**
 * Sums that replicas can add up: wins and their weights, and then three lists by delay. Those hold the clicks, and the
 * weights and the weighted costs of the wins that such a click could still come for.
 */
export type Traffic = number[];
const [WINS, WEIGHT, CLICKS, OPEN_WEIGHT, OPEN_COST] = [0, 1, 2, 2 + SCALES, 2 + 2 * SCALES];
/** The fraction has V8 hold them as plain doubles from the start. */
const NO_TRAFFIC = Array.from({ length: OPEN_COST + SCALES }, () => 0.5).fill(0);

export function noTraffic(): Traffic {
  return NO_TRAFFIC.slice();
}

/** `weight` is in proportion to the chance of a click, on any scale. */
export function trafficOfWin(weight: number, costNanos: number): Traffic {
  const traffic = noTraffic();
  traffic[WINS] = 1;
  traffic[WEIGHT] = weight;
  for (let scale = 0; scale < SCALES; scale++) {
    traffic[OPEN_WEIGHT + scale] = weight;
    traffic[OPEN_COST + scale] = weight * costNanos;
  }
  return traffic;
}

/** It closes its win, which is billed only once. The delay is rounded up, since it is safer to wait too long. */
export function trafficOfClick(weight: number, costNanos: number, delayMs: number): Traffic {
  const traffic = noTraffic();
  traffic[CLICKS + Math.min(DELAYS_MS.filter((ms) => ms < delayMs).length, SCALES - 1)] = 1;
  for (let scale = 0; scale < SCALES; scale++) {
    traffic[OPEN_WEIGHT + scale] = -weight * Math.exp(-Math.max(0, delayMs) / DELAYS_MS[scale]);
    traffic[OPEN_COST + scale] = traffic[OPEN_WEIGHT + scale] * costNanos;
  }
  return traffic;
}

export function clicksIn(traffic: Traffic): number {
  let clicks = 0;
  for (let scale = 0; scale < SCALES; scale++) clicks += traffic[CLICKS + scale];
  return clicks;
}

export function addTraffic(total: Traffic, more: Traffic): Traffic {
  for (let at = 0; at < total.length; at++) total[at] += more[at];
  return total;
}

/** What a total has beyond the part that is known. Nothing, where some of that part never reached the total. */
export function trafficBeyond(known: Traffic | undefined, total: Traffic): Traffic {
  const news = total.map((all, at) => all - (known?.[at] ?? 0));
  return news.some((count, at) => count < 0 && at !== WEIGHT && at < OPEN_WEIGHT) ? noTraffic() : news;
}

/** What a market's accounts share: the share of clicks with each delay, and clicks for each unit of weight. */
export interface ClickPattern {
  shares: number[];
  rate: number;
}

export function expectedCostOf(traffic: Traffic, { rate }: ClickPattern): number {
  return rate * Math.abs(traffic[OPEN_COST + SCALES - 1]);
}

/** The wins and clicks of a campaign, a bidder or a whole market. */
export class ClickForecast {
  /** Its open wins are as of `atMs`. They can fall below zero where a click is heard of before its win. */
  private readonly sums = noTraffic();
  private atMs = -Infinity;

  add(traffic: Traffic, nowMs: number): void {
    this.age(nowMs);
    const clicks = clicksIn(addTraffic(this.sums, traffic));
    if (clicks <= 2 * REMEMBERED_CLICKS) return;
    // The weight of wins that are still open must stay whole, or they would seem to have had their clicks.
    const openWeight = this.openWeight(this.shares());
    const kept = REMEMBERED_CLICKS / clicks;
    for (let at = 0; at < OPEN_WEIGHT; at++) this.sums[at] *= kept;
    this.sums[WEIGHT] += (1 - kept) * openWeight;
  }

  /** For traffic of long ago, whose clicks have all come. */
  remember(traffic: Traffic): void {
    this.add(traffic.slice().fill(0, OPEN_WEIGHT), this.atMs);
  }

  /** Of a market. `priorChance` is that of a click on a win of the mean weight, until clicks say otherwise. */
  pattern(priorChance: number, nowMs: number): ClickPattern {
    this.age(nowMs);
    const shares = this.shares();
    const meanWeight = this.sums[WEIGHT] / this.sums[WINS] || 1;
    return { shares, rate: this.rate(shares, 1, priorChance / meanWeight) };
  }

  /** The expected cost of the clicks that are still to come, within so long. */
  expectedNanos({ shares, rate }: ClickPattern, nowMs: number, withinMs = Infinity): number {
    this.age(nowMs);
    let cost = 0;
    for (let scale = 0; scale < SCALES; scale++) {
      const arriving = withinMs === Infinity ? 1 : -Math.expm1(-withinMs / DELAYS_MS[scale]);
      cost += shares[scale] * Math.max(0, this.sums[OPEN_COST + scale]) * arriving;
    }
    return cost * this.rate(shares, PRIOR_CLICKS, rate);
  }

  private shares(): number[] {
    const clicks = PRIOR_CLICKS_BY_DELAY.map((prior, scale) => prior + this.sums[CLICKS + scale]);
    const total = sum(clicks);
    return clicks.map((some) => some / total);
  }

  /** The mean of a gamma posterior. A win counts only as far as its click would have come by now. */
  private rate(shares: number[], priorClicks: number, priorRate: number): number {
    const settledWeight = Math.max(0, this.sums[WEIGHT] - this.openWeight(shares));
    return (clicksIn(this.sums) + priorClicks) / (settledWeight + priorClicks / priorRate);
  }

  private openWeight(shares: number[]): number {
    let weight = 0;
    for (let scale = 0; scale < SCALES; scale++)
      weight += shares[scale] * Math.max(0, this.sums[OPEN_WEIGHT + scale]);
    return weight;
  }

  private age(nowMs: number): void {
    if (nowMs <= this.atMs + AGEING_STEP_MS) return;
    for (let scale = 0; scale < SCALES; scale++) {
      const kept = Math.exp((this.atMs - nowMs) / DELAYS_MS[scale]);
      this.sums[OPEN_WEIGHT + scale] *= kept;
      this.sums[OPEN_COST + scale] *= kept;
    }
    this.atMs = nowMs;
  }
}
