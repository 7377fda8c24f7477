import { Injectable, type OnApplicationShutdown, type OnModuleInit } from '@nestjs/common';
import { Agent } from 'undici';
import { LIMITS } from '../../../core/base/limits.js';
import { alreadyThere, Problem } from '../../../core/base/problem.js';
import { Database, queriesOf } from '../../../platform/database/database.js';
import type { Queries } from '../../../platform/database/sql.js';
import { Background, coalesced } from '../../../platform/runtime/background.js';
import type { Market } from '../../../service/markets/market.js';
import { within } from '../protocol/deadline.js';
import type { Rates } from '../sale/currency.js';
import { type Agents, Bidder, type Registration } from './bidder.js';
import type { BidderPatch, RateTable } from './bidders.dto.js';
import { RateCaps } from './rate-caps.js';
import { type BidderSettings, settingsOf } from './settings.js';

const POLL_INTERVAL_MS = 1_000;
const CALL_TIMEOUT_MS = 5_000;
const NOTICE_CONNECTIONS_PER_ORIGIN = 256;
/** How long a stop waits for notices that are still on their way. */
const DRAIN_MS = 3_000;

const SETTINGS_COLUMNS = `url, headers, notice_origins AS "noticeOrigins", gzip, paused,
  requests_per_second AS "requestsPerSecond", timeout_ms AS "timeoutMs", countries, media_types AS "mediaTypes",
  vendor_id AS "vendorId", seats`;

const NO_BIDDERS: ReadonlyMap<string, Bidder> = new Map();

/** The registered bidders and the currency rates, in memory. Polling carries a change to every replica. */
@Injectable()
export class Directory implements OnModuleInit, OnApplicationShutdown {
  rates: Rates = new Map();
  private byMarket = new Map<string, Map<string, Bidder>>();
  private byVersion = new Map<string, Bidder>();
  private fingerprint = '';
  readonly refresh = coalesced(() => this.load());
  private readonly agents: Agents = {
    // A bid request has its own deadline.
    bids: new Agent({ connectTimeout: CALL_TIMEOUT_MS, headersTimeout: 0, bodyTimeout: 0 }),
    resends: new Agent({ connectTimeout: CALL_TIMEOUT_MS, headersTimeout: 0, bodyTimeout: 0, pipelining: 0 }),
    notices: new Agent({
      connections: NOTICE_CONNECTIONS_PER_ORIGIN,
      connectTimeout: CALL_TIMEOUT_MS,
      headersTimeout: CALL_TIMEOUT_MS,
      bodyTimeout: CALL_TIMEOUT_MS,
    }),
  };

  constructor(
    private readonly database: Database,
    private readonly background: Background,
    private readonly caps: RateCaps,
  ) {}

  async onModuleInit(): Promise<void> {
    await this.refresh();
    this.background.repeat('reading bidders', POLL_INTERVAL_MS, this.refresh);
  }

  async onApplicationShutdown(): Promise<void> {
    const { bids, resends, notices } = this.agents;
    await Promise.all([bids.destroy(), resends.destroy(), within(DRAIN_MS, notices.close())]);
    await notices.destroy();
  }

  biddersOf(market: Market): ReadonlyMap<string, Bidder> {
    return this.byMarket.get(market.name) ?? NO_BIDDERS;
  }

  /** A `create` is only for a new bidder, a `put` replaces the settings, and a `patch` changes some. */
  async register(
    how: 'create' | 'put' | 'patch',
    market: Market,
    name: string,
    sent: BidderPatch,
    actor: string,
  ): Promise<void> {
    await this.database.adminTransaction(async (transaction) => {
      const { bidder, marketChange } = transaction;
      const [stored] = await queriesOf(transaction).query<BidderSettings | undefined>(
        `SELECT ${SETTINGS_COLUMNS} FROM bidders WHERE market_id = $1 AND name = $2 FOR UPDATE`,
        [market.id, name],
      );
      if (stored && how === 'create') throw alreadyThere(`a bidder ${name}`);
      if (!stored && how === 'patch') throw noBidder(name);
      if (!stored && (await bidder.count({ where: { marketId: market.id } })) >= LIMITS.biddersPerMarketMax)
        throw new Problem('too-large', `a market has at most ${LIMITS.biddersPerMarketMax} bidders`);
      const settings = settingsOf(sent, how === 'patch' ? stored : undefined, stored);
      await save(queriesOf(transaction), market, name, settings);
      const { url, headers, ...open } = settings;
      const detail = { bidder: name, origin: new URL(url).origin, headers: Object.keys(headers), ...open };
      await marketChange.create({
        data: { marketId: market.id, actor, action: 'bidder-registered', detail },
      });
    });
    await this.refresh();
  }

