import { DateTime } from 'luxon';
import { sumOf, toNanos } from './warehouse.js';

export interface Limits {
  timeZone: string;
  /** As they are read back, with `spent`. */
  campaigns: { name: string; budget?: number; dailyBudget?: number; spent: string }[];
  balances: { bidder: string; toppedUp: string; balance: string }[];
}

/** Holds a market's charges to its budgets and balances, which must have stood from the start. */
export function* overspending(charges: any[], { timeZone, campaigns, balances }: Limits) {
  const totalOf = (some: any[]) => sumOf(some.map(({ amount }) => amount));
  const isOver = (some: any[], limit: number | string | undefined) =>
    limit !== undefined && toNanos(totalOf(some)) > toNanos(String(limit));
  const dayOf = ({ at }) => DateTime.fromISO(at, { zone: timeZone }).toISODate();
  for (const { name, budget, dailyBudget, spent } of campaigns) {
    const own = charges.filter(({ campaign }) => campaign === name);
    if (totalOf(own) !== spent) yield `${name} shows ${spent} spent, and the books have ${totalOf(own)}`;
    if (isOver(own, budget)) yield `${name} is over its budget`;
    for (const day of new Set(own.map(dayOf)))
      if (
        isOver(
          own.filter((charge) => dayOf(charge) === day),
          dailyBudget,
        )
      )
        yield `${name} is over its budget on ${day}`;
  }
  for (const { bidder, toppedUp, balance } of balances) {
    const own = charges.filter((charge) => charge.bidder === bidder && charge.campaign);
    if (isOver(own, toppedUp)) yield `${bidder} is overdrawn`;
    if (sumOf([totalOf(own), balance]) !== toppedUp)
      yield `${bidder} has ${balance} left, after ${totalOf(own)} of ${toppedUp}`;
  }
}
