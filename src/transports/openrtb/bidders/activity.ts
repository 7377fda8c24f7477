import { randomUUID } from 'node:crypto';
import { Injectable, type OnApplicationShutdown, type OnModuleInit } from '@nestjs/common';
import { LIMITS } from '../../../core/base/limits.js';
import { ANSWERS, type BidderOutcome, isHeard, OUTCOMES } from '../../../core/bidding/partners/outcomes.js';
import { Database } from '../../../platform/database/database.js';
import { Background, coalesced } from '../../../platform/runtime/background.js';
import { log } from '../../../platform/runtime/log.js';
import { DAY_MS, HOUR_MS } from '../../../service/markets/calendar.js';
import { MarketSchedule } from '../../../service/markets/market-schedule.js';
import type { Market } from '../../../service/markets/market.js';
import type { LossCode } from '../protocol/loss-codes.js';
import type { Health } from './health.js';
import { emptyTally, LATENCY_BOUNDS_MS, latencyBucketOf, type Tally } from './tally.js';

const LOOK_INTERVAL_MS = 1_000;
/** Many rows are written less often, so that a replica writes about this many a second whatever its traffic. */
const ROWS_PER_SECOND = 300;
const WRITE_INTERVAL_MAX_MS = 60_000;
const BATCH_ROWS = 500;
const DELETED_ROWS = 10_000;

/** Stands for the publishers past the limit. */
const OTHER_PUBLISHERS = '*';

const added = (column: string, length: number): string =>
  `ARRAY[${Array.from({ length }, (_, at) => `old.${column}[${at + 1}] + excluded.${column}[${at + 1}]`).join()}]`;

/** Adds nothing if this replica's batch `$3` has been added. Rows are locked in one order, so that two replicas cannot deadlock. */
const ADD = `
  WITH unseen AS (
    INSERT INTO bidder_hour_writers AS last VALUES ($2, $3, now())
    ON CONFLICT (replica) DO UPDATE SET batch = $3, written_at = now() WHERE last.batch < $3 RETURNING 1)
  INSERT INTO bidder_hours AS old
  SELECT "marketId", day, to_timestamp("hourMs" / 1000), "latencySumMs", bidder, country, publisher, outcomes, latencies, codes
  FROM json_to_recordset($1) AS sent ("marketId" int, day int, "hourMs" float8, "latencySumMs" float8,
    bidder text, country text, publisher text, outcomes int[], latencies int[], codes jsonb)
  WHERE EXISTS (TABLE unseen)
  ORDER BY "marketId", "hourMs", bidder, country, publisher
  ON CONFLICT (market_id, hour, bidder, country, publisher) DO UPDATE SET
    latency_sum_ms = old.latency_sum_ms + excluded.latency_sum_ms,
    outcomes = ${added('outcomes', OUTCOMES.length)},
    latencies = ${added('latencies', LATENCY_BOUNDS_MS.length)},
    codes = old.codes || (SELECT coalesce(jsonb_object_agg(key, value::bigint + coalesce((old.codes->>key)::bigint, 0)), '{}')
      FROM jsonb_each_text(excluded.codes))`;

/** Where a request comes from. Either is empty if the request does not say. */
export interface Source {
  country: string;
  publisher: string;
}

/** The traffic from one source in one of a market's hours, as far as it is not yet written. */
interface Stretch extends Source {
  marketId: number;
  day: number;
  hourMs: number;
  byBidder: Map<string, Tally>;
}

interface Hour {
  fromMs: number;
  toMs: number;
  bySource: Map<string, Stretch>;
}

/** Counts what bidders did with one request. It is used at once, and not kept over a wait. */
export class Recorder {
  constructor(
    private readonly stretch: Stretch,
    private readonly nowMs: number,
  ) {}

  outcome(health: Health, outcome: BidderOutcome): void {
    const at = OUTCOMES.indexOf(outcome);
    for (const { outcomes } of this.talliesOf(health)) outcomes[at]++;
    if (at < ANSWERS.length) health.countAnswer(!isHeard(outcome), this.nowMs);
  }

  latency(health: Health, latencyMs: number): void {
    const bucket = latencyBucketOf(latencyMs);
    for (const tally of this.talliesOf(health)) {
      tally.latencies[bucket]++;
      tally.latencySumMs += latencyMs;
    }
  }

  bid(health: Health, code: LossCode): void {
    for (const { codes } of this.talliesOf(health)) codes[code] = (codes[code] ?? 0) + 1;
  }

  private talliesOf(health: Health): Tally[] {
    return [tallyIn(this.stretch, health.labels.bidder), health.minuteAt(this.nowMs).tally, health.total];
  }
}

