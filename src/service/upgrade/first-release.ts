// Moves what the first release stored, a row for each auction and event, into blocks, and makes charges of its past
// wins. Each step is one transaction that deletes what it moved, so it resumes after a kill, and replicas may share it.

import { NANOS_PER_UNIT } from '../../core/base/money.js';
import { priceNanos, winsOf } from '../../core/billing/billing.js';
import { PLAIN_TERMS } from '../../core/billing/revenue-share.js';
import type { AuctionEvent } from '../../core/billing/events.js';
import type { BaseRequest } from '../../core/contracts/format.js';
import { formatNamed } from '../../core/formats/registry.js';
import { hexInt8Array } from '../../platform/database/binary-arrays.js';
import { holdLock } from '../../platform/database/locks.js';
import { type Queries, Sql } from '../../platform/database/sql.js';
import { log } from '../../platform/runtime/log.js';
import { parseStoredRequest } from '../../core/formats/single-price/terms/ads.js';
import { sellerCostOf } from '../auctions/replays.js';
import { chargeFor } from '../books/book-entries.js';
import { biddingsOf, PartyTotals } from '../books/party-totals.js';
import { rowArguments, WinLedger, winnersNamedBy } from '../events/win-ledger.js';
import { commitsUnder, firstKey, keysOf, markShared, spareKey } from '../journal/auction-keys.js';
import { afterRequest, type AuctionHead, headText, type StoredAuction } from '../journal/auction-records.js';
import { type JournalRecord, KIND } from '../journal/blocks.js';
import { chargeText, type NewCharge } from '../journal/charge-records.js';
import type { KeptPart } from '../journal/kept-parts.js';
import { insertPacked, PACKED_BLOCK, packRecords } from '../journal/packing.js';
import { Calendar } from '../markets/calendar.js';
import { type MarketSettings, withNewerDefaults } from '../markets/settings.js';
import { splitReceipt } from './first-receipts.js';

const STEP_TIMEOUT_MS = 600_000;
const PROGRESS_INTERVAL_MS = 2_000;

interface OldMarket {
  id: number;
  name: string;
  secret: string;
  calendar: Calendar;
  tokenDays: number;
  settingsByVersion: Record<number, MarketSettings>;
}

interface OldAuction extends Pick<
  StoredAuction,
  | 'id'
  | 'settingsVersion'
  | 'model'
  | 'arm'
  | 'signalBand'
  | 'bidCount'
  | 'isTest'
  | 'atMs'
  | 'quotedReserveMicros'
  | 'request'
  | 'answer'
  | 'trace'
  | 'attachment'
> {
  /** In full, since a `Date` would drop the microseconds. */
  createdAt: string;
  events: { body: string; at: string }[] | null;
}

/** The oldest auctions from `$2` on, up to a block's worth. */
const TAKE = `
  WITH taken AS (
    DELETE FROM unconverted_auctions WHERE ctid = ANY (ARRAY(
      SELECT ctid FROM (
        SELECT ctid, sum(bytes) OVER (ORDER BY created_at, id) - bytes AS ahead FROM (
          SELECT ctid, created_at, id, octet_length(request) + octet_length(answer) + coalesce(octet_length(attachment), 0) AS bytes
          FROM unconverted_auctions WHERE market_id = $1 AND created_at >= $2 ORDER BY created_at, id LIMIT (SELECT ${PACKED_BLOCK.records})
        ) oldest
      ) sized WHERE ahead < ${PACKED_BLOCK.bytes}
    )) RETURNING *
  )
  SELECT id, settings_version AS "settingsVersion", model, arm, signal_band AS "signalBand", bid_count AS "bidCount", test AS "isTest",
    floor(extract(epoch FROM created_at) * 1000)::float8 AS "atMs", created_at::text AS "createdAt",
    quoted_reserve_micros::float8 AS "quotedReserveMicros", request, answer, trace, attachment,
    (SELECT json_agg(json_build_object('body', body, 'at', e.created_at) ORDER BY e.created_at, e.id)
     FROM unconverted_events e WHERE market_id = $1 AND auction_id = taken.id) AS events
  FROM taken ORDER BY created_at, id`;

/** That release had no time zone, and a market's is fixed by its first charge. */
const SET_TIME_ZONE = `
  WITH zoned AS (
    INSERT INTO settings_versions
    SELECT id, version + 1, (settings::jsonb || jsonb_build_object('timeZone', $1::text))::json
    FROM markets JOIN settings_versions ON (market_id, version) = (id, settings_version)
    WHERE settings->>'timeZone' IS NULL AND NOT EXISTS (SELECT FROM packed_blocks WHERE market_id = id)
    ON CONFLICT DO NOTHING RETURNING market_id, version
  )
  UPDATE markets SET settings_version = version, revision = revision + 1 FROM zoned WHERE id = market_id`;

