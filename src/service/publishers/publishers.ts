import { Injectable, type OnModuleInit } from '@nestjs/common';
import { getOrCreate } from '../../core/base/groups.js';
import { LIMITS } from '../../core/base/limits.js';
import { fromMicros, toMicros } from '../../core/base/money.js';
import { alreadyThere, invalid, Problem } from '../../core/base/problem.js';
import {
  grossFloorOf,
  PLAIN_TERMS,
  type PublisherTerms,
  WHOLE_SHARE_PPM,
} from '../../core/billing/revenue-share.js';
import { Database } from '../../platform/database/database.js';
import { holdLock } from '../../platform/database/locks.js';
import type { Queries } from '../../platform/database/sql.js';
import { Background, coalesced } from '../../platform/runtime/background.js';
import type { Market } from '../markets/market.js';
import type { PublisherPage, PublisherSettings, PublishersQuery, PublisherView } from './publishers.dto.js';

const POLL_INTERVAL_MS = 1_000;

/** A publisher as auctions meet it. */
export interface Publisher extends PublisherTerms {
  /** Net: the least that it is paid. */
  floorMicros: number;
  paused: boolean;
}

export const UNREGISTERED: Publisher = { ...PLAIN_TERMS, floorMicros: 0, paused: false };

type Stored = Omit<Publisher, 'grossFloorMicros'>;
type Row = Stored & { id: string };

const COLUMNS = 'id, floor_micros::float8 AS "floorMicros", share_ppm AS "sharePpm", paused';

/** Each market's publishers, in memory. Polling carries a change to every replica. */
@Injectable()
export class Publishers implements OnModuleInit {
  private readonly byMarketId = new Map<number, Map<string, Publisher>>();
  private revision = 0;
  private readonly refresh = coalesced(() => this.load());

  constructor(
    private readonly database: Database,
    private readonly background: Background,
  ) {}

  async onModuleInit(): Promise<void> {
    await this.refresh();
    this.background.repeat('reading publishers', POLL_INTERVAL_MS, this.refresh);
  }

  of(market: Market, id: string | undefined): Publisher {
    return (id !== undefined && this.byMarketId.get(market.id)?.get(id)) || UNREGISTERED;
  }

  /** Throws if the publisher is paused. */
  termsOf(market: Market, id: string | undefined): PublisherTerms {
    const publisher = this.of(market, id);
    if (publisher.paused) throw new Problem('wrong-state', `publisher ${id} is paused`);
    return publisher;
  }

  async read(market: Market, id: string): Promise<PublisherView> {
    return viewOf((await rowOf(this.database, market, id)) ?? refuseUnknown(id));
  }

  /** `only` are those that a key lists. If it lists none, it sees them all. */
  async page(
    market: Market,
    { after = '', limit }: PublishersQuery,
    only: readonly string[],
  ): Promise<PublisherPage> {
    const rows = await this.database.query<Row>(
      `SELECT ${COLUMNS} FROM publishers WHERE market_id = $1 AND id > $2 AND NOT removed
         AND (cardinality($3::text[]) = 0 OR id = ANY ($3)) ORDER BY id LIMIT $4`,
      [market.id, after, only, limit + 1],
    );
    return {
      publishers: rows.slice(0, limit).map(viewOf),
      next: rows.length > limit ? rows[limit - 1].id : null,
    };
  }

  /** What is left out takes its default. */
  put(
    market: Market,
    id: string,
    settings: PublisherSettings,
    actor: string,
    mustBeNew: boolean,
  ): Promise<PublisherView> {
    return this.change(market, id, actor, (now) => {
      if (now && mustBeNew) throw alreadyThere(`a publisher ${id}`);
      return withSettings(UNREGISTERED, settings, market);
    });
  }

  patch(market: Market, id: string, settings: PublisherSettings, actor: string): Promise<PublisherView> {
    return this.change(market, id, actor, (now) => withSettings(now ?? refuseUnknown(id), settings, market));
  }

