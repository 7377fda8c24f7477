import { Injectable } from '@nestjs/common';
import { LIMITS } from '../../core/base/limits.js';
import { nanosToDecimalString } from '../../core/base/money.js';
import { Database } from '../../platform/database/database.js';
import type { Position } from '../journal/blocks.js';
import type { Market } from '../markets/market.js';
import type { FailedNoticesQuery, NoticePage, NoticesQuery, NoticeView } from './notices.dto.js';
import { readPeriod } from './period.js';
import { type Scope, scopeOf } from './scope.js';

const RESENT_PER_STATEMENT = 2_000;
const BEFORE_ALL = '0-0-0';

type Row = Omit<NoticeView, 'billedAt' | 'triedAt'> & { billedAt: Date; triedAt: Date | null };

const COLUMNS = `concat_ws('-', commit, place, winner) AS id, bidder, auction, winner, coalesce(amount_nanos, 0) AS amount,
  billed_at AS "billedAt", status, tries, tried_at AS "triedAt", outcome, status = 'failed' AND content IS NOT NULL AS "canResend"`;

/** Takes the values of `failedValues`. */
const FAILED = `billing_notices WHERE market_id = $1 AND status = 'failed' AND (cardinality($2::text[]) = 0 OR bidder = ANY ($2))
  AND billed_at >= $3 AND billed_at < $4 AND (commit, place, winner) > ($5, $6, $7)`;

const RESEND = `
  WITH resent AS (
    UPDATE billing_notices SET status = 'pending', tries = 0, due_at = now(), queued_at = market_time($1)
    WHERE status = 'failed' AND ctid = ANY (ARRAY(
      SELECT ctid FROM ${FAILED} AND content IS NOT NULL ORDER BY commit, place, winner LIMIT ${RESENT_PER_STATEMENT} FOR UPDATE))
    RETURNING *
  ), uncounted AS (
    UPDATE notice_totals t SET wins = t.wins - r.wins, amount_nanos = t.amount_nanos - r.nanos
    FROM (SELECT day, bidder, count(*) AS wins, sum(amount_nanos) AS nanos FROM resent WHERE amount_nanos IS NOT NULL GROUP BY 1, 2) r
    WHERE (t.market_id, t.day, t.bidder, t.status) = ($1, r.day, r.bidder, 'failed')
  )
  SELECT concat_ws('-', commit, place, winner) AS last, count(*) OVER ()::int FROM resent
  ORDER BY commit DESC, place DESC, winner DESC LIMIT 1`;

/** Shows what became of billing notices, and queues failed ones again. It never gives out their URLs. */
@Injectable()
export class NoticesService {
  constructor(private readonly database: Database) {}

  async ofAuction({ commit, place }: Position): Promise<NoticeView[]> {
    const rows = await this.database.query<Row>(
      `SELECT ${COLUMNS} FROM billing_notices WHERE (commit, place) = ($1, $2) ORDER BY winner`,
      [commit, place],
    );
    return rows.map(viewOf);
  }

  async failed(market: Market, query: FailedNoticesQuery, caller: Scope): Promise<NoticePage> {
    const { after = BEFORE_ALL, limit = LIMITS.listLengthMax } = query;
    const rows = await this.database.query<Row>(
      `SELECT ${COLUMNS} FROM ${FAILED} ORDER BY commit, place, winner LIMIT $8`,
      [...failedValues(market, query, caller, after), limit + 1],
    );
    return {
      notices: rows.slice(0, limit).map(viewOf),
      next: rows.length > limit ? rows[limit - 1].id : null,
    };
  }

  /** Says how many it queued. One that fails again meanwhile is not met twice. */
  async resend(market: Market, query: NoticesQuery, caller: Scope): Promise<number> {
    for (let [after, total] = [BEFORE_ALL, 0]; ;) {
      const [batch] = await this.database.query<{ last: string; count: number }>(
        RESEND,
        failedValues(market, query, caller, after),
      );
      if (!batch) return total;
      [after, total] = [batch.last, total + batch.count];
    }
  }
}

function failedValues(market: Market, query: NoticesQuery, caller: Scope, after: string): unknown[] {
  const { from = '-infinity', to = 'infinity' } = readPeriod(market.calendar, query);
  return [market.id, scopeOf(caller, query).bidders, from, to, ...after.split('-')];
}

function viewOf(row: Row): NoticeView {
  return {
    ...row,
    amount: nanosToDecimalString(row.amount),
    billedAt: row.billedAt.toISOString(),
    triedAt: row.triedAt && row.triedAt.toISOString(),
  };
}