/** That release's totals had gains net of costs, and no costs. Each goes to the minute, hour or day that holds its gain. */
const ADD_COSTS = `
  INSERT INTO tallies AS t (market_id, at, settings_version, model, arm, signal_band, cost_nanos, auctions, sold, samples,
    cleared_nanos, billed_nanos, gain_micros, gain_squares, shadow_lift_micros, shadow_lift_squares)
  SELECT $1, held.at, "settingsVersion", model, arm, "signalBand", sum("costNanos"), 0, 0, 0, 0, 0, 0, 0, 0, 0
  FROM json_to_recordset($2) c ("createdAt" timestamptz, "settingsVersion" int, model int, arm int, "signalBand" int, "costNanos" float8),
    LATERAL (
      SELECT at FROM all_tallies WHERE market_id = $1 AND at <= "createdAt" AND auctions > 0
        AND (settings_version, model, arm, signal_band) = ("settingsVersion", c.model, c.arm, "signalBand")
      ORDER BY at DESC LIMIT 1
    ) held
  GROUP BY 2, 3, 4, 5, 6
  ON CONFLICT (market_id, at, settings_version, model, arm, signal_band) DO UPDATE SET cost_nanos = t.cost_nanos + excluded.cost_nanos`;

const BEGIN_COMMIT = `SELECT nextval('commit_numbers')::float8 AS commit, extract(epoch FROM now())::float8 * 1000 AS "nowMs"`;

const ADD_EVENTS = `
  INSERT INTO win_events SELECT c, at, $1, p, w, t, s, balance::numeric, charge::numeric, i, b
  FROM unnest($2::timestamptz[], $3::bigint[], $4::int[], $5::int[], $6::int[], $7::int[], $8::text[], $9::text[], $10::text[], $11::text[])
    e (at, c, p, w, t, s, balance, charge, i, b)`;

const KEEP_PARTS = `
  INSERT INTO kept_parts SELECT $1, to_timestamp("expiresAtMs" / 1000), $2, place, part, content
  FROM json_to_recordset($3) k ("expiresAtMs" float8, place int, part int, content text)`;

export async function convertFirstRelease(sql: Sql, timeZone: string | undefined): Promise<void> {
  const slow = {
    timeoutMs: STEP_TIMEOUT_MS,
    begin: 'BEGIN; SET LOCAL enable_seqscan = off; SET LOCAL jit = off',
  };
  const [{ hasRows }] = await sql.query<{ hasRows: boolean }>(
    `SELECT pg_relation_size('unconverted_auctions') + pg_relation_size('unconverted_events') > 0 AS "hasRows"`,
  );
  if (!hasRows) return;
  if (timeZone) await sql.query(SET_TIME_ZONE, [timeZone]);
  const markets = await sql.query<Omit<OldMarket, 'calendar' | 'tokenDays'>>(
    `SELECT id, name, secret, (SELECT json_object_agg(version, settings) FROM settings_versions WHERE market_id = id) AS "settingsByVersion"
     FROM markets ORDER BY id`,
  );
  const [{ total }] = await sql.transaction(
    (transaction) =>
      transaction.query<{ total: number }>('SELECT count(*)::float8 AS total FROM unconverted_auctions'),
    { ...slow, begin: 'BEGIN' },
  );
  let [converted, loggedAtMs] = [0, -Infinity];
  for (const stored of markets) {
    const settings = withNewerDefaults(Object.values(stored.settingsByVersion).at(-1)!);
    const market = { ...stored, calendar: new Calendar(settings.timeZone), tokenDays: settings.tokenDays };
    for (let from = '-infinity'; ;) {
      const moved = await sql.transaction((transaction) => convertStep(transaction, market, from), slow);
      if (moved.length === 0) break;
      from = moved[moved.length - 1].createdAt;
      converted += moved.length;
      if (performance.now() - loggedAtMs < PROGRESS_INTERVAL_MS) continue;
      loggedAtMs = performance.now();
      log.info(
        { market: market.name, converted, total },
        `upgrading stored auctions: ${Math.floor((100 * converted) / total)}%`,
      );
    }
  }
  await sql.transaction(async (transaction) => {
    await holdLock(transaction, 'unconverted_auctions');
    await transaction.query('TRUNCATE unconverted_auctions, unconverted_events');
  }, slow);
  log.info({ converted }, 'upgrading stored auctions: done');
}

