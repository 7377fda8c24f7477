import { Injectable, type OnApplicationShutdown, type OnModuleInit } from '@nestjs/common';
import { Agent } from 'undici';
import { getOrCreate } from '../../core/base/groups.js';
import { LIMITS } from '../../core/base/limits.js';
import { type Verdict, verdictOn } from '../../core/billing/notice-retries.js';
import { int4Array, int8Array, textArray } from '../../platform/database/binary-arrays.js';
import { Database } from '../../platform/database/database.js';
import { callFunction } from '../../platform/database/sql.js';
import { Background, type Loop } from '../../platform/runtime/background.js';
import { Batcher } from '../../platform/runtime/batcher.js';
import { log } from '../../platform/runtime/log.js';
import { EventsService } from '../../service/events/events.service.js';
import type { Position } from '../../service/journal/blocks.js';
import { MarketCache } from '../../service/markets/market-cache.js';
import { MarketSchedule } from '../../service/markets/market-schedule.js';
import type { Market } from '../../service/markets/market.js';
import { Directory } from './bidders/directory.js';
import { countNotice, getNotice } from './bidders/notice-sender.js';
import { fillMacros, type MacroValues } from './protocol/macros.js';

const POLL_INTERVAL_MS = 1_000;
/** Notices that are queued within this time are claimed together. */
const GATHER_MS = 50;
const CALL_TIMEOUT_MS = 5_000;
/** After this, another replica takes the sender for dead. It leaves time to record the longest call. */
const LEASE_MS = 12_000;

/** What is kept of a winning bid for its billing notice. */
export interface NoticeContent {
  burl: string;
  macros: MacroValues;
  /** The URL's origin, if it was registered at the auction. The notice may go there even once the bidder is removed. */
  origin?: string;
}

/** A row that `claim_notices` gives. */
interface Claimed extends Position {
  winner: number;
  marketId: number;
  market: string;
  bidder: string;
  tries: number;
  content: string | null;
  billedAtMs: number;
  queuedAtMs: number;
}

type Tried = Verdict & { outcome: string };
type Settlement = Tried & { notice: Claimed; day: number };

/** One bidder's notices that this replica is sending. */
interface Lane {
  marketId: number;
  bidder: string;
  open: Set<Promise<void>>;
}

/** Sends stored billing notices, at least once each. Every replica takes part, and no bidder waits for another. */
@Injectable()
export class BillingNotifier implements OnModuleInit, OnApplicationShutdown {
  private readonly agent = new Agent({ connectTimeout: CALL_TIMEOUT_MS });
  private readonly settlements = new Batcher((all: Settlement[]) => this.settle(all));
  private readonly lanes = new Map<string, Lane>();
  private loop!: Loop;
  private isWaking = false;
  private claiming: Promise<unknown> = Promise.resolve();
  /** Whether this replica may have queued a notice since its last claim. */
  private hasQueued = false;
  private isStopping = false;

  constructor(
    private readonly database: Database,
    private readonly background: Background,
    private readonly markets: MarketCache,
    private readonly schedule: MarketSchedule,
    private readonly directory: Directory,
    private readonly events: EventsService,
  ) {}

  onModuleInit(): void {
    const name = 'sending billing notices';
    this.loop = this.background.repeat(name, POLL_INTERVAL_MS, () => this.sendDue().then(() => {}));
    this.events.onRecorded((recorded) => {
      if (!recorded.some(({ event, auction }) => event.type === 'impression' && auction.hasAttachment))
        return;
      this.hasQueued = true;
      this.wake();
    });
    this.schedule.add('judging', { name, finish: (market) => this.tryAll(market) });
  }

  async onApplicationShutdown(): Promise<void> {
    if (this.hasQueued) await this.sendDue().catch(() => {});
    this.isStopping = true;
    await this.claiming;
    await this.sent();
    await this.agent.destroy();
  }

  wake(): void {
    if (this.isWaking) return;
    this.isWaking = true;
    setTimeout(() => {
      this.isWaking = false;
      this.loop.wake();
    }, GATHER_MS).unref();
  }

  /** Waits go by real time, so moving a market's clock ends them. */
  private async tryAll({ id }: Market): Promise<void> {
    await this.sent(id);
    const [{ dueBy }] = await this.database.query<{ dueBy: string }>(
      `WITH hurried AS (UPDATE billing_notices SET due_at = now() WHERE market_id = $1 AND status = 'pending' AND NOT leased)
       SELECT now()::text AS "dueBy"`,
      [id],
    );
    for (let isBusy = true; isBusy; await this.sent(id))
      isBusy = (await this.sendDue(id, dueBy)) > 0 || this.lanesOf(id).length > 0;
  }

