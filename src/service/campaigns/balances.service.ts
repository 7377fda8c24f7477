import { Injectable } from '@nestjs/common';
import { NANOS_PER_MICRO, nanosToDecimalString, toMicros } from '../../core/base/money.js';
import { Problem } from '../../core/base/problem.js';
import { checkerFor, Closed, Id } from '../../core/base/schema.js';
import { idReused } from '../../core/contracts/retries.js';
import type { Caller } from '../../platform/auth/caller.js';
import { Database } from '../../platform/database/database.js';
import { pageOf } from '../../platform/http/pages.js';
import { scopeOf } from '../books/scope.js';
import type { Market } from '../markets/market.js';
import {
  type AccountKey,
  bidderAccount,
  findBudgets,
  openBudgets,
  readBudgets,
  saveBudgets,
  type StoredBudget,
} from './budget-rows.js';
import { CampaignCache } from './campaign-cache.js';
import {
  type Balance,
  type BalanceList,
  type BalanceView,
  type CampaignsQuery,
  type NewestFirstQuery,
  type TopUpRequest,
  type TopUpView,
} from './campaigns.dto.js';
import { checkTakesCampaigns } from './campaigns.service.js';

interface TopUpRow {
  id: string;
  number: number;
  at: Date;
  amount: string;
  balance: string;
}
const COLUMNS = 'id, number, at, amount_nanos AS amount, balance_nanos AS balance';

const checkBidder = checkerFor(Closed({ bidder: Id }));

function keyOf(market: Market, bidder: string): AccountKey {
  checkBidder({ bidder });
  return { marketId: market.id, account: bidderAccount(bidder) };
}

function viewOf({ id, at, amount, balance }: TopUpRow): TopUpView {
  return {
    id,
    at: at.toISOString(),
    amount: nanosToDecimalString(amount),
    balance: nanosToDecimalString(balance),
  };
}

const PREFIX = bidderAccount('');

function balanceOf({ account, limitNanos, spentNanos }: StoredBudget): Balance {
  return {
    bidder: account.slice(PREFIX.length),
    balance: nanosToDecimalString(limitNanos! - spentNanos),
    toppedUp: nanosToDecimalString(limitNanos!),
    spent: nanosToDecimalString(spentNanos),
  };
}

/** A bidder is prepaid from its first top-up: its campaigns then spend no more than its balance. */
@Injectable()
export class BalancesService {
  constructor(
    private readonly database: Database,
    private readonly cache: CampaignCache,
  ) {}

  async topUp(
    market: Market,
    bidder: string,
    { id, amount }: TopUpRequest,
    actor: string,
  ): Promise<TopUpView> {
    checkTakesCampaigns(market);
    const key = keyOf(market, bidder);
    const nanos = BigInt(toMicros(amount)) * NANOS_PER_MICRO;
    const row = await this.database.transaction(async (transaction) => {
      const [budget] = await openBudgets(transaction, [key]);
      const [first] = await transaction.query<TopUpRow>(
        `SELECT ${COLUMNS} FROM top_ups WHERE (market_id, bidder, id) = ($1, $2, $3)`,
        [market.id, bidder, id],
      );
      if (first && BigInt(first.amount) !== nanos) throw idReused('a top-up', id);
      if (first) return first;
      budget.limitNanos = (budget.limitNanos ?? 0n) + nanos;
      const balanceNanos = budget.limitNanos - budget.spentNanos;
      if (balanceNanos < 0n)
        throw new Problem(
          'wrong-state',
          `the balance of ${bidder} is only ${nanosToDecimalString(balanceNanos - nanos)}`,
        );
      await saveBudgets(transaction, [budget]);
      const [added] = await transaction.query<TopUpRow>(
        `INSERT INTO top_ups SELECT $1, $2, $3, coalesce(max(number), 0) + 1, market_time($1), $4, $5, $6
         FROM top_ups WHERE market_id = $1 AND bidder = $2 RETURNING ${COLUMNS}`,
        [market.id, bidder, id, actor, String(nanos), String(balanceNanos)],
      );
      return added;
    });
    await this.cache.refresh();
    return viewOf(row);
  }

  async read(market: Market, bidder: string, query: NewestFirstQuery, caller: Caller): Promise<BalanceView> {
    scopeOf(caller, { bidder });
    const [budget] = await findBudgets(this.database, [keyOf(market, bidder)]);
    if (!budget) throw new Problem('not-found', `${bidder} has no balance, since it has had no top-up`);
    const rows = await this.database.query<TopUpRow>(
      `SELECT ${COLUMNS} FROM top_ups WHERE market_id = $1 AND bidder = $2 AND ($3::int IS NULL OR number < $3)
       ORDER BY number DESC LIMIT $4`,
      [market.id, bidder, query.after ?? null, query.limit + 1],
    );
    const [page, next] = pageOf(rows, query.limit, ({ number }) => number);
    return { ...balanceOf(budget), topUps: page.map(viewOf), next };
  }

  async list(market: Market, query: CampaignsQuery, caller: Caller): Promise<BalanceList> {
    const { bidders } = scopeOf(caller, query);
    const budgets = await readBudgets(
      this.database,
      `WHERE market_id = $1 AND starts_with(account, '${PREFIX}') AND account > $2 AND limit_nanos IS NOT NULL
         AND (cardinality($3::text[]) = 0 OR account = ANY ($3))
         AND strpos(lower(substr(account, ${PREFIX.length + 1})), lower($4)) > 0 ORDER BY account LIMIT $5`,
      [
        market.id,
        bidderAccount(query.after ?? ''),
        bidders.map(bidderAccount),
        query.search ?? '',
        query.limit + 1,
      ],
    );
    const [balances, next] = pageOf(budgets.map(balanceOf), query.limit, ({ bidder }) => bidder);
    return { balances, next };
  }
}
