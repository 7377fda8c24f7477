import type { Verdict } from '../../format.js';
import { fromMicros } from '../../money.js';
import { type Random, seededRandom, shuffled } from '../../random.js';
import { joinGains, judge, rollingFolds } from '../../refit/gate.js';
import { type Samples, sliceAuctions } from '../../samples/table.js';
import { estimateMean, type Estimate, mean } from '../../statistics.js';
import type { ModelParameters } from '../model.js';
import { auctionsOf } from '../replay.js';
import type { Auction, Bid, Settings } from '../request.js';
import { gather } from './bids.js';
import { type CandidateName, candidatesFor, CANDIDATES, STANDING_CANDIDATES } from './candidates.js';
import { fairAuctions, firstOfNewest, gainsOf, newestAuctions, underFloorsInForce } from './evidence.js';

const HELD_OUT_SHARE = 0.7;
const HELD_OUT_BIDS_MAX = 45_000;
const TRIAL_BIDS_MAX = 30_000;
/** The last fold is short, so that its model is nearly as fresh as any in service. */
const FOLD_STARTS = [0, 0.28, 0.56, 0.8];
/** From this many held-out auctions of independent bids, theory carries the burden of proof. */
const TRUSTED_AUCTIONS_MIN = 150;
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

  constructor(
    samples: Samples,
    private readonly settings: Settings,
    hasStandingBids: boolean,
  ) {
    const names = hasStandingBids ? STANDING_CANDIDATES : CANDIDATES;
    const first = Math.max(
      Math.ceil(samples.auctionCount * (1 - HELD_OUT_SHARE)),
      firstOfNewest(samples, HELD_OUT_BIDS_MAX),
    );
    this.heldOut = sliceAuctions(samples, first);
    this.trials = rollingFolds(first, samples.auctionCount, FOLD_STARTS).map(({ from, to }) => {
      const candidate = candidatesFor(newestAuctions(samples, TRIAL_BIDS_MAX, from), settings, {
        hasStandingBids,
      });
      const heldOut = sliceAuctions(samples, from, to);
      return {
        heldOut,
        auctions: [...auctionsOf(heldOut)],
        models: new Map(names.map((name) => [name, candidate(name)])),
      };
    });
    this.fair = fairAuctions(this.heldOut);
    this.gains = new Map(names.map((name) => [name, this.fairGains(name, ({ auctions }) => auctions)]));
  }

  /** In the market's currency. */
  meanGains(): Record<string, number> {
    return Object.fromEntries(
      [...this.gains].map(([name, gains]) => [name, fromMicros(Math.round(mean(gains)))]),
    );
  }

  /** On every held-out auction, with each bid held to its floor in force. */
  gainsUnderFloors(name: CandidateName): Float64Array {
    return this.replay(name, ({ heldOut }) => auctionsOf(underFloorsInForce(heldOut)));
  }

  choose(areBidsIndependent: boolean): Choice {
    const trusted = areBidsIndependent && this.heldOut.auctionCount >= TRUSTED_AUCTIONS_MIN;
    const standardErrors = this.fair.length < 50 ? 2 : 1;
    const surely = (name: CandidateName, other: CandidateName, errors: number): number => {
      const lead = this.lead(name, other);
      return lead.mean - errors * lead.standardError;
    };
    const [best] = [...this.gains.keys()].sort(
      (one, other) =>
        surely(other, 'second price', standardErrors) - surely(one, 'second price', standardErrors),
    );
    if (areBidsIndependent && surely(best, 'optimal auction', trusted ? 2.5 : 1) <= 0) {
      const verdict = this.judge('optimal auction', trusted ? 0 : standardErrors);
      const second = verdict.passed || !trusted ? verdict : this.judgeRedealt(verdict);
      if (second.passed) return { name: 'optimal auction', verdict: second };
    }
    const verdict = this.judge(best, standardErrors);
    if (verdict.passed) return { name: best, verdict };
    const reason = 'no reserve or ranking clearly beat second price on held-out auctions';
    return { name: 'second price', verdict: { ...this.judge('second price', 0), reason } };
  }

  private lead(name: CandidateName, other: CandidateName): Estimate {
    const others = this.gains.get(other)!;
    return estimateMean(this.gains.get(name)!.map((gain, auction) => gain - others[auction]));
  }

  private judge(name: CandidateName, standardErrors: number): Verdict {
    return judge(this.gains.get(name)!, this.gains.get('second price')!, standardErrors);
  }

  /** Who happened to meet whom is noise when bids are independent, so a near miss is tried with other rivals. */
  private judgeRedealt(real: Verdict): Verdict {
    if (real.candidateGain < real.incumbentGain - 2 * real.standardError) return real;
    const random = seededRandom(this.heldOut.rowCount);
    const deals = Math.ceil(DEALT_BIDS / this.heldOut.rowCount);
    let [candidateGain, incumbentGain] = [0, 0];
    for (let deal = 0; deal < deals; deal++) {
      const dealt = new Map(this.trials.map((trial) => [trial, redeal(trial.auctions, random)]));
      candidateGain += mean(this.fairGains('optimal auction', (trial) => dealt.get(trial)!)) / deals;
      incumbentGain += mean(this.fairGains('second price', (trial) => dealt.get(trial)!)) / deals;
    }
    // Dealing would mix bids that a floor let through into the auctions that had none.
    if (candidateGain <= incumbentGain || this.fair.length < this.heldOut.auctionCount) return real;
    return {
      ...real,
      passed: true,
      reason: 'it beat what is in service on held-out auctions, averaged over who might have met whom',
      candidateGain: fromMicros(candidateGain),
      incumbentGain: fromMicros(incumbentGain),
    };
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