async function convertStep(transaction: Queries, market: OldMarket, from: string): Promise<OldAuction[]> {
  await holdLock(transaction, 'unconverted_auctions');
  const rows = await transaction.query<OldAuction>(TAKE, [market.id, from]);
  if (rows.length === 0) return rows;
  const [{ commit, nowMs }] = await transaction.query<{ commit: number; nowMs: number }>(BEGIN_COMMIT);
  const [totals, ledger] = [new PartyTotals(market), new WinLedger()];
  const [auctions, charges, eventTimes]: [JournalRecord[], JournalRecord[], string[]] = [[], [], []];
  const costs: object[] = [];
  const keptParts: (KeptPart & { place: number })[] = [];

  for (const [place, row] of rows.entries()) {
    const request = parseStoredRequest(row.request);
    const head = billingHeadOf(row, request, market.settingsByVersion[row.settingsVersion]);
    const receipt =
      row.attachment === null
        ? undefined
        : splitReceipt(row.attachment, head.wins, row.atMs, market.tokenDays);
    const auction = { ...row, ...head, deliveries: receipt?.deliveries, commit, place };
    for (const kept of receipt?.keptParts ?? [])
      if (kept.expiresAtMs > nowMs) keptParts.push({ place, ...kept });
    auctions.push({
      ...auction,
      head: headText(auction),
      body: row.request + afterRequest(row.answer, row.trace, receipt?.attachment),
    });
    totals.addAuction(auction, biddingsOf(request));
    // Only a gain by the click needs its cost to be restated in billed money.
    const cost = auction.priceUnit === 'click' && !auction.isTest ? sellerCostOf(request, auction.filled) : 0;
    if (cost > 0) {
      const { createdAt, settingsVersion, model, arm, signalBand } = row;
      costs.push({ createdAt, settingsVersion, model, arm, signalBand, costNanos: cost * NANOS_PER_UNIT });
    }
    // That release's reports dated what an event billed by its auction. These charges agree with them.
    const charge = (fields: NewCharge): void => {
      const position = { commit, place: charges.length, atMs: row.atMs };
      charges.push({ ...position, head: chargeText(fields), body: undefined, quotedReserveMicros: null });
      totals.addCharge({ ...fields, ...position });
    };
    if (auction.priceUnit === 'sale' && !auction.isTest)
      for (const win of auction.wins) charge(chargeFor(auction, win, 'sale', priceNanos(win, auction)));
    for (const { body, at } of row.events ?? []) {
      const event: AuctionEvent & { id: string } = JSON.parse(body);
      const wins = winnersNamedBy(event, auction).map((winner) => ({ marketId: market.id, auction, winner }));
      for (const { winner, chargeNanos } of ledger.apply(event.id, event, wins).effects) {
        eventTimes.push(at);
        if (chargeNanos !== undefined)
          charge(chargeFor(auction, auction.wins[winner], event.type, chargeNanos, event));
      }
    }
  }

  for (const [kind, records] of [
    [KIND.auctions, auctions],
    [KIND.charges, charges],
  ] as const)
    if (records.length > 0) await insertPacked(transaction, market.id, kind, packRecords({ kind, records }));
  await insertKeys(
    transaction,
    rows.map(({ id }) => keysOf(market.secret, id)),
    commit,
  );
  await transaction.query(ADD_EVENTS, [market.id, eventTimes, ...Object.values(rowArguments(ledger.rows))]);
  if (keptParts.length > 0)
    await transaction.query(KEEP_PARTS, [commit, market.id, JSON.stringify(keptParts)]);
  if (costs.length > 0) await transaction.query(ADD_COSTS, [market.id, JSON.stringify(costs)]);
  await totals.save(transaction);
  return rows;
}

function billingHeadOf(
  row: OldAuction,
  request: BaseRequest,
  settings: MarketSettings,
): Omit<AuctionHead, keyof OldAuction> {
  const format = formatNamed(settings.format);
  const { winners } = JSON.parse(row.answer);
  const hasAttachment = row.attachment !== null;
  return {
    ...format.fill(request, winners, settings),
    hasAttachment,
    priceUnit: settings.priceUnit,
    impressions: 1,
    publisherTerms: PLAIN_TERMS,
    // Only OpenRTB stored an attachment, and it kept its publisher among the features.
    publisher: hasAttachment ? Object(request).features?.publisher : undefined,
    tokenExpiryMinute: 0,
    wins: winsOf(format, request, winners, JSON.parse(row.trace)),
  };
}

/** Of two ids with one first key, the later takes its spare. */
async function insertKeys(transaction: Queries, keys: string[], commit: number): Promise<void> {
  const insert = (some: string[]): Promise<{ key: string }[]> =>
    transaction.query(
      `INSERT INTO auction_keys SELECT unnest($1::bigint[]), $2 ON CONFLICT DO NOTHING RETURNING lpad(to_hex(key), 16, '0') AS key`,
      [hexInt8Array(some), commit],
    );
  const added = new Set((await insert(keys.map(firstKey))).map(({ key }) => key));
  for (const displaced of keys.filter((both) => !added.delete(firstKey(both)))) {
    const [owner] = await commitsUnder(transaction, [firstKey(displaced)]);
    await markShared(transaction, firstKey(displaced), owner!);
    await insert([spareKey(displaced)]);
  }
}
