// Rolling-origin cross-validation of the candidates, and a choice among them by the one-standard-error rule.
import { fromMicros } from '../../../base/money.js';
import { type Random, seededRandom, shuffled } from '../../../base/random.js';
import { mean, quantile } from '../../../base/statistics.js';
import type { Verdict } from '../../../contracts/learner.js';
import { byReshuffledGain, bySelection, joinGains, leads, rollingFolds } from '../../../learning/gate.js';
import { type Samples, sliceAuctions } from '../../../samples/table.js';
import { type ModelParameters, reserveRanking } from '../model/model.js';
import { auctionsOf, type Replayed } from '../model/replay.js';
import { BID_COLUMN } from '../terms/columns.js';
import type { Auction, Bid, Settings } from '../terms/request.js';
import { gather } from './bids.js';
import {
  type CandidateName,
  type CandidateOptions,
  CANDIDATES,
  candidatesFor,
  inSlump,
  SLUMP,
  PACED_CANDIDATES,
  STANDING_CANDIDATES,
} from './candidates.js';
import {
  fairAuctions,
  firstOfNewest,
  gainsOf,
  newestAuctions,
  replayOf,
  underFloorsInForce,
} from './evidence.js';

/** Gains are small beside the noise in revenue, so most auctions are held out. The first fold learns from the rest. */
export const HELD_OUT_SHARE = 0.7;
/** These two bound the time of a refit. The final model is still fitted to all the bids. */
const HELD_OUT_BIDS_MAX = 45_000;
const TRAINING_BIDS_MAX = 12_000;
/** The last fold is short, so that its model is nearly as fresh as any in service. */
const FOLD_STARTS = [0, 0.28, 0.56, 0.8];
/** From this many held-out auctions of independent bids, Myerson's auction is chosen unless another refutes it. */
const TRUSTED_AUCTIONS_MIN = 150;
/** The lead that refutes it. It is wider than the usual one, since any of several candidates might lead by luck. */
const REFUTING_STANDARD_ERRORS = 1.5;
/** On fewer held-out auctions than this the rare lost sale may not have shown yet, so the lead must be wider. */
const USUAL_MARGIN_AUCTIONS_MIN = 80;
/** A floor that adds less than this share to second price is not worth the sales that it puts at risk. */
const WORTHWHILE_GAIN_SHARE = 0.001;
/** Auctions are reshuffled until this many bids have been replayed. More would steady the mean, and take longer. */
const RESHUFFLED_BIDS = 30_000;
/** Bids swap within this many ranges of the signal. More would keep each auction truer, and mix it less. */
const RESHUFFLE_GROUPS = 8;

type ByCandidate<Value> = (name: CandidateName) => Value;

function memoised<Value>(compute: ByCandidate<Value>): ByCandidate<Value> {
  const known: Partial<Record<CandidateName, Value>> = {};
  return (name) => (known[name] ??= compute(name));
}

interface FittedFold {
  heldOut: Samples;
  auctions: Auction[];
  modelOf: ByCandidate<ModelParameters>;
}

export interface Choice {
  name: CandidateName;
  /** Against plain second price. */
  verdict: Verdict;
}

/** Every candidate, fitted to earlier auctions and replayed on later ones, over rolling folds. */
export class CrossValidation {
  /** The newest auctions, each cleared by models that came before it. */
  readonly heldOut: Samples;
  private readonly names: readonly CandidateName[];
  private readonly folds: FittedFold[];
  private readonly fair: Uint32Array;
  /** On the fair auctions. */
  private readonly gains: ByCandidate<Float64Array>;
  /** Held-out gains, with large auctions down-weighted, mixed with a replay at half prices. The choice uses these. */
  private readonly scores: ByCandidate<Float64Array>;

  constructor(
    samples: Samples,
    private readonly settings: Settings,
    options: CandidateOptions,
    judgingCount = samples.auctionCount,
  ) {
    const { hasStandingBids, slumpChance } = options;
    const isPaced = samples.numbers.get(BID_COLUMN.pacing)?.some((pacing) => pacing > 0);
    this.names = !hasStandingBids ? CANDIDATES : isPaced ? PACED_CANDIDATES : STANDING_CANDIDATES;
    const first = Math.max(
      samples.auctionCount - judgingCount + Math.ceil(judgingCount * (1 - HELD_OUT_SHARE)),
      firstOfNewest(samples, HELD_OUT_BIDS_MAX),
    );
    this.heldOut = sliceAuctions(samples, first);
    this.folds = rollingFolds(first, samples.auctionCount, FOLD_STARTS).map(({ from, to }) => {
      const candidate = candidatesFor(newestAuctions(samples, TRAINING_BIDS_MAX, from), settings, options);
      const heldOut = sliceAuctions(samples, from, to);
      return {
        heldOut,
        auctions: [...auctionsOf(underFloorsInForce(heldOut))],
        modelOf: memoised(candidate),
      };
    });
    this.fair = fairAuctions(this.heldOut);
    // Without a model nobody would have been told a floor, so second price gets no credit for one.
    const seenBy = (name: CandidateName, { heldOut, auctions }: FittedFold): Auction[] =>
      name === 'second price' && heldOut.numbers.has(BID_COLUMN.floorInForce)
        ? [...auctionsOf(heldOut)]
        : auctions;
    this.gains = memoised((name) => this.fairGains(name, (fold) => seenBy(name, fold)));
    const weights = this.auctionWeights();
    this.scores = memoised((name) => {
      const gains = this.gains(name);
      const slumped =
        slumpChance > 0 ? this.fairGains(name, (fold) => seenBy(name, fold).map(inSlump)) : gains;
      return gains.map((gain, at) => weights[at] * (gain + slumpChance * (slumped[at] / SLUMP - gain)));
    });
  }

