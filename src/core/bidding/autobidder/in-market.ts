import { fromMicros } from '../../base/money.js';
import { downToStep, priceStepMicrosOf } from '../../base/price-step.js';
import { allocate, floorMicrosOf, pricesToBeatMicros } from '../../formats/multi-unit/clear.js';
import { withLadders } from '../../formats/multi-unit/ladders.js';
import type { MultiUnitRequest, MultiUnitSettings } from '../../formats/multi-unit/request.js';
import { type Account, type Bid, ladderMicros, openRound, settleRound } from './account.js';
import type { Terms } from './grid.js';
import type { Plan } from './settings.js';

/** An autobidder's bid in one of our own auctions. */
export interface Participant {
  /** The place of its bid in the request. */
  at: number;
  plan: Plan;
  account: Account;
  bid: Bid;
}

export function termsOf(request: MultiUnitRequest, settings: MultiUnitSettings): Terms {
  return { floorMicros: floorMicrosOf(request, settings), priceStepMicros: priceStepMicrosOf(settings) };
}

export function withParticipants(request: MultiUnitRequest, participants: Participant[]): MultiUnitRequest {
  const ladders = participants.map(({ at, plan, bid }) => [
    at,
    ladderMicros(plan, bid).map((price) => fromMicros(downToStep(price, bid.terms?.priceStepMicros ?? 1))),
  ]);
  return withLadders(request, Object.fromEntries(ladders));
}

/** Books each autobidder's result in an auction that `withParticipants` made. */
export function settleParticipants(
  request: MultiUnitRequest,
  settings: MultiUnitSettings,
  participants: Participant[],
): void {
  const { units, paymentsMicros } = allocate(request, settings);
  for (const { at, plan, account, bid } of participants) {
    openRound(plan, account, bid);
    settleRound(plan, account, bid, {
      unitsWon: units[at],
      paymentMicros: paymentsMicros[at],
      pricesToBeatMicros: pricesToBeatMicros(request, settings, at, plan.unitCount),
    });
  }
}
