// The design matrix of the hazard regression: a basis over prices, multiplied by a basis over signals.
import { quantile } from '../../../base/statistics.js';
import type { PriceBins } from './price-bins.js';
import type { Term } from './ridge.js';

/** By node and then by bin: the weight of bids that could have been seen in a bin, and of those that were. */
export interface BinCounts {
  reached: Float64Array[];
  stopped: Float64Array[];
}

/** Terms over the bins, all multiplied by one function of the signal. */
export interface Block {
  bySignal: Float64Array;
  terms: Term[];
}

/** What the log hazard of each bin but the last is made of. */
export interface Design {
  /** The part that needs no fitting: a bin's width, or the pooled hazard of a round price. */
  offsets: Float64Array;
  /** The log hazards of all bids together, unsmoothed. */
  pooled: Float64Array;
  blocks: Block[];
}

/**
 * Prior variances on the log hazard. Those of its shape and of round prices are wide, so that the data decide. The
 * signal's is narrow, because alignment has removed most of its effect already.
 */
const VARIANCE = { shape: 25, atom: 4, wave: 1, signal: 0.1 };
/** Cosine terms for the pooled hazard, the first signal term and the others. More follow finer detail, and take longer. */
const WAVES = { pooled: 12, first: 7, others: 4 };

/** Terms as functions of F, the share of all bids that stop below the middle of a bin. */
class Terms {
  constructor(private readonly below: Float64Array) {}

  of(value: (share: number, bin: number) => number, variance: number, group?: string): Term {
    return { values: this.below.map(value), variance, group };
  }

  /** The log hazard of uniform, exponential, Pareto and logistic values is linear in log F and log (1 - F). */
  tails(variance: number, group?: string): Term[] {
    return [
      this.of(() => 1, variance, group && `${group} level`),
      this.of((share) => Math.log(share) + 1, variance, group && `${group} low`),
      this.of((share) => Math.log(Math.max(1e-9, 1 - share)) + 1, variance / 4, group && `${group} high`),
    ];
  }

  waves(count: number, variance: number, group: string): Term[] {
    return Array.from({ length: count }, (_, wave) =>
      this.of((share) => Math.cos((wave + 1) * Math.PI * share), variance / (wave + 1) ** 3, group),
    );
  }

  only(bin: number, variance: number): Term {
    return this.of((_, other) => Number(other === bin), variance);
  }
}

/** Three terms fit most distributions with one mode. Waves, breaks and the signal are shrunk away unless the data need them. */
export function designOf(
  { edges, isAtom, breaks }: PriceBins,
  counts: BinCounts,
  signalTerms: Float64Array[],
): Design {
  const total = (table: Float64Array[], bin: number): number => table.reduce((sum, row) => sum + row[bin], 0);
  const widths = edges.subarray(1).map((end, bin) => end - edges[bin]);
  const stopShares = widths.map(
    (_, bin) => (total(counts.stopped, bin) + 0.1) / (total(counts.reached, bin) + 0.2),
  );
  let reaching = 1;
  const below = stopShares.map((share) => {
    const middle = 1 - reaching * (1 - share / 2);
    reaching *= 1 - share;
    return middle;
  });
  const pooled = stopShares.map((share) => Math.log(-Math.log1p(-share)));
  const logRates = pooled
    .map((hazard, bin) => hazard - Math.log(widths[bin]))
    .filter((_, bin) => !isAtom[bin]);
  const usualRate = quantile(logRates.toSorted(), 0.5);
  const offsets = pooled.map((hazard, bin) => (isAtom[bin] ? hazard : usualRate + Math.log(widths[bin])));

  const terms = new Terms(below);
  const atoms = [...below.keys()].filter((bin) => isAtom[bin]);
  const smooth = [
    ...terms.tails(VARIANCE.shape),
    ...terms.waves(WAVES.pooled, VARIANCE.wave, 'waves'),
    ...breaks.map((from) => terms.of((_, bin) => Number(bin >= from), VARIANCE.shape, `break ${from}`)),
  ].map((term) => ({ ...term, values: term.values.map((value, bin) => (isAtom[bin] ? 0 : value)) }));
  const level: Block = {
    bySignal: Float64Array.from(counts.reached, () => 1),
    terms: [...(logRates.length > 0 ? smooth : []), ...atoms.map((bin) => terms.only(bin, VARIANCE.atom))],
  };
  const tilts = signalTerms.map((bySignal, order) => {
    const group = `signal ${order}`;
    const sharp = breaks.map((from) =>
      terms.of((_, bin) => Number(bin < from), VARIANCE.signal, `${group} break ${from}`),
    );
    const gentle = [
      ...terms.tails(VARIANCE.signal, group),
      ...terms.waves(order === 0 ? WAVES.first : WAVES.others, VARIANCE.signal, `${group} waves`),
    ];
    return { bySignal, terms: order < 2 ? [...gentle, ...sharp] : gentle };
  });
  return { offsets, pooled, blocks: [level, ...tilts] };
}
