import { Injectable } from '@nestjs/common';
import type { Win } from '../../core/billing/billing.js';
import { affordable, book } from '../../core/campaigns/budget.js';
import { Database } from '../../platform/database/database.js';
import type { Queries } from '../../platform/database/sql.js';
import type { Market } from '../markets/market.js';
import {
  type AccountKey,
  bidderAccount,
  campaignAccount,
  lockBudgets,
  saveBudgets,
  type StoredBudget,
} from './budget-rows.js';
import { CampaignCache } from './campaign-cache.js';

/** A campaign's win, which money is due for or may be given back for. */
export interface Payer {
  market: Market;
  win: Win;
}

/** What was charged or given back, and whether a prepaid balance took part. */
export interface Payment {
  nanos: bigint;
  isPrepaid: boolean;
}

function keysOf({ market, win }: Payer): AccountKey[] {
  return [campaignAccount(win.campaign!), bidderAccount(win.bidder)].map((account) => ({
    marketId: market.id,
    account,
  }));
}

const textOf = ({ marketId, account }: AccountKey): string => `${marketId} ${account}`;

/** Budgets that one transaction has locked. */
export class LockedBudgets {
  private readonly stored: Map<string, StoredBudget>;
  /** Copies, with what has been booked on them. */
  readonly changed = new Map<string, StoredBudget>();

  constructor(
    budgets: StoredBudget[],
    /** Today, by market id. */
    private readonly days: Map<number, number>,
  ) {
    this.stored = new Map(budgets.map((budget) => [textOf(budget), budget]));
  }

  /** Charges as much of the amount as it may. A negative one is given back, and to a balance only if that had paid. */
  charge(payer: Payer, dueNanos: bigint, wonAtMs: number, wasPrepaid: boolean): Payment {
    const { id, calendar } = payer.market;
    const isPrepaid = dueNanos < 0n ? wasPrepaid : this.hasBalance(payer);
    const budgets = this.budgetsOf(payer, isPrepaid);
    return { nanos: book(dueNanos, budgets, this.days.get(id)!, calendar.dayNumberOf(wonAtMs)), isPrepaid };
  }

  /** Charges all of the amounts in full, or else none of them. It marks the wins that a balance pays for. */
  chargeWhole(dues: (Payer & { dueNanos: bigint })[]): boolean {
    const booked: (() => void)[] = [];
    for (const due of dues) {
      due.win.isPrepaid = this.hasBalance(due);
      const [budgets, day] = [this.budgetsOf(due, due.win.isPrepaid), this.days.get(due.market.id)!];
      if (affordable(due.dueNanos, budgets, day) < due.dueNanos) {
        for (const undo of booked) undo();
        return false;
      }
      book(due.dueNanos, budgets, day, day);
      booked.push(() => book(-due.dueNanos, budgets, day, day));
    }
    return true;
  }

  /** For work that stores nothing after all. */
  discard(): void {
    this.changed.clear();
  }

  private hasBalance(payer: Payer): boolean {
    const [, balance] = keysOf(payer);
    return this.stored.has(textOf(balance));
  }

  private budgetsOf(payer: Payer, withBalance: boolean): StoredBudget[] {
    const [campaign, balance] = keysOf(payer);
    return (withBalance ? [campaign, balance] : [campaign]).flatMap((key) => {
      const text = textOf(key);
      const stored = this.stored.get(text);
      if (stored && !this.changed.has(text)) this.changed.set(text, { ...stored });
      return this.changed.get(text) ?? [];
    });
  }
}

/** The one way that campaigns are charged. Locks in the database keep their budgets, whatever any replica believes. */
@Injectable()
export class Budgets {
  constructor(
    private readonly database: Database,
    private readonly cache: CampaignCache,
  ) {}

  /** Commits what `work` books together with the charges that it stores. It runs again if a day ends meanwhile. */
  async spend<Result>(
    payers: readonly Payer[],
    work: (transaction: Queries, budgets: LockedBudgets) => Promise<Result>,
  ): Promise<Result> {
    const markets = new Map(payers.map(({ market }) => [market.id, market]));
    for (;;) {
      let result!: Result;
      let saved: StoredBudget[] = [];
      const isCommitted = await this.database.attempt(async (transaction) => {
        const days = await daysOf(transaction, markets);
        const stored = await lockBudgets(transaction, payers.flatMap(keysOf));
        this.cache.takeBudgets(stored);
        const budgets = new LockedBudgets(stored, days);
        result = await work(transaction, budgets);
        saved = [...budgets.changed.values()];
        if (saved.length === 0) return true;
        await saveBudgets(transaction, saved);
        // The database dated the charges between the two readings, so they count on the day that the books show.
        return [...(await daysOf(transaction, markets))].every(([id, day]) => days.get(id) === day);
      });
      if (!isCommitted) continue;
      this.cache.takeBudgets(saved);
      return result;
    }
  }
}

async function daysOf(transaction: Queries, markets: Map<number, Market>): Promise<Map<number, number>> {
  const rows = await transaction.query<{ id: number; now: Date }>(
    `SELECT id, coalesce(clock, date_trunc('milliseconds', clock_timestamp())) AS now FROM markets WHERE id = ANY ($1)`,
    [[...markets.keys()]],
  );
  return new Map(rows.map(({ id, now }) => [id, markets.get(id)!.calendar.dayNumberOf(now.getTime())]));
}
