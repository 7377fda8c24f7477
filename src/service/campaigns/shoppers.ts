// A user's id is kept only as a keyed hash, its shopper, and only for the attribution window. The journal cannot
// forget, so an auction holds its shopper masked with a key of that day, and it is the key that is deleted.
import { randomBytes } from 'node:crypto';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { hmac } from '../../core/base/hmac.js';
import { ATTRIBUTION_DAYS } from '../../core/billing/purchases.js';
import { int4Array, textArray } from '../../platform/database/binary-arrays.js';
import { Database } from '../../platform/database/database.js';
import type { Queries } from '../../platform/database/sql.js';
import { andThen, type Awaitable } from '../../platform/runtime/awaitable.js';
import type { AuctionHead } from '../journal/auction-records.js';
import { DAY_MS, MINUTE_MS } from '../markets/calendar.js';
import { MarketSchedule } from '../markets/market-schedule.js';
import type { Market } from '../markets/market.js';

/** Twelve bytes, in base64url. */
const SHOPPER_LENGTH = 16;
const STAND_IN = 'stand-in-';
const BATCH_ROWS = 5_000;
const LOOK_INTERVAL_MS = 10 * MINUTE_MS;

const MAKE_KEY = `
  INSERT INTO shopper_keys AS k VALUES ($1, $2, $3) ON CONFLICT (market_id, day) DO UPDATE SET key = k.key RETURNING key`;

const FORGET = `
  WITH keys_gone AS (DELETE FROM shopper_keys WHERE market_id = $1 AND day < $3),
    gone AS (DELETE FROM shopper_clicks WHERE id = ANY (ARRAY(
      SELECT id FROM shopper_clicks WHERE market_id = $1 AND created_at < $2
      LIMIT ${BATCH_ROWS} FOR UPDATE SKIP LOCKED)) RETURNING 1)
  SELECT count(*)::int AS rows FROM gone`;

const LAST_CLICKS = `
  SELECT c.ad, (extract(epoch FROM c.created_at) * 1000)::float8 AS "atMs"
  FROM unnest($3::text[], $4::text[]) WITH ORDINALITY p (s, i, place) LEFT JOIN LATERAL (
    SELECT * FROM shopper_clicks WHERE (shopper, item) = (s, i) AND market_id + 0 = $1 AND created_at >= $2
    ORDER BY id DESC LIMIT 1) c ON true ORDER BY place`;

/** Whose ad a shopper clicked. */
export interface ClickedAd {
  auction: string;
  publisher?: string;
  bidder: string;
  campaign: string;
}

export interface Click {
  market: Market;
  shopper: string;
  auction: AuctionHead;
  winner: number;
}

/** Remembers which ads each shopper has clicked, for the purchases that may follow. */
@Injectable()
export class Shoppers implements OnModuleInit {
  /** By market and day. */
  private readonly keys = new LRUCache<string, Awaitable<string>>({ max: 10_000 });

  constructor(
    private readonly database: Database,
    private readonly schedule: MarketSchedule,
  ) {}

  onModuleInit(): void {
    this.schedule.add('storage', { name: 'forgetting shoppers', run: (market) => this.forget(market) });
  }

  /** What an auction keeps of its user. Tomorrow's key is made ahead, so only a replica's first auction waits for one. */
  seal(market: Market, auctionId: string, user: string): Awaitable<string> {
    const day = Math.floor(market.nowMs() / DAY_MS);
    void this.keyOf(market, day + 1);
    return andThen(
      this.keyOf(market, day),
      (key) => `${day} ${masked(shopperOf(market, user), key, auctionId)}`,
    );
  }

  /** Undefined if the auction had no user, or is older than the window. */
  async unseal(market: Market, { id, sealedShopper }: AuctionHead): Promise<string | undefined> {
    if (sealedShopper === undefined) return undefined;
    const [day, shopper] = sealedShopper.split(' ');
    if (Number(day) < Math.floor(windowStartMs(market) / DAY_MS)) return undefined;
    return masked(shopper, await this.keyOf(market, Number(day)), id);
  }

