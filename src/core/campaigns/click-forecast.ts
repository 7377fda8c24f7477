// Foresees what past wins will still cost. A "click" here is whichever event bills a win.

/** A click's delay is modelled as a mixture of exponential distributions with these means, from 4 seconds to 18 hours. */
const DELAYS_MS = Array.from({ length: 8 }, (_, scale) => 4_000 * 4 ** scale);
/** Before there are clicks, one is imagined, spread over this many of the shortest delays. */
const PRIOR_SCALES = 5;
/** An account's rate is shrunk towards its market's by this many imagined clicks. */
const PRIOR_CLICKS = 5;
/** Older evidence is scaled down to this many clicks, so that rates and delays follow a change. */
const REMEMBERED_CLICKS = 1_000;

/** Sums that replicas can add up: wins, their weights, their costs times their weights, and then clicks by delay. */
export type Traffic = number[];
const [WINS, WEIGHT, COST, CLICKS] = [0, 1, 2, 3];

export function noTraffic(): Traffic {
  return Array<number>(CLICKS + DELAYS_MS.length).fill(0);
}

/** `weight` is in proportion to the chance of a click, on any scale. */
export function trafficOfWin(weight: number, costNanos: number): Traffic {
  const traffic = noTraffic();
  [traffic[WINS], traffic[WEIGHT], traffic[COST]] = [1, weight, weight * costNanos];
  return traffic;
}

/** The delay is rounded up, since it is safer to expect a click for too long. */
export function trafficOfClick(delayMs: number): Traffic {
  const traffic = noTraffic();
  traffic[CLICKS + Math.min(DELAYS_MS.filter((ms) => ms < delayMs).length, DELAYS_MS.length - 1)] = 1;
  return traffic;
}

export function addTraffic(total: Traffic, more: Traffic, times = 1): Traffic {
  for (let at = 0; at < total.length; at++) total[at] += times * more[at];
  return total;
}

/** What a market's accounts share: the share of clicks with each delay, and clicks for each unit of weight. */
export interface ClickPattern {
  shares: number[];
  rate: number;
}

export function expectedCostOf(traffic: Traffic, { rate }: ClickPattern): number {
  return rate * traffic[COST];
}

/** The wins and clicks of a campaign, a bidder or a whole market. */
export class ClickForecast {
  private readonly history = noTraffic();
  /** For each delay, the weights and then the weighted costs of the wins that such a click could still come for. */
  private readonly open = Array<number>(2 * DELAYS_MS.length).fill(0);
  private atMs = -Infinity;
  private clicks = 0;

  add(traffic: Traffic, nowMs: number): void {
    this.age(nowMs);
    for (let scale = 0; scale < DELAYS_MS.length; scale++) {
      this.open[2 * scale] += traffic[WEIGHT];
      this.open[2 * scale + 1] += traffic[COST];
    }
    this.remember(traffic);
  }

  /** For traffic whose clicks have all come. */
  remember(traffic: Traffic): void {
    addTraffic(this.history, traffic);
    for (let at = CLICKS; at < traffic.length; at++) this.clicks += traffic[at];
    if (this.clicks <= 2 * REMEMBERED_CLICKS) return;
    // The weight of wins that are still open must stay whole, or they would seem to have had their clicks.
    const openWeight = this.openWeight(this.shares());
    const kept = REMEMBERED_CLICKS / this.clicks;
    addTraffic(this.history, this.history, kept - 1);
    this.history[WEIGHT] += (1 - kept) * openWeight;
    this.clicks = REMEMBERED_CLICKS;
  }

  /** Of a market. `priorChance` is that of a click on a win of the mean weight, until clicks say otherwise. */
  pattern(priorChance: number, nowMs: number): ClickPattern {
    this.age(nowMs);
    const shares = this.shares();
    const meanWeight = this.history[WEIGHT] / this.history[WINS] || 1;
    return { shares, rate: this.rate(shares, 1, priorChance / meanWeight) };
  }

  /** The expected cost of the clicks that are still to come, within so long. */
  expectedNanos({ shares, rate }: ClickPattern, nowMs: number, withinMs = Infinity): number {
    this.age(nowMs);
    let cost = 0;
    for (let scale = 0; scale < shares.length; scale++) {
      const arriving = withinMs === Infinity ? 1 : -Math.expm1(-withinMs / DELAYS_MS[scale]);
      cost += shares[scale] * this.open[2 * scale + 1] * arriving;
    }
    return cost * this.rate(shares, PRIOR_CLICKS, rate);
  }

  private shares(): number[] {
    return DELAYS_MS.map(
      (_, scale) =>
        (this.history[CLICKS + scale] + (scale < PRIOR_SCALES ? 1 / PRIOR_SCALES : 0)) / (this.clicks + 1),
    );
  }

  /** The mean of a gamma posterior. A win counts only as far as its click would have come by now. */
  private rate(shares: number[], priorClicks: number, priorRate: number): number {
    const settledWeight = Math.max(0, this.history[WEIGHT] - this.openWeight(shares));
    return (this.clicks + priorClicks) / (settledWeight + priorClicks / priorRate);
  }

  private openWeight(shares: number[]): number {
    let weight = 0;
    for (let scale = 0; scale < shares.length; scale++) weight += shares[scale] * this.open[2 * scale];
    return weight;
  }

  private age(nowMs: number): void {
    if (nowMs <= this.atMs) return;
    for (let scale = 0; scale < DELAYS_MS.length; scale++) {
      const kept = Math.exp((this.atMs - nowMs) / DELAYS_MS[scale]);
      this.open[2 * scale] *= kept;
      this.open[2 * scale + 1] *= kept;
    }
    this.atMs = nowMs;
  }
}
