export interface SampleSizeQuestion {
  /** The share of the optimal revenue that may be lost. For `bounded-additive`, the amount. */
  epsilon: number;
  bidders: number;
  /** The chance that the guarantee fails. */
  failure: number;
  /** The paper's h: the highest value, in a unit in which the lowest is 1 for `bounded`. */
  highestValue: number;
  /** The paper's q: the share of top signals that brings at most `epsilon` of the revenue. */
  signalTail: number;
}

export interface SampleSize {
  setting: 'regular' | 'mhr' | 'bounded' | 'bounded-additive' | 'signals';
  learner: string;
  /** A sample is one value for every bidder, except with signals, where it is one bid. */
  unit: 'auctions' | 'bids';
  /** No method can promise the loss with fewer. Null where no bound is known. */
  necessary: number | null;
  sufficient: number;
}

/**
 * Table 1 of "The Sample Complexity of Auctions with Side Information", with the logarithms of its theorems.
 * The paper gives no constants and each is taken as 1, so these are orders of magnitude for the worst case.
 */
export function sampleSizes({
  epsilon,
  bidders,
  failure,
  highestValue,
  signalTail,
}: SampleSizeQuestion): SampleSize[] {
  const log = (value: number): number => Math.max(1, Math.log(value));
  const [n, h, inverse, sure] = [bidders, highestValue, 1 / epsilon, log(1 / failure)];
  const row = (
    setting: SampleSize['setting'],
    learner: string,
    necessary: number | null,
    sufficient: number,
  ): SampleSize => ({
    setting,
    learner,
    unit: setting === 'signals' ? 'bids' : 'auctions',
    necessary: necessary === null ? null : Math.ceil(necessary),
    sufficient: Math.ceil(sufficient),
  });
  const grid = n * inverse * log(inverse) * log(n * inverse);
  return [
    n === 1
      ? row('regular', 'guarded-reserve', inverse ** 3, inverse ** 3 * log(inverse))
      : row('regular', 'regular', Math.max(n * inverse, inverse ** 3), inverse ** 3 * (grid + sure)),
    row(
      'mhr',
      'mhr',
      Math.max(n * inverse ** 0.5, inverse ** 1.5),
      inverse ** 2 * log(inverse) * (grid + log(inverse / failure)),
    ),
    row(
      'bounded',
      'multiplicative-grid',
      h * inverse ** 2,
      h * inverse ** 2 * (n * inverse * log(h) * log(n * inverse * log(h)) + sure),
    ),
    row(
      'bounded-additive',
      'additive-grid',
      (h * inverse) ** 2,
      (h * inverse) ** 2 * (n * h * inverse * log(n * h * inverse) + sure),
    ),
    n === 1
      ? row(
          'signals',
          'guarded-reserve',
          inverse ** 4,
          (inverse ** 3 / signalTail) * log(inverse / signalTail),
        )
      : row('signals', 'signal-myerson', null, ((n * n * inverse ** 4) / signalTail) * log(n * inverse) ** 2),
  ];
}
