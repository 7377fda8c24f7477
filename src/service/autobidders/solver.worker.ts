import { type Account, type Bid, chooseBid } from '../../core/bidding/autobidder/account.js';
import type { Plan } from '../../core/bidding/autobidder/settings.js';
import { statusOf } from '../../core/bidding/autobidder/status.js';

type Task = { plan: Plan; account: Account };

export function bid({ plan, account, valuesMicros }: Task & { valuesMicros: number[] }): Bid {
  return chooseBid(plan, account, valuesMicros);
}

export function status({ plan, account }: Task): ReturnType<typeof statusOf> {
  return statusOf(plan, account);
}