  async remove(market: Market, id: string, actor: string): Promise<void> {
    await this.change(market, id, actor, (now) => ({ ...(now ?? refuseUnknown(id)), removed: true }));
  }

  private async change(
    market: Market,
    id: string,
    actor: string,
    changed: (now: Stored | undefined) => Stored & { removed?: boolean },
  ): Promise<PublisherView> {
    const view = await this.database.transaction(async (transaction) => {
      // Held from taking a revision until the commit, so that revisions become visible in order.
      await holdLock(transaction, 'publishers');
      const now = await rowOf(transaction, market, id);
      const { floorMicros, sharePpm, paused, removed = false } = changed(now);
      if (!now) await checkRoom(transaction, market);
      await transaction.query(
        `INSERT INTO publishers SELECT $1, $2, $3, $4, $5, $6, coalesce(max(revision), 0) + 1 FROM publishers
         ON CONFLICT (market_id, id) DO UPDATE
           SET (floor_micros, share_ppm, paused, removed, revision) = ($3, $4, $5, $6, excluded.revision)`,
        [market.id, id, floorMicros, sharePpm, paused, removed],
      );
      const { id: publisher, ...settings } = viewOf({ id, floorMicros, sharePpm, paused });
      await transaction.query(
        'INSERT INTO market_changes (market_id, actor, action, detail, created_at) VALUES ($1, $2, $3, $4, market_time($1))',
        [market.id, actor, removed ? 'publisher-removed' : 'publisher-set', { publisher, ...settings }],
      );
      return { id, ...settings };
    });
    await this.refresh();
    return view;
  }

  private async load(): Promise<void> {
    const rows = await this.database.query<Row & { marketId: number; removed: boolean; revision: number }>(
      `SELECT ${COLUMNS}, market_id AS "marketId", removed, revision::float8 FROM publishers p
       WHERE p.revision > $1 ORDER BY p.revision`,
      [this.revision],
    );
    for (const { marketId, id, removed, revision, ...stored } of rows) {
      const own = getOrCreate(this.byMarketId, marketId, () => new Map());
      if (removed) own.delete(id);
      else own.set(id, { ...stored, grossFloorMicros: grossFloorOf(stored.floorMicros, stored.sharePpm) });
      this.revision = revision;
    }
  }
}

async function rowOf(sql: Queries, market: Market, id: string): Promise<Row | undefined> {
  const [row] = await sql.query<Row>(
    `SELECT ${COLUMNS} FROM publishers WHERE market_id = $1 AND id = $2 AND NOT removed`,
    [market.id, id],
  );
  return row;
}

async function checkRoom(sql: Queries, market: Market): Promise<void> {
  const [{ count }] = await sql.query<{ count: number }>(
    'SELECT count(*)::int FROM publishers WHERE market_id = $1 AND NOT removed',
    [market.id],
  );
  if (count >= LIMITS.publishersPerMarketMax)
    throw new Problem('too-large', `a market has at most ${LIMITS.publishersPerMarketMax} publishers`);
}

function withSettings(
  now: Stored,
  { floor, revenueShare, paused }: PublisherSettings,
  market: Market,
): Stored {
  const floorMicros = floor === undefined ? now.floorMicros : toMicros(floor);
  const sharePpm = revenueShare === undefined ? now.sharePpm : Math.round(revenueShare * WHOLE_SHARE_PPM);
  if (floorMicros > 0 && !('floor' in market.format.requestSchema.properties))
    throw invalid(`floor must be 0, since an auction of format ${market.settings.format} has none`);
  if (floorMicros > 0 && sharePpm === 0)
    throw invalid('floor must be 0 where revenueShare is, since no price would pay the publisher that much');
  return { floorMicros, sharePpm, paused: paused ?? now.paused };
}

function viewOf({ id, floorMicros, sharePpm, paused }: Row): PublisherView {
  return { id, floor: fromMicros(floorMicros), revenueShare: sharePpm / WHOLE_SHARE_PPM, paused };
}

function refuseUnknown(id: string): never {
  throw new Problem('not-found', `there is no publisher ${id}`);
}