  private lanesOf(marketId?: number): Lane[] {
    return [...this.lanes.values()].filter((lane) => lane.marketId === (marketId ?? lane.marketId));
  }

  private async sent(marketId?: number): Promise<void> {
    await Promise.all(this.lanesOf(marketId).flatMap(({ open }) => [...open]));
  }

  /** Starts the notices that are due, and says how many. Claims take turns, so that each knows what is open. */
  private sendDue(marketId?: number, dueBy?: string): Promise<number> {
    const started = this.claiming.then(async () => {
      if (this.isStopping) return 0;
      if (marketId === undefined) this.hasQueued = false;
      const lanes = this.lanesOf();
      const claimed = await callFunction<Claimed[]>(this.database, 'claim_notices', {
        room: LIMITS.openBillingNoticesPerBidderMax,
        lease_ms: LEASE_MS,
        only_market: marketId,
        due_by: dueBy,
        busy_markets: lanes.map((lane) => lane.marketId),
        busy_bidders: lanes.map(({ bidder }) => bidder),
        busy_counts: lanes.map(({ open }) => open.size),
      });
      for (const notice of claimed) this.start(notice);
      return claimed.length;
    });
    this.claiming = started.catch(() => {});
    return started;
  }

  private start(notice: Claimed): void {
    const { marketId, bidder } = notice;
    const key = `${marketId} ${bidder}`;
    const { open } = getOrCreate(this.lanes, key, () => ({
      marketId,
      bidder,
      open: new Set<Promise<void>>(),
    }));
    const sending = this.send(notice)
      .catch((err: unknown) => log.error({ err }, 'a billing notice is sent again once its lease ends'))
      .finally(() => {
        open.delete(sending);
        if (open.size === 0) this.lanes.delete(key);
        // More may have been waiting for room.
        this.wake();
      });
    open.add(sending);
  }

  private async send(notice: Claimed): Promise<void> {
    const market = await this.markets.get(notice.market);
    const tried = await this.tryOnce(market, notice);
    await this.settlements.submit([
      { ...tried, notice, day: market.calendar.dayNumberOf(notice.billedAtMs) },
    ]);
  }

  private async tryOnce(market: Market, notice: Claimed): Promise<Tried> {
    const { commit, place, winner, bidder, tries, content } = notice;
    if (content === null)
      return { status: 'failed', outcome: 'the impression came after its URL was deleted' };
    const { burl, macros, origin }: NoticeContent = JSON.parse(content);
    const address = fillMacros(burl, { ...macros, IMP_TS: notice.billedAtMs });
    const url = URL.parse(address);
    if (
      !url ||
      (url.origin !== origin && !this.directory.biddersOf(market).get(bidder)?.notices.allowed(address))
    ) {
      countNotice(notice, 'billing', 'refused');
      return { status: 'failed', outcome: 'its URL is not on an origin that is registered for the bidder' };
    }
    const asked = getNotice(this.agent, url, ['idempotency-key', `${commit}-${place}-${winner}`]);
    const timer = setTimeout(() => asked.abort(), CALL_TIMEOUT_MS);
    const answer = await asked.answer;
    clearTimeout(timer);
    const verdict = verdictOn(answer?.status, tries, market.nowMs() - notice.queuedAtMs, Math.random());
    countNotice(notice, 'billing', verdict.status === 'acknowledged' ? 'sent' : 'failed');
    return { ...verdict, outcome: answer ? `HTTP ${answer.status}` : 'no answer' };
  }

  private async settle(all: Settlement[]): Promise<Settlement[]> {
    await callFunction(this.database, 'settle_notices', {
      commits: int8Array(all, ({ notice }) => BigInt(notice.commit)),
      places: int4Array(all, ({ notice }) => notice.place),
      winners: int4Array(all, ({ notice }) => notice.winner),
      try_counts: int4Array(all, ({ notice }) => notice.tries),
      days: int4Array(all, ({ day }) => day),
      statuses: textArray(all, ({ status }) => status),
      outcomes: textArray(all, ({ outcome }) => outcome),
      waits_ms: int4Array(all, (settlement) => (settlement.status === 'pending' ? settlement.waitMs : 0)),
    });
    return all;
  }
}