function tallyIn({ byBidder }: Stretch, bidder: string): Tally {
  let tally = byBidder.get(bidder);
  if (!tally) byBidder.set(bidder, (tally = emptyTally()));
  return tally;
}

/** Counts each bidder's traffic by hour, country and publisher in memory, and adds it to the database in the background. */
@Injectable()
export class Activity implements OnModuleInit, OnApplicationShutdown {
  /** Resolves once all that this replica had counted is stored. */
  readonly flush = coalesced(() => this.write());
  private readonly hours = new Map<number, Hour>();
  private readonly unwritten = new Set<Stretch>();
  private readonly replica = randomUUID();
  private batchCount = 0;
  /** The latest batch, until it is known to be stored. A write that failed may yet have been committed. */
  private unconfirmed: string | undefined;
  private writeAtMs = 0;

  constructor(
    private readonly database: Database,
    private readonly background: Background,
    private readonly schedule: MarketSchedule,
  ) {}

  onModuleInit(): void {
    this.background.repeat("storing bidders' activity", LOOK_INTERVAL_MS, async () => {
      if (performance.now() >= this.writeAtMs) await this.flush();
    });
    this.schedule.add('storage', {
      name: "deleting bidders' old activity",
      run: (market) => this.trim(market),
    });
  }

  async onApplicationShutdown(): Promise<void> {
    await this.flush().catch((err: unknown) => log.warn({ err }, "bidders' latest activity was not stored"));
  }

  recorderFor(market: Market, source: Source): Recorder {
    const nowMs = market.nowMs();
    let hour = this.hours.get(market.id);
    if (!hour || nowMs >= hour.toMs) {
      hour = { ...market.calendar.periodOf(nowMs, 'hour'), bySource: new Map() };
      this.hours.set(market.id, hour);
    }
    const stretch = stretchIn(market, hour, source);
    this.unwritten.add(stretch);
    return new Recorder(stretch, nowMs);
  }

  private async write(): Promise<void> {
    await this.sendBatch();
    const stretches = [...this.unwritten];
    let rowCount = 0;
    while (stretches.length > 0) {
      const rows: object[] = [];
      while (stretches.length > 0 && rows.length < BATCH_ROWS) {
        const stretch = stretches.pop()!;
        const { byBidder, ...key } = stretch;
        for (const [bidder, tally] of byBidder) rows.push({ ...key, bidder, ...tally });
        byBidder.clear();
        this.unwritten.delete(stretch);
      }
      if (rows.length === 0) continue;
      this.unconfirmed = JSON.stringify(rows);
      this.batchCount++;
      await this.sendBatch();
      rowCount += rows.length;
    }
    this.writeAtMs = performance.now() + Math.min(WRITE_INTERVAL_MAX_MS, (1000 * rowCount) / ROWS_PER_SECOND);
  }

  private async sendBatch(): Promise<void> {
    if (this.unconfirmed === undefined) return;
    await this.database.query(ADD, [this.unconfirmed, this.replica, this.batchCount]);
    this.unconfirmed = undefined;
  }

  private async trim(market: Market): Promise<number> {
    const [{ count }] = await this.database.query<{ count: number }>(
      `WITH writers_gone AS (DELETE FROM bidder_hour_writers WHERE written_at < now() - interval '7 days'),
       gone AS (DELETE FROM bidder_hours WHERE ctid = ANY (ARRAY(
         SELECT ctid FROM bidder_hours WHERE market_id = $1 AND hour < $2 LIMIT ${DELETED_ROWS} FOR UPDATE SKIP LOCKED)) RETURNING 1)
       SELECT count(*)::int FROM gone`,
      [market.id, new Date(market.nowMs() - LIMITS.bidderReportDaysMax * DAY_MS)],
    );
    return count === DELETED_ROWS ? 0 : HOUR_MS;
  }
}

function stretchIn(market: Market, hour: Hour, { country, publisher }: Source): Stretch {
  const key = `${country} ${publisher}`;
  let stretch = hour.bySource.get(key);
  if (stretch) return stretch;
  if (hour.bySource.size >= LIMITS.bidderReportSourcesMax && publisher !== OTHER_PUBLISHERS)
    return stretchIn(market, hour, { country, publisher: OTHER_PUBLISHERS });
  const storable = storableText(publisher);
  if (storable !== publisher) return stretchIn(market, hour, { country, publisher: storable });
  const day = market.calendar.dayNumberOf(hour.fromMs);
  stretch = { marketId: market.id, day, hourMs: hour.fromMs, country, publisher, byBidder: new Map() };
  hour.bySource.set(key, stretch);
  return stretch;
}

/** Postgres cannot store a NUL or half a surrogate pair. */
export function storableText(text: string): string {
  return text.replaceAll('\0', '\ufffd').replace(/\p{Surrogate}/gu, '\ufffd');
}
