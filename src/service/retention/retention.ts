import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import { LIMITS } from '../../core/base/limits.js';
import { sum } from '../../core/base/statistics.js';
import { Config } from '../../platform/config/config.js';
import { Database } from '../../platform/database/database.js';
import { holdLock } from '../../platform/database/locks.js';
import { Background } from '../../platform/runtime/background.js';
import { deleteKeys, keysOf } from '../journal/auction-keys.js';
import { placedAuctionOf } from '../journal/auction-records.js';
import { comparePositions, type JournalRecord, KIND } from '../journal/blocks.js';
import { readCommits } from '../journal/journal.js';
import { insertPacked } from '../journal/packing.js';
import { DAY_MS, HOUR_MS } from '../markets/calendar.js';
import { MarketSchedule } from '../markets/market-schedule.js';
import { Market } from '../markets/market.js';
import { Packer } from './packer.js';

const LOOK_INTERVAL_MS = 60_000;
const BATCH_ROWS = 2_000;

function deleteOldest(table: string, returning: string): string {
  return `DELETE FROM ${table} WHERE ctid = ANY (ARRAY(
    SELECT ctid FROM ${table} WHERE market_id = $1 AND created_at < $2
    ORDER BY created_at LIMIT ${BATCH_ROWS} FOR UPDATE SKIP LOCKED)) RETURNING ${returning}`;
}

/** Revenue totals stay as they are. Only the count of samples falls. */
const UNCOUNT = 'INSERT INTO tally_deltas (at, market_id, samples) SELECT to_timestamp(0), $1';

const DELETE_BATCH = `
  WITH streamed_gone AS (${deleteOldest('streamed_samples', 'row_count AS samples')}),
    quotes_gone AS (${deleteOldest('quotes', '0 AS samples')}),
    purchases_gone AS (${deleteOldest('purchases', '0 AS samples')}),
    sales_gone AS (DELETE FROM sales WHERE id = (SELECT id FROM sales WHERE market_id = $1 AND ended_at < $2 LIMIT 1)),
    gone AS (TABLE streamed_gone UNION ALL TABLE quotes_gone UNION ALL TABLE purchases_gone),
    counted AS (${UNCOUNT}, -sum(samples) FROM gone HAVING sum(samples) > 0)
  SELECT count(*)::int AS rows FROM gone`;

/** What hangs on the auctions of the commits `$2`, up to the position `$3`, `$4`. A notice that can still be sent stays. */
const DELETE_DEPENDANTS = `
  WITH events_gone AS (DELETE FROM win_events WHERE commit = ANY ($2) AND (commit, place) <= ($3, $4)),
    namesakes_gone AS (DELETE FROM namesakes WHERE commit = ANY ($2) AND (commit, place) <= ($3, $4)),
    notices_gone AS (DELETE FROM billing_notices WHERE commit = ANY ($2) AND (commit, place) <= ($3, $4) AND status <> 'pending' AND content IS NULL)
  ${UNCOUNT}, -$5::bigint`;

/** Markup and notice URLs that nothing needs any longer, whatever the market's `retentionDays`. */
const DELETE_EXPIRED = `
  WITH parts_gone AS (DELETE FROM kept_parts WHERE ctid = ANY (ARRAY(
      SELECT ctid FROM kept_parts WHERE market_id = $1 AND expires_at < $2
      ORDER BY expires_at LIMIT ${BATCH_ROWS} FOR UPDATE SKIP LOCKED)) RETURNING 1),
    given_up AS (
      SELECT ctid AS address, (commit, place) <= (SELECT deleted_commit, deleted_place FROM markets WHERE id = $1) AS is_orphan
      FROM billing_notices WHERE market_id = $1 AND status = 'failed' AND content IS NOT NULL AND billed_at < $3
      ORDER BY billed_at LIMIT ${BATCH_ROWS} FOR UPDATE SKIP LOCKED),
    orphans_gone AS (DELETE FROM billing_notices WHERE ctid = ANY (ARRAY(SELECT address FROM given_up WHERE is_orphan))),
    urls_gone AS (UPDATE billing_notices SET content = NULL WHERE ctid = ANY (ARRAY(SELECT address FROM given_up WHERE is_orphan IS NOT TRUE)))
  SELECT greatest((SELECT count(*) FROM parts_gone), (SELECT count(*) FROM given_up))::int AS rows`;

