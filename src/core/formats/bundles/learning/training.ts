/** Stochastic gradient ascent (Adam) on the revenue of an affine maximiser, smoothed by an annealed softmax. */
import { type AdamState, adamState, adamStep, geometricSchedule } from '../../../neural/adam.js';
import type { Random } from '../../../base/random.js';
import type { AffineGroup } from '../mechanisms/affine.js';
import { entryFloorMicros } from '../mechanisms/mechanism.js';
import { monopolyPriceMicros } from './myerson.js';
import type { Group } from './groups.js';
import { type Population, valuesOf } from './population.js';
import { Resampler } from './resampling.js';
import { type AffineTerms, RevenueSlopes } from './revenue-slopes.js';
import { type SharedTerms, sharedTermsOf } from './shared-terms.js';

/** Stored weights are whole numbers around this one, so clearing is exact and a weight moves in steps of 0.4%. */
const WEIGHT_UNIT = 256;
/** Keeps the lowest weight, 256/e⁴ or about 5, from rounding to 0. */
const LOG_WEIGHT_MAX = 4;
/** In spreads of the bids. The first crosses a spread in some 30 steps, and the last is small enough to settle. */
const RATE = { first: 0.03, last: 0.0007 };
/** In spreads of the bids. A warm start smooths over local peaks, and a cold end matches the auction that is served. */
const TEMPERATURE = { first: 0.2, least: 0.02, onRoundValues: 0.002 };
/** Bids with fewer different values than this are round numbers, at which a price should sit exactly. */
const ROUND_VALUES_MAX = 100;

export interface TrainingState {
  parameters: Float64Array;
  adam: AdamState;
}

/** Climbs the revenue of one group's affine maximiser, from each bidder's monopoly reserves. */
export class GroupTraining {
  state: TrainingState;
  readonly shared: SharedTerms;
  readonly resampler: Resampler;
  private readonly unitMicros: number;
  private readonly lastTemperature: number;
  private readonly start: Float64Array;
  /** A reserve stays at or above its floor, if there is one. */
  private readonly lowest: Float64Array;
  private readonly terms: Float64Array;
  private readonly slopes: Float64Array;
  private readonly revenue: RevenueSlopes;

  constructor(
    private readonly population: Population,
    readonly group: Group,
    floorMicros: number,
  ) {
    const { language, profiles, rows } = population;
    const { entries, spreads, trellis } = group;
    this.unitMicros = spreads.toSorted((left, right) => left - right)[spreads.length >> 1];
    this.resampler = new Resampler(population, entries);
    const { shufflesBidders, shufflesEntries } = this.resampler;
    const auctions =
      profiles.count * (shufflesBidders ? language.bidders : 1) * (shufflesEntries ? entries.length ** 2 : 1);
    const scales = spreads.map((spread) => spread / this.unitMicros);
    this.shared = sharedTermsOf(population, group, scales, auctions);
    this.lastTemperature = lastTemperatureOf(population, entries, auctions);
    const size = this.shared.names.length;
    this.state = { parameters: new Float64Array(size), adam: adamState(size) };

    const floors = entries.map((entry) => entryFloorMicros(language, entry, floorMicros) / this.unitMicros);
    const reserves = rows.flatMap((_, kind) =>
      startingReservesMicros(population, kind, entries).map((micros, at) =>
        Math.max(floors[at], micros / this.unitMicros),
      ),
    );
    this.start = Float64Array.from([...rows.map(() => 0), ...reserves, ...trellis.patterns.map(() => 0)]);
    this.lowest = this.start.map(() => -Infinity).fill(-LOG_WEIGHT_MAX, 0, rows.length);
    if (floorMicros > 0)
      this.lowest.set(
        rows.flatMap(() => floors),
        rows.length,
      );
    this.terms = new Float64Array(this.start.length);
    this.slopes = new Float64Array(this.start.length);
    this.revenue = new RevenueSlopes(trellis, floors, this.split(this.terms), this.split(this.slopes));
  }

  /** Sums the slopes of revenue over a batch of drawn auctions. */
  private findSlopes(random: Random, batch: number, temperature: number): void {
    const { bidders } = this.population.language;
    const [kinds, values] = [new Int8Array(bidders), new Float64Array(bidders * this.group.entries.length)];
    this.updateTerms();
    this.slopes.fill(0);
    for (let drawn = 0; drawn < batch; drawn++) {
      this.resampler.draw(random, kinds, values);
      for (let slot = 0; slot < values.length; slot++) values[slot] /= this.unitMicros;
      this.revenue.add(kinds, values, temperature);
    }
  }

  /** `share` is how much of training is done. */
  step(random: Random, batch: number, share: number): void {
    const { terms, slopes, lowest, lastTemperature } = this;
    this.findSlopes(
      random,
      batch,
      geometricSchedule(Math.max(TEMPERATURE.first, lastTemperature), lastTemperature, share),
    );
    for (let term = 0; term < terms.length; term++)
      if (terms[term] <= lowest[term] && slopes[term] < 0) slopes[term] = 0;
    const rate = geometricSchedule(RATE.first, RATE.last, share);
    adamStep(this.state.adam, this.state.parameters, this.shared.slopesOf(slopes), -rate, 1 / batch);
  }

  /** The parameters so far, in whole numbers. */
  result(): AffineGroup {
    const { entries, tallies, trellis } = this.group;
    this.updateTerms();
    const { logWeights, reserves, boosts } = this.split(this.terms);
    const unit = logWeights.length > 1 ? WEIGHT_UNIT : 1;
    const weights = Array.from(logWeights, (logWeight) => Math.round(unit * Math.exp(logWeight)));
    const whole = (amount: number): number => Math.round(amount * this.unitMicros) || 0;
    return {
      entries,
      tallies,
      weights,
      prices: weights.map((weight, kind) =>
        entries.map((_, at) => weight * whole(reserves[kind * entries.length + at])),
      ),
      boosts: Object.fromEntries(trellis.patterns.map((pattern, at) => [pattern, unit * whole(boosts[at])])),
    };
  }

  private updateTerms(): void {
    const { terms, lowest } = this;
    terms.set(this.start);
    this.shared.addTerms(this.state.parameters, terms);
    for (let term = 0; term < terms.length; term++) {
      terms[term] = Math.max(
        lowest[term],
        term < this.population.rows.length ? Math.min(terms[term], LOG_WEIGHT_MAX) : terms[term],
      );
    }
  }

  private split(all: Float64Array): AffineTerms {
    const kinds = this.population.rows.length;
    const boostsAt = kinds * (1 + this.group.entries.length);
    return {
      logWeights: all.subarray(0, kinds),
      reserves: all.subarray(kinds, boostsAt),
      boosts: all.subarray(boostsAt),
    };
  }
}

/** Entries of one class have one monopoly price, which is found once. */
function startingReservesMicros(population: Population, kind: number, entries: number[]): number[] {
  const byClass: number[] = [];
  return entries
    .map((entry) => population.classes[entry])
    .map((first) => (byClass[first] ??= monopolyPriceMicros(population, kind, first)));
}

/** The softmax smooths the samples as a kernel does, so its last width falls as the cube root of their number. */
function lastTemperatureOf(population: Population, entries: number[], auctions: number): number {
  const bids = valuesOf(population, population.rows.flat(), entries, 5_000).filter((value) => value > 0);
  if (new Set(bids).size <= Math.min(ROUND_VALUES_MAX, bids.length / 10)) return TEMPERATURE.onRoundValues;
  return Math.max(TEMPERATURE.least, 0.6 * auctions ** (-1 / 3));
}
