import { fromMicros } from '../../../base/money.js';
import { type Random, seededRandom, shuffled } from '../../../base/random.js';
import { mean, quantile } from '../../../base/statistics.js';
import type { Verdict } from '../../../contracts/learner.js';
import { byReshuffledGain, bySelection, joinGains, leads, rollingFolds } from '../../../learning/gate.js';
import { type Samples, sliceAuctions } from '../../../samples/table.js';
import { type ModelParameters, reserveRanking } from '../model/model.js';
import { auctionsOf } from '../model/replay.js';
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
  STANDING_CANDIDATES,
} from './candidates.js';
import { fairAuctions, firstOfNewest, gainsOf, newestAuctions, underFloorsInForce } from './evidence.js';

const HELD_OUT_SHARE = 0.7;
const HELD_OUT_BIDS_MAX = 45_000;
const TRIAL_BIDS_MAX = 12_000;
/** The last fold is short, so that its model is nearly as fresh as any in service. */
const FOLD_STARTS = [0, 0.28, 0.56, 0.8];
/** From this many held-out auctions of independent bids, theory carries the burden of proof. */
const TRUSTED_AUCTIONS_MIN = 150;
/** By how many standard errors another candidate must then lead. */
const REFUTED = 1.5;
/** On fewer held-out auctions than this the rare lost sale may not have shown yet, so the lead must be wider. */
const SURE_AUCTIONS = 80;
const DEALT_BIDS = 30_000;
const DEALING_GROUPS = 8;

interface Trial {
  heldOut: Samples;
  auctions: Auction[];
  models: Map<CandidateName, ModelParameters>;
}

export interface Choice {
  name: CandidateName;
  /** Against plain second price. */
  verdict: Verdict;
}

/** Every candidate, fitted to earlier auctions and replayed on later ones, over rolling folds. */
export class Trials {
  /** The newest auctions, each cleared by models that came before it. */
  readonly heldOut: Samples;
  private readonly trials: Trial[];
  private readonly fair: Uint32Array;
  /** On the fair auctions. */
  private readonly gains: Map<CandidateName, Float64Array>;
  /** The same, evened out and with the chance of a slump counted in. Candidates are chosen on these. */
  private readonly prospects: Map<CandidateName, Float64Array>;

  constructor(
    samples: Samples,
    private readonly settings: Settings,
    options: CandidateOptions,
  ) {
    const { hasStandingBids, slumpChance } = options;
    const names = hasStandingBids ? STANDING_CANDIDATES : CANDIDATES;
    const first = Math.max(
      Math.ceil(samples.auctionCount * (1 - HELD_OUT_SHARE)),
      firstOfNewest(samples, HELD_OUT_BIDS_MAX),
    );
    this.heldOut = sliceAuctions(samples, first);
    this.trials = rollingFolds(first, samples.auctionCount, FOLD_STARTS).map(({ from, to }) => {
      const candidate = candidatesFor(newestAuctions(samples, TRIAL_BIDS_MAX, from), settings, options);
      const heldOut = sliceAuctions(samples, from, to);
      return {
        heldOut,
        auctions: [...auctionsOf(underFloorsInForce(heldOut))],
        models: new Map(names.map((name) => [name, candidate(name)])),
      };
    });
    this.fair = fairAuctions(this.heldOut);
    // Without a model nobody would have been told a floor, so second price gets no credit for one.
    const seenBy = (name: CandidateName, { heldOut, auctions }: Trial): Auction[] =>
      name === 'second price' && heldOut.numbers.has(BID_COLUMN.floorInForce)
        ? [...auctionsOf(heldOut)]
        : auctions;
    this.gains = new Map(names.map((name) => [name, this.fairGains(name, (trial) => seenBy(name, trial))]));
    const weights = this.evenWeights();
    this.prospects = new Map();
    for (const [name, gains] of this.gains) {
      const slumped =
        slumpChance > 0 ? this.fairGains(name, (trial) => seenBy(name, trial).map(inSlump)) : gains;
      const prospects = gains.map(
        (gain, at) => weights[at] * (gain + slumpChance * (slumped[at] / SLUMP - gain)),
      );
      this.prospects.set(name, prospects);
    }
  }

  /** In the market's currency. */
  meanGains(): Record<string, number> {
    return Object.fromEntries(
      [...this.gains].map(([name, gains]) => [name, fromMicros(Math.round(mean(gains)))]),
    );
  }

