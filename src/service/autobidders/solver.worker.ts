import {
  type Account,
  accountAfterWatching,
  type Bid,
  chooseBid,
} from '../../core/bidding/autobidder/account.js';
import type { Terms } from '../../core/bidding/autobidder/grid.js';
import {
  type LadderRequest,
  type NextLadder,
  nextLadder,
} from '../../core/bidding/autobidder/next-ladder.js';
import type { Plan } from '../../core/bidding/autobidder/settings.js';
import { statusOf } from '../../core/bidding/autobidder/status.js';

type Task = { plan: Plan; account: Account };
type Past = { pricesToBeatMicros: number[][] };

export function bid({
  plan,
  account,
  valuesMicros,
  terms,
}: Task & { valuesMicros: number[]; terms?: Terms }): Bid {
  return chooseBid(plan, account, valuesMicros, terms);
}

export function watch({ plan, pricesToBeatMicros }: Past & { plan: Plan }): Account {
  return accountAfterWatching(plan, pricesToBeatMicros);
}

export function ladder({ request, pricesToBeatMicros }: Past & { request: LadderRequest }): NextLadder {
  return nextLadder(request, pricesToBeatMicros);
}

export function status({ plan, account }: Task): ReturnType<typeof statusOf> {
  return statusOf(plan, account);
}
