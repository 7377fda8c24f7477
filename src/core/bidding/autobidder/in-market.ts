import { fromMicros } from '../../base/money.js';
import { allocate, pricesToBeatMicros } from '../../formats/multi-unit/clear.js';
import { withLadders } from '../../formats/multi-unit/ladders.js';
import type { MultiUnitRequest, MultiUnitSettings } from '../../formats/multi-unit/request.js';
import { type Account, type Bid, ladderMicros, openRound, settleRound } from './account.js';
import type { Plan } from './settings.js';

/** An autobidder's bid in one of our own auctions. */
export interface Participant {
  /** The place of its bid in the request. */
  at: number;
  plan: Plan;
  account: Account;
  bid: Bid;
}

export function withParticipants(request: MultiUnitRequest, participants: Participant[]): MultiUnitRequest {
  const ladders = participants.map(({ at, plan, bid }) => [at, ladderMicros(plan, bid).map(fromMicros)]);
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
    const prices =
      plan.feedback === 'full' ? pricesToBeatMicros(request, settings, at, plan.unitCount) : undefined;
    openRound(plan, account, bid);
    settleRound(plan, account, bid, {
      unitsWon: units[at],
      paymentMicros: paymentsMicros[at],
      pricesToBeatMicros: prices,
    });
  }
}