  async remember(queries: Queries, clicks: Click[]): Promise<void> {
    if (clicks.length === 0) return;
    await queries.query(
      `INSERT INTO shopper_clicks (market_id, shopper, item, ad, created_at)
       SELECT *, market_time(m) FROM unnest($1::int[], $2::text[], $3::text[], $4::text[]) c (m, s, i, a)`,
      [
        int4Array(clicks, ({ market }) => market.id),
        textArray(clicks, ({ shopper }) => shopper),
        textArray(clicks, ({ auction, winner }) => JSON.stringify(auction.wins[winner].item)),
        textArray(clicks, ({ auction: { id, publisher, wins }, winner }) => {
          const { bidder, campaign } = wins[winner];
          return JSON.stringify({ auction: id, publisher, bidder, campaign: campaign! } satisfies ClickedAd);
        }),
      ],
    );
  }

  /** For each item of each user in turn, the last click within the window on an ad for that item. */
  async lastClicks(
    market: Market,
    wanted: { user: string; items: string[] }[],
  ): Promise<((ClickedAd & { atMs: number }) | undefined)[]> {
    const shoppers = wanted.flatMap(({ user, items }) =>
      Array<string>(items.length).fill(shopperOf(market, user)),
    );
    const rows = await this.database.query<{ ad: string | null; atMs: number }>(LAST_CLICKS, [
      market.id,
      new Date(windowStartMs(market)),
      textArray(shoppers, String),
      textArray(
        wanted.flatMap(({ items }) => items),
        (item) => JSON.stringify(item),
      ),
    ]);
    return rows.map(({ ad, atMs }) => (ad === null ? undefined : { ...JSON.parse(ad), atMs }));
  }

  private keyOf({ id }: Market, day: number): Awaitable<string> {
    const name = `${id}/${day}`;
    const known = this.keys.get(name);
    if (known) return known;
    const making = this.database
      .query<{ key: string }>(MAKE_KEY, [id, day, randomBytes(32).toString('base64')])
      .then(([{ key }]) => key);
    this.keys.set(name, making);
    making.then(
      (key) => this.keys.set(name, key),
      () => this.keys.delete(name),
    );
    return making;
  }

  private async forget(market: Market): Promise<number> {
    const startMs = windowStartMs(market);
    const [{ rows }] = await this.database.query<{ rows: number }>(FORGET, [
      market.id,
      new Date(startMs),
      Math.floor(startMs / DAY_MS),
    ]);
    return rows === BATCH_ROWS ? 0 : LOOK_INTERVAL_MS;
  }
}

export function shopperOf({ secret }: Market, user: string): string {
  if (user.startsWith(STAND_IN)) {
    const shopper = user.slice(-SHOPPER_LENGTH);
    if (user === signedStandIn(secret, shopper)) return shopper;
  }
  return hmac(secret, `shopper ${user}`).slice(0, SHOPPER_LENGTH);
}

/** An id that has this user's shopper, for a message that must be stored before it can be dealt with. */
export function standInFor(market: Market, user: string): string {
  return signedStandIn(market.secret, shopperOf(market, user));
}

function signedStandIn(secret: Market['secret'], shopper: string): string {
  return STAND_IN + hmac(secret, `stand-in ${shopper}`).slice(0, SHOPPER_LENGTH) + shopper;
}

function windowStartMs(market: Market): number {
  const days = (market.settings.attributionDays as number | undefined) ?? ATTRIBUTION_DAYS;
  return market.nowMs() - days * DAY_MS;
}

/** Each auction has a mask of its own, so two by one shopper look unrelated. Masking twice undoes it. */
function masked(shopper: string, key: string, auctionId: string): string {
  const mask = Buffer.from(hmac(key, auctionId), 'base64url');
  const bytes = Buffer.from(shopper, 'base64url');
  for (let at = 0; at < bytes.length; at++) bytes[at] ^= mask[at];
  return bytes.toString('base64url');
}