  async remove(market: Market, name: string, actor: string): Promise<void> {
    await this.database.adminTransaction(async ({ bidder, marketChange }) => {
      const { count } = await bidder.deleteMany({ where: { marketId: market.id, name } });
      if (count === 0) throw noBidder(name);
      await marketChange.create({
        data: { marketId: market.id, actor, action: 'bidder-removed', detail: { bidder: name } },
      });
    });
    await this.refresh();
  }

  async setRates(table: RateTable): Promise<void> {
    const fields = { base: table.base, rates: table.rates };
    await this.database.prisma.currencyRates.upsert({
      where: { id: 1 },
      create: { id: 1, ...fields },
      update: fields,
    });
    await this.refresh();
  }

  async rateTable(): Promise<RateTable> {
    const row = await this.database.prisma.currencyRates.findFirst();
    return { base: row?.base ?? 'USD', rates: (row?.rates ?? {}) as RateTable['rates'] };
  }

  private async load(): Promise<void> {
    const [{ fingerprint }] = await this.database.query<{ fingerprint: string }>(
      `SELECT md5(concat((SELECT string_agg(b::text, '' ORDER BY market_id, name) FROM bidders b),
         (SELECT r::text FROM currency_rates r))) AS fingerprint`,
    );
    if (fingerprint === this.fingerprint) return;
    // Only new versions are read whole.
    const versions = await this.database.query<{ version: string; changed: Registration | null }>(
      `SELECT version, CASE WHEN version <> ALL ($1::text[]) THEN to_json(r) END AS changed
       FROM bidders b JOIN markets m ON m.id = b.market_id, md5(b::text) version,
         LATERAL (SELECT m.name AS market, b.name AS bidder, ${SETTINGS_COLUMNS}) r ORDER BY b.name`,
      [[...this.byVersion.keys()]],
    );
    const rows = versions.map(({ version, changed }) => changed ?? this.byVersion.get(version)!.registration);
    const { base, rates } = await this.rateTable();
    this.rates = new Map([...Object.entries(rates), [base, 1]]);
    this.caps.update(rows);
    // A capped bidder is put in service with its share of the cap.
    await this.caps.share();
    // A bidder that has not changed keeps its rest and its counts of open calls.
    const byVersion = new Map(
      versions.map(({ version }, at) => [
        version,
        this.byVersion.get(version) ?? new Bidder(rows[at], this.agents, this.caps.capOf(rows[at])),
      ]),
    );
    for (const [version, bidder] of this.byVersion) if (!byVersion.has(version)) bidder.retire();
    this.byVersion = byVersion;
    this.byMarket = new Map(rows.map(({ market }) => [market, new Map()]));
    for (const bidder of byVersion.values())
      this.byMarket.get(bidder.registration.market)!.set(bidder.registration.bidder, bidder);
    this.fingerprint = fingerprint;
  }
}

/** Prisma would compile a statement anew for each long list. */
async function save(
  transaction: Queries,
  market: Market,
  name: string,
  settings: BidderSettings,
): Promise<void> {
  const row = {
    url: settings.url,
    headers: JSON.stringify(settings.headers),
    notice_origins: settings.noticeOrigins,
    gzip: settings.gzip,
    paused: settings.paused,
    requests_per_second: settings.requestsPerSecond,
    timeout_ms: settings.timeoutMs,
    countries: settings.countries,
    media_types: settings.mediaTypes,
    vendor_id: settings.vendorId,
    seats: settings.seats,
    // By real time even in a market with a clock, since each write must make a new version of the row.
    updated_at: new Date(),
  };
  const columns = Object.keys(row);
  const values = columns.map((_, at) => `$${at + 3}`).join();
  await transaction.query(
    `INSERT INTO bidders (market_id, name, ${columns.join()}) VALUES ($1, $2, ${values})
     ON CONFLICT (market_id, name) DO UPDATE SET (${columns.join()}) = (${values})`,
    [market.id, name, ...Object.values(row)],
  );
}

export function noBidder(name: string): Problem {
  return new Problem('not-found', `there is no bidder ${name}`);
}