/** A model that never served is kept this long, and so is the record of a job. */
const UNUSED_MODEL_DAYS = 30;
/** The newest are kept however old, for a person who promotes by hand. */
const NEWEST_MODELS_KEPT = 10;

/** No auction needs a model that never served. An audit that someone asked for is their evidence, and stays. */
const DELETE_UNUSED = `
  WITH served AS (SELECT (detail->>'model')::int FROM market_changes WHERE market_id = $1 AND detail->>'model' IS NOT NULL),
    models_gone AS (DELETE FROM models WHERE market_id = $1 AND version IN (
      SELECT version FROM models m WHERE market_id = $1 AND created_at < $2 AND version NOT IN (TABLE served)
        AND version <= (SELECT max(version) FROM models WHERE market_id = $1) - ${NEWEST_MODELS_KEPT}
      LIMIT ${BATCH_ROWS} FOR UPDATE SKIP LOCKED) RETURNING 1),
    jobs_gone AS (DELETE FROM jobs WHERE id IN (
      SELECT id FROM jobs j WHERE market_id = $1 AND finished_at < $2 AND (kind <> 'audit' OR requested_by = 'schedule')
        AND EXISTS (SELECT FROM jobs WHERE (market_id, kind) = ($1, j.kind) AND created_at >= j.created_at AND (queued_at, id) > (j.queued_at, j.id))
      LIMIT ${BATCH_ROWS} FOR UPDATE SKIP LOCKED) RETURNING 1)
  SELECT greatest((SELECT count(*) FROM models_gone), (SELECT count(*) FROM jobs_gone))::int AS rows`;

/** An open round holds money, so it stays however old it is. Spend and learning are in the autobidder's own row. */
const DELETE_ROUNDS = `
  WITH gone AS (DELETE FROM autobidder_rounds WHERE ctid = ANY (ARRAY(
    SELECT old.ctid FROM autobidders, LATERAL (
      SELECT ctid FROM autobidder_rounds
      WHERE autobidder = name AND state IN ('settled', 'withdrawn')
        AND changed_at < now() - (settings->>'retentionDays')::numeric * interval '1 day'
      LIMIT ${BATCH_ROWS} FOR UPDATE SKIP LOCKED) old
    WHERE settings->>'retentionDays' IS NOT NULL LIMIT ${BATCH_ROWS})) RETURNING 1)
  SELECT count(*)::int AS rows FROM gone`;

/** Deletes what is older than a market's or an autobidder's `retentionDays`, in batches that leave the database time for auctions. */
@Injectable()
export class Retention implements OnModuleInit {
  private readonly tidiedOnDay = new Map<number, number>();

  constructor(
    private readonly config: Config,
    private readonly database: Database,
    private readonly schedule: MarketSchedule,
    private readonly background: Background,
    private readonly packer: Packer,
  ) {}

  onModuleInit(): void {
    const name = 'deleting old history';
    // A block is packed within a day, which is the shortest retention.
    this.schedule.add('storage', { name: 'packing blocks', run: (market) => this.packer.packSome(market) });
    this.schedule.add('storage', { name, run: (market) => this.trim(market) });
    this.schedule.add('storage', {
      name: 'deleting markup and notice URLs',
      run: (market) => this.deleteExpired(market),
    });
    this.schedule.add('storage', {
      name: 'deleting unused models',
      run: (market) => this.deleteUnused(market),
    });
    if (this.config.hasRole('refits'))
      this.background.repeat(name, LOOK_INTERVAL_MS, () => this.deleteBatch(DELETE_ROUNDS, []));
  }

  private async deleteExpired(market: Market): Promise<number> {
    const nowMs = market.nowMs();
    const values = [market.id, new Date(nowMs), new Date(nowMs - LIMITS.failedNoticeDays * DAY_MS)];
    return (await this.deleteBatch(DELETE_EXPIRED, values)) ? 0 : LOOK_INTERVAL_MS;
  }

