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

/** A round price with a smaller share of the bids than this gets no trend of its own. */
const HEAVY_SHARE = 0.02;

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

  only(bin: number, variance: number, group?: string): Term {
    return this.of((_, other) => Number(other === bin), variance, group);
  }
}

/** Three terms suit most single humps. Waves, breaks and the signal are added as far as the data insist. */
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
  const heavy = atoms.filter((bin) => stopShares[bin] * (1 - below[bin]) > HEAVY_SHARE);
  const smooth = [
    ...terms.tails(25),
    ...terms.waves(12, 1, 'waves'),
    ...breaks.map((from) => terms.of((_, bin) => Number(bin >= from), 25, `break ${from}`)),
  ].map((term) => ({ ...term, values: term.values.map((value, bin) => (isAtom[bin] ? 0 : value)) }));
  const level: Block = {
    bySignal: Float64Array.from(counts.reached, () => 1),
    terms: [...(logRates.length > 0 ? smooth : []), ...atoms.map((bin) => terms.only(bin, 4))],
  };
  const tilts = signalTerms.map((bySignal, order) => {
    const group = `signal ${order}`;
    const sharp = [
      ...heavy.map((bin) => terms.only(bin, 0.1, `${group} atoms`)),
      ...breaks.map((from) => terms.of((_, bin) => Number(bin < from), 0.1, `${group} break ${from}`)),
    ];
    const gentle = [...terms.tails(0.1, group), ...terms.waves(order === 0 ? 7 : 4, 0.1, `${group} waves`)];
    return { bySignal, terms: order < 2 ? [...gentle, ...sharp] : gentle };
  });
  return { offsets, pooled, blocks: [level, ...tilts] };
}
