import { type AdamState, adamState, adamStep, geometricSchedule } from '../../../neural/adam.js';
import type { Random } from '../../../base/random.js';
import { quantile } from '../../../base/statistics.js';
import type { AffineGroup } from '../mechanisms/affine.js';
import { entryFloorMicros } from '../mechanisms/mechanism.js';
import { monopolyPriceMicros } from './myerson.js';
import type { Group } from './groups.js';
import { type Population, valuesOf } from './population.js';
import { Resampler } from './resampling.js';
import { type AffineTerms, RevenueSlopes } from './revenue-slopes.js';
import { type SharedTerms, sharedTermsOf } from './shared-terms.js';

/** Stored weights are whole numbers around this one. */
const WEIGHT_UNIT = 256;
const LOG_WEIGHT_MAX = 4;
/** Step sizes and temperatures are in spreads of the bids. */
const RATE = { first: 0.03, last: 0.0007 };
const TEMPERATURE = { least: 0.02, onRoundValues: 0.002 };
/** Bids with fewer different values than this are round numbers, at which a price should sit exactly. */
const ROUND_VALUES_MAX = 100;

/** Revenue has several peaks when values are lumpy, so small groups are climbed from more than one start. */
export interface Start {
  temperature: number;
  /** Reserves start at this quantile of the bids, where that is above the monopoly price. */
  quantile: number;
}

export const STARTS: Start[] = [
  { temperature: 0.2, quantile: 0 },
  { temperature: 0.04, quantile: 0.85 },
];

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
    private readonly from: Start,
  ) {
    const { language, profiles, rows } = population;
    const { entries, spreads, trellis } = group;
    this.unitMicros = spreads.toSorted((left, right) => left - right)[spreads.length >> 1];
    this.resampler = new Resampler(population, entries);
    const { shufflesBidders, shufflesEntries } = this.resampler;
    const auctions =
      profiles.count * (shufflesBidders ? language.bidders : 1) * (shufflesEntries ? entries.length ** 2 : 1);
    const paces = spreads.map((spread) => spread / this.unitMicros);
    this.shared = sharedTermsOf(population, group, paces, auctions);
    this.lastTemperature = lastTemperatureOf(population, entries, auctions);
    const size = this.shared.names.length;
    this.state = { parameters: new Float64Array(size), adam: adamState(size) };

    const floors = entries.map((entry) => entryFloorMicros(language, entry, floorMicros) / this.unitMicros);
    const reserves = rows.flatMap((_, kind) =>
      startingReservesMicros(population, kind, entries, from).map((micros, at) =>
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

  /** The mean revenue of a batch of drawn auctions. It leaves their slopes behind. */
  earn(random: Random, batch: number, temperature = this.lastTemperature): number {
    const { bidders } = this.population.language;
    const [kinds, values] = [new Int8Array(bidders), new Float64Array(bidders * this.group.entries.length)];
    this.updateTerms();
    this.slopes.fill(0);
    let revenue = 0;
    for (let drawn = 0; drawn < batch; drawn++) {
      this.resampler.draw(random, kinds, values);
      for (let slot = 0; slot < values.length; slot++) values[slot] /= this.unitMicros;
      revenue += this.revenue.add(kinds, values, temperature);
    }
    return revenue / batch;
  }

  /** `share` is how much of training is done. */
  step(random: Random, batch: number, share: number): void {
    const { terms, slopes, lowest, lastTemperature } = this;
    this.earn(
      random,
      batch,
      geometricSchedule(Math.max(this.from.temperature, lastTemperature), lastTemperature, share),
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

function startingReservesMicros(
  population: Population,
  kind: number,
  entries: number[],
  from: Start,
): number[] {
  const { classes, rows } = population;
  const byClass = new Map<number, number>();
  for (const entry of new Set(entries.map((other) => classes[other]))) {
    const bids = valuesOf(population, rows[kind], [entry], 2_000);
    byClass.set(entry, Math.max(monopolyPriceMicros(population, kind, entry), quantile(bids, from.quantile)));
  }
  return entries.map((entry) => byClass.get(classes[entry])!);
}

/** The softmax is a kernel over the samples, so it stays as wide as their number calls for. */
function lastTemperatureOf(population: Population, entries: number[], auctions: number): number {
  const bids = valuesOf(population, population.rows.flat(), entries, 5_000).filter((value) => value > 0);
  if (new Set(bids).size <= Math.min(ROUND_VALUES_MAX, bids.length / 10)) return TEMPERATURE.onRoundValues;
  return Math.max(TEMPERATURE.least, 0.6 * auctions ** (-1 / 3));
}
