import { type Account, type Bid, chooseBid } from '../../core/bidding/autobidder/account.js';
import type { Plan } from '../../core/bidding/autobidder/settings.js';
import { statusOf } from '../../core/bidding/autobidder/status.js';

export function bid({
  plan,
  account,
  valuesMicros,
}: {
  plan: Plan;
  account: Account;
  valuesMicros: number[];
}): Bid {
  return chooseBid(plan, account, valuesMicros);
}

export function status({ plan, account }: { plan: Plan; account: Account }): ReturnType<typeof statusOf> {
  return statusOf(plan, account);
}