  /** On every held-out auction, with each bid held to its floor in force. */
  gainsUnderFloors(name: CandidateName): Float64Array {
    return this.replay(name, ({ auctions }) => auctions);
  }

  choose(areBidsIndependent: boolean): Choice {
    const standardErrors = Math.max(1, SURE_AUCTIONS / this.fair.length);
    const proven = [...this.gains.keys()].filter(
      (name) => this.judge(name).passed && this.leads(name, 'second price', standardErrors),
    );
    // From the plainest up, each must clearly beat the last.
    const best = proven.reduceRight(
      (last, name) => (this.leads(name, last, 1) ? name : last),
      'second price',
    );
    const isTrusted = areBidsIndependent && this.heldOut.auctionCount >= TRUSTED_AUCTIONS_MIN;
    const isFavoured = isTrusted || (areBidsIndependent && proven.includes('optimal auction'));
    if (isFavoured && !this.leads(best, 'optimal auction', isTrusted ? REFUTED : 1)) {
      const real = this.judge('optimal auction');
      const verdict = real.passed ? real : this.judgeRedealt(real);
      if (verdict.passed) return { name: 'optimal auction', verdict };
    }
    return { name: best, verdict: this.judge(best) };
  }

  /**
   * Scales down the auctions whose signals promise more than most, so that a few large lots do not decide alone.
   * It never looks at their bids, which would favour low floors.
   */
  private evenWeights(): Float64Array {
    const levels = joinGains(
      this.trials.map(({ auctions, models }) => {
        const reserves = reserveRanking(models.get('optimal auction')!.reserves);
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

  private leads(name: CandidateName, other: CandidateName, standardErrors: number): boolean {
    return leads(this.prospects.get(name)!, this.prospects.get(other)!, standardErrors);
  }

  private judge(name: CandidateName): Verdict {
    return bySelection(this.gains.get(name)!, this.gains.get('second price')!);
  }

  /** Who happened to meet whom is noise when bids are independent, so a near miss is tried with other rivals. */
  private judgeRedealt(real: Verdict): Verdict {
    // Dealing would mix bids that a floor let through into the auctions that had none.
    if (this.fair.length < this.heldOut.auctionCount) return real;
    const random = seededRandom(this.heldOut.rowCount);
    const deals = Math.ceil(DEALT_BIDS / this.heldOut.rowCount);
    let [candidateGain, incumbentGain] = [0, 0];
    for (let deal = 0; deal < deals; deal++) {
      const dealt = new Map(this.trials.map((trial) => [trial, redeal(trial.auctions, random)]));
      candidateGain += mean(this.fairGains('optimal auction', (trial) => dealt.get(trial)!)) / deals;
      incumbentGain += mean(this.fairGains('second price', (trial) => dealt.get(trial)!)) / deals;
    }
    return byReshuffledGain(real, candidateGain, incumbentGain);
  }

  private replay(name: CandidateName, auctionsIn: (trial: Trial) => Iterable<Auction>): Float64Array {
    return joinGains(
      this.trials.map((trial) => gainsOf(auctionsIn(trial), trial.models.get(name)!, this.settings)),
    );
  }

  private fairGains(name: CandidateName, auctionsIn: (trial: Trial) => Iterable<Auction>): Float64Array {
    const gains = this.replay(name, auctionsIn);
    return gather(this.fair, (auction) => gains[auction]);
  }
}

/** The same auctions, with bids of like signal swapped among them. */
function redeal(auctions: Auction[], random: Random): Auction[] {
  const dealt = auctions.map((auction) => ({
    ...auction,
    bids: auction.bids.map((bid): Bid => ({ ...bid })),
  }));
  const seats = dealt.flatMap(({ bids }) => bids);
  seats.sort(({ signal: one = -Number.MAX_VALUE }, { signal: other = -Number.MAX_VALUE }) =>
    Math.sign(one - other),
  );
  const size = Math.ceil(seats.length / DEALING_GROUPS);
  for (let from = 0; from < seats.length; from += size) {
    const group = seats.slice(from, from + size);
    const offers = shuffled(
      group.map(({ price, signal, quality }) => ({ price, signal, quality })),
      random,
    );
    group.forEach((seat, at) => Object.assign(seat, offers[at]));
  }
  return dealt;
}
