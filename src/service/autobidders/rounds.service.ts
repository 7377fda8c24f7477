import { Injectable } from '@nestjs/common';
import { fromMicros, toMicros } from '../../core/base/money.js';
import { asRefusal, Problem } from '../../core/base/problem.js';
import {
  checkOutcome,
  ladderMicros,
  openRound,
  releaseRound,
  settleRound,
} from '../../core/bidding/autobidder/account.js';
import { roundValuesMicros } from '../../core/bidding/autobidder/settings.js';
import { idReused, sameContent } from '../../core/contracts/retries.js';
import { forOneSlice, Lanes } from '../../platform/runtime/lanes.js';
import { type Autobidder, AutobidderStore, noSuchAutobidder, type Round } from './autobidder-store.js';
import type { BidAnswer, BidRequest, OutcomeAnswer, OutcomeRequest } from './autobidders.dto.js';
import { Solver } from './solver.js';

/** One call about a round. It throws before it changes anything. */
interface Step {
  name: string;
  round: string;
  apply(autobidder: Autobidder): unknown;
}

function knownRound({ rounds, name }: Autobidder, id: string): Round {
  const round = rounds.get(id);
  if (!round) throw new Problem('not-found', `${name} has not bid in round ${id}`);
  return round;
}

function refuseIf(state: Round['state'], round: Round): void {
  if (round.state === state) throw new Problem('wrong-state', `round ${round.round} is already ${state}`);
}

/** Bids and outcomes of auctions that run elsewhere. */
@Injectable()
export class RoundsService {
  private readonly lanes = new Lanes((steps: Step[]) => this.commitSome(steps));

  constructor(
    private readonly store: AutobidderStore,
    private readonly solver: Solver,
  ) {}

  bid(name: string, { round: id, values, floor }: BidRequest): Promise<BidAnswer> {
    const terms = floor ? { floorMicros: toMicros(floor), priceStepMicros: 1 } : undefined;
    return this.submit(name, id, async (autobidder) => {
      const { plan, account, rounds } = autobidder;
      const valuesMicros = roundValuesMicros(plan, values);
      if (!rounds.has(id)) {
        const bid = await this.solver.bid(autobidder, valuesMicros, terms);
        openRound(plan, account, bid);
        rounds.set(id, { round: id, state: 'open', bid });
      }
      const round = rounds.get(id)!;
      if (
        !sameContent(round.bid.valuesMicros, valuesMicros) ||
        round.bid.terms?.floorMicros !== terms?.floorMicros
      )
        throw idReused('a round', id);
      refuseIf('withdrawn', round);
      return { ladder: ladderMicros(plan, round.bid).map(fromMicros) };
    });
  }

  settle(name: string, { round: id, unitsWon, pricesToBeat }: OutcomeRequest): Promise<OutcomeAnswer> {
    const reported = { unitsWon, pricesToBeatMicros: pricesToBeat?.map(toMicros) };
    return this.submit(name, id, (autobidder) => {
      const [{ plan, account }, round] = [autobidder, knownRound(autobidder, id)];
      refuseIf('withdrawn', round);
      if (round.outcome) {
        if (!sameContent(round.outcome.reported, reported)) throw idReused('an outcome', id);
        return round.outcome.answer;
      }
      checkOutcome(plan, round.bid, reported);
      const payment = fromMicros(settleRound(plan, account, round.bid, reported));
      round.state = 'settled';
      round.outcome = { reported, answer: { spent: fromMicros(Number(account.spentMicros)), payment } };
      return round.outcome.answer;
    });
  }

  /** Frees the money held for a bid that was never placed. */
  withdraw(name: string, id: string): Promise<void> {
    return this.submit(name, id, (autobidder) => {
      const round = knownRound(autobidder, id);
      refuseIf('settled', round);
      if (round.state === 'open') releaseRound(autobidder.plan, autobidder.account, round.bid);
      round.state = 'withdrawn';
    });
  }

  private async submit<Answer>(
    name: string,
    round: string,
    apply: (autobidder: Autobidder) => Answer | Promise<Answer>,
  ): Promise<Answer> {
    const [result] = await this.lanes.submit(name, [{ name, round, apply }]);
    if (result instanceof Problem) throw result;
    return result as Answer;
  }

  private commitSome(steps: Step[]): Promise<unknown[]> {
    const { name } = steps[0];
    return this.store.change(
      [name],
      steps.map(({ round }) => round),
      async (found) => {
        const autobidder = found.get(name);
        if (!autobidder) return { result: steps.map(() => noSuchAutobidder(name)), changed: [] };
        const apply = async (step: Step): Promise<unknown> => step.apply(autobidder);
        const result = await forOneSlice(steps, (step) => apply(step).catch(asRefusal));
        return { result, changed: result.every((answer) => answer instanceof Problem) ? [] : [autobidder] };
      },
    );
  }
}
