import { type AdamState, adamState, adamStep, geometricSchedule } from '../../../neural/adam.js';
import type { Random } from '../../random.js';
import type { AffineGroup } from '../affine.js';
import { entryFloorMicros } from '../mechanism.js';
import { monopolyPriceMicros } from './myerson.js';
import type { Group } from './groups.js';
import type { Population } from './population.js';
import { Resampler } from './resampling.js';
import { type AffineTerms, RevenueSlopes } from './revenue-slopes.js';
import { type SharedTerms, sharedTermsOf } from './shared-terms.js';

/** Stored weights are whole numbers around this one. */
const WEIGHT_UNIT = 256;
const LOG_WEIGHT_MAX = 4;
/** Step sizes and temperatures are in spreads of the bids. */
const RATE = { first: 0.03, last: 0.0007 };
const TEMPERATURE = { first: 0.2, least: 0.02 };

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
    const { language, profiles, rows, classes } = population;
    const { entries, spreads, trellis } = group;
    this.unitMicros = spreads.toSorted((left, right) => left - right)[spreads.length >> 1];
    this.resampler = new Resampler(population, entries);
    const { shufflesBidders, shufflesEntries } = this.resampler;
    const auctions =
      profiles.count * (shufflesBidders ? language.bidders : 1) * (shufflesEntries ? entries.length ** 2 : 1);
    const paces = spreads.map((spread) => spread / this.unitMicros);
    this.shared = sharedTermsOf(population, group, paces, auctions);
    // The softmax is a kernel over the samples, so it stays as wide as their number calls for.
    this.lastTemperature = Math.max(TEMPERATURE.least, 0.6 * auctions ** (-1 / 3));
    const size = this.shared.names.length;
    this.state = { parameters: new Float64Array(size), adam: adamState(size) };

    const floors = entries.map((entry) => entryFloorMicros(language, entry, floorMicros) / this.unitMicros);
    const reserves = rows.flatMap((_, kind) => {
      const byClass = new Map(
        [...new Set(entries.map((entry) => classes[entry]))].map((entry) => [
          entry,
          monopolyPriceMicros(population, kind, entry),
        ]),
      );
      return entries.map((entry, at) => Math.max(floors[at], byClass.get(classes[entry])! / this.unitMicros));
    });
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

  /** `share` is how much of training is done. */
  step(random: Random, batch: number, share: number): void {
    const { bidders } = this.population.language;
    const { terms, slopes, lowest, unitMicros } = this;
    const [kinds, values] = [new Int8Array(bidders), new Float64Array(bidders * this.group.entries.length)];
    const temperature = geometricSchedule(TEMPERATURE.first, this.lastTemperature, share);
    this.updateTerms();
    slopes.fill(0);
    for (let drawn = 0; drawn < batch; drawn++) {
      this.resampler.draw(random, kinds, values);
      for (let slot = 0; slot < values.length; slot++) values[slot] /= unitMicros;
      this.revenue.add(kinds, values, temperature);
    }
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