  private async deleteUnused(market: Market): Promise<number> {
    // Once a day is enough, and a rehearsal moves its clock far more often.
    const today = market.calendar.dayNumberOf(market.nowMs());
    if (this.tidiedOnDay.get(market.id) === today) return HOUR_MS;
    if (
      await this.deleteBatch(DELETE_UNUSED, [
        market.id,
        new Date(market.nowMs() - UNUSED_MODEL_DAYS * DAY_MS),
      ])
    )
      return 0;
    this.tidiedOnDay.set(market.id, today);
    return HOUR_MS;
  }

  private async trim(market: Market): Promise<number> {
    const { retentionDays } = market.settings;
    if (!retentionDays) return Infinity;
    const before = new Date(market.nowMs() - retentionDays * DAY_MS);
    const hasMore = [
      await this.deleteOldestBlock(market, before),
      await this.deleteBatch(DELETE_BATCH, [market.id, before]),
    ];
    return hasMore.includes(true) ? 0 : LOOK_INTERVAL_MS;
  }

  /** Deletes a block's auctions from before a time, with their keys and events, and keeps its others. Charges stay. */
  private async deleteOldestBlock(market: Market, before: Date): Promise<boolean> {
    const [oldest] = await this.database.query<{ number: number; firstNumber: number; firstAt: Date }>(
      `SELECT number::float8, first_number::float8 AS "firstNumber", first_at AS "firstAt" FROM packed_blocks p
       WHERE market_id = $1 AND kind = $2 ORDER BY p.number LIMIT 1`,
      [market.id, KIND.auctions],
    );
    if (!oldest || oldest.firstAt >= before) return false;
    const read = async (withBodies: boolean): Promise<JournalRecord[]> => {
      for await (const records of readCommits(
        this.database,
        market.id,
        KIND.auctions,
        [oldest.number],
        withBodies,
      ))
        return records;
      return [];
    };
    const heads = await read(false);
    const goneCount = heads.findLastIndex(({ atMs }) => atMs < before.getTime()) + 1;
    // Another replica has deleted them meanwhile.
    if (goneCount === 0) return true;
    const gone = heads.slice(0, goneCount).map(placedAuctionOf);
    const last = gone[goneCount - 1];
    const kept =
      goneCount < heads.length
        ? (await read(true)).filter((record) => comparePositions(record, last) > 0)
        : [];
    const rest = kept.length > 0 ? await this.packer.encode(KIND.auctions, kept) : undefined;

    await this.database.transaction(async (transaction) => {
      const deleted = await transaction.query(
        'DELETE FROM packed_blocks WHERE (market_id, kind, number, first_number, first_at) = ($1, $2, $3, $4, $5) RETURNING 1',
        [market.id, KIND.auctions, oldest.number, oldest.firstNumber, oldest.firstAt],
      );
      if (deleted.length === 0) return;
      if (rest) await insertPacked(transaction, market.id, KIND.auctions, rest);
      await deleteKeys(
        transaction,
        gone.map(({ id }) => keysOf(market.secret, id)),
        gone[0].commit,
        last.commit,
      );
      await transaction.query('UPDATE markets SET deleted_commit = $2, deleted_place = $3 WHERE id = $1', [
        market.id,
        last.commit,
        last.place,
      ]);
      // Events that are being stored go first, and later ones see that their auction has gone.
      // `store_events` holds this lock shared.
      await holdLock(transaction, 'win_events', market.id);
      const samples = sum(gone.map(({ isTest, bidCount }) => (isTest ? 0 : bidCount)));
      await transaction.query(DELETE_DEPENDANTS, [
        market.id,
        [...new Set(gone.map(({ commit }) => commit))],
        last.commit,
        last.place,
        samples,
      ]);
    });
    return true;
  }

  /** Says whether more may be left. */
  private async deleteBatch(statement: string, values: unknown[]): Promise<boolean> {
    const startMs = performance.now();
    const [{ rows }] = await this.database.query<{ rows: number }>(statement, values);
    if (rows >= BATCH_ROWS) await sleep(performance.now() - startMs);
    return rows >= BATCH_ROWS;
  }
}