  /** In the market's currency. */
  meanGains(): Record<string, number> {
    return Object.fromEntries(
      this.names.map((name) => [name, fromMicros(Math.round(mean(this.gains(name))))]),
    );
  }

  /** On every held-out auction, with each bid held to its floor in force. */
  replayUnderFloors(name: CandidateName): Replayed {
    const parts = this.folds.map(({ auctions, modelOf }) => replayOf(auctions, modelOf(name), this.settings));
    return {
      gains: joinGains(parts.map(({ gains }) => gains)),
      filled: joinGains(parts.map(({ filled }) => filled)),
    };
  }

  choose(areBidsIndependent: boolean): Choice {
    const standardErrors = Math.max(1, USUAL_MARGIN_AUCTIONS_MIN / this.fair.length);
    const proven = this.names.filter(
      (name) => this.isWorthwhile(name) && this.leads(name, 'second price', standardErrors),
    );
    // Starting from the plainest, a candidate takes over only if it leads by a standard error.
    const best = proven.reduceRight(
      (last, name) => (this.leads(name, last, 1) ? name : last),
      'second price',
    );
    const isTrusted = areBidsIndependent && this.heldOut.auctionCount >= TRUSTED_AUCTIONS_MIN;
    const isFavoured = isTrusted || (areBidsIndependent && proven.includes('optimal auction'));
    if (isFavoured && !this.leads(best, 'optimal auction', isTrusted ? REFUTING_STANDARD_ERRORS : 1)) {
      const real = this.judge('optimal auction');
      const verdict = real.passed ? real : this.judgeReshuffled(real);
      if (verdict.passed) return { name: 'optimal auction', verdict };
    }
    return { name: best, verdict: this.judge(best) };
  }

  /**
   * Scales down the auctions whose signals promise more than most, so that a few large lots do not decide alone.
   * It never looks at their bids, which would favour low floors.
   */
  private auctionWeights(): Float64Array {
    const levels = joinGains(
      this.folds.map(({ auctions, modelOf }) => {
        const reserves = reserveRanking(modelOf('optimal auction').reserves);
        return Float64Array.from(auctions, ({ bids }) =>
          bids.reduce(
            (most, { signal = NaN }) => Math.max(most, reserves.ruleFor(signal, '').reserveMicros),
            1,
          ),
        );
      }),
    );
    const usual = quantile(levels.toSorted(), 0.5);
    return gather(this.fair, (auction) => Math.min(1, (2 * usual) / levels[auction]));
  }

  private isWorthwhile(name: CandidateName): boolean {
    return mean(this.gains(name)) > (1 + WORTHWHILE_GAIN_SHARE) * mean(this.gains('second price'));
  }

  private leads(name: CandidateName, other: CandidateName, standardErrors: number): boolean {
    return leads(this.scores(name), this.scores(other), standardErrors);
  }

  private judge(name: CandidateName): Verdict {
    return bySelection(this.gains(name), this.gains('second price'));
  }

  /** Replays Myerson's auction and second price with bids of similar signal reshuffled across the held-out auctions. */
  private judgeReshuffled(real: Verdict): Verdict {
    // Reshuffling would mix bids that a floor let through into the auctions that had none.
    if (this.fair.length < this.heldOut.auctionCount) return real;
    const random = seededRandom(this.heldOut.rowCount);
    const rounds = Math.ceil(RESHUFFLED_BIDS / this.heldOut.rowCount);
    let [candidateGain, incumbentGain] = [0, 0];
    for (let round = 0; round < rounds; round++) {
      const folds = this.folds.map((fold) => ({ ...fold, auctions: reshuffle(fold.auctions, random) }));
      const gainOf = (name: CandidateName): number =>
        mean(this.replay(name, ({ auctions }) => auctions, folds));
      candidateGain += gainOf('optimal auction') / rounds;
      incumbentGain += gainOf('second price') / rounds;
    }
    return byReshuffledGain(real, candidateGain, incumbentGain);
  }

  private replay(
    name: CandidateName,
    auctionsIn: (fold: FittedFold) => Iterable<Auction>,
    folds = this.folds,
  ): Float64Array {
    return joinGains(folds.map((fold) => gainsOf(auctionsIn(fold), fold.modelOf(name), this.settings)));
  }

  private fairGains(name: CandidateName, auctionsIn: (fold: FittedFold) => Iterable<Auction>): Float64Array {
    const gains = this.replay(name, auctionsIn);
    return gather(this.fair, (auction) => gains[auction]);
  }
}

/** The same auctions, with bids of similar signal swapped among them. */
function reshuffle(auctions: Auction[], random: Random): Auction[] {
  const reshuffled = auctions.map((auction) => ({
    ...auction,
    bids: auction.bids.map((bid): Bid => ({ ...bid })),
  }));
  const bids = reshuffled.flatMap(({ bids }) => bids);
  bids.sort(({ signal: one = -Number.MAX_VALUE }, { signal: other = -Number.MAX_VALUE }) =>
    Math.sign(one - other),
  );
  const size = Math.ceil(bids.length / RESHUFFLE_GROUPS);
  for (let from = 0; from < bids.length; from += size) {
    const group = bids.slice(from, from + size);
    const offers = shuffled(
      group.map(({ price, signal, quality }) => ({ price, signal, quality })),
      random,
    );
    group.forEach((bid, at) => Object.assign(bid, offers[at]));
  }
  return reshuffled;
}
