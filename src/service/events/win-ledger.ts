import { addToGroup } from '../../core/base/groups.js';
import { LIMITS } from '../../core/base/limits.js';
import { Problem } from '../../core/base/problem.js';
import {
  afterEvent,
  hasSeen,
  paidShareOf,
  PREPAID,
  stateAtAuction,
  type Win,
  type WinState,
} from '../../core/billing/billing.js';
import type { AuctionEvent } from '../../core/billing/events.js';
import { payoutNanosOf } from '../../core/billing/revenue-share.js';
import { int4Array, int8Array, textArray } from '../../platform/database/binary-arrays.js';
import { callFunction, type Queries } from '../../platform/database/sql.js';
import type { Payment } from '../campaigns/budgets.js';
import { FEW_WINS } from '../journal/auction-finder.js';
import type { AuctionHead, PlacedAuction } from '../journal/auction-records.js';
import type { Position } from '../journal/blocks.js';

/** An event as it is stored, and what it charged. */
export interface PastEvent {
  event: AuctionEvent;
  chargedNanos: bigint;
  /** The publisher's part of that. */
  payoutNanos: bigint;
  /** An impression that came after its bid had expired. */
  late?: true;
}

/** The body holds the event, with what it did beside its charge. */
function bodyOf({ event, chargedNanos, payoutNanos, late }: PastEvent): string {
  const payout = payoutNanos === chargedNanos ? undefined : String(payoutNanos);
  return JSON.stringify({ ...event, payoutNanos: payout, late });
}

function pastEventOf(body: string, charged: string): PastEvent {
  const { payoutNanos = charged, late, ...event } = JSON.parse(body);
  return { event, chargedNanos: BigInt(charged), payoutNanos: BigInt(payoutNanos), late };
}

/** One win, by its auction's position and its place among the winners. */
export interface WinRef {
  marketId: number;
  auction: PlacedAuction;
  winner: number;
}

type Turn = WinState & { turn: number };

/** A row of `win_events`. */
export interface WinEventRow extends WinRef, Turn {
  /** With the event's first win only. `key` is the id that it is stored under. */
  first?: PastEvent & { key: string };
}

/** What an event did to one win. */
export interface Effect {
  winner: number;
  before: WinState;
  /** Undefined where it makes no charge. */
  chargeNanos: bigint | undefined;
  /** Whether it is the event that bills the win, even if there was no money for that. */
  isBilling: boolean;
  /** Whether it is an impression that came too late, and so changed nothing. */
  isLate?: boolean;
  /** Whether a prepaid balance paid the charge, or took it back. */
  isPrepaid?: boolean;
}

/** Books as much of what is due for a win as may be charged. `wasPrepaid` says how its earlier charge was paid. */
export type Collect = (ref: WinRef, dueNanos: bigint, wasPrepaid: boolean) => Payment;

const keyOfWin = ({ auction, winner }: { auction: Position; winner: number }): string =>
  `${auction.commit} ${auction.place} ${winner}`;

const indexes = new WeakMap<Win[], Map<string | undefined, number[]>>();

/** The places of a bidder's wins. Where there are many wins they are indexed once, for all the events to come. */
function placesOf(bidder: string | undefined, wins: Win[]): number[] {
  if (wins.length <= FEW_WINS) return [...wins.keys()];
  let index = indexes.get(wins);
  if (!index) {
    indexes.set(wins, (index = new Map()));
    for (const [at, win] of wins.entries()) addToGroup(index, win.bidder, at);
  }
  return index.get(bidder) ?? [];
}

/** The places in `winners` that an event names. */
export function winnersNamedBy({ bidder, bid, winner }: AuctionEvent, { wins }: AuctionHead): number[] {
  const places = winner === undefined ? placesOf(bidder, wins) : [winner];
  return places.filter(
    (at) =>
      at < wins.length &&
      (bidder ?? wins[at].bidder) === wins[at].bidder &&
      (bid ?? wins[at].bid) === wins[at].bid,
  );
}

/** The states of some wins, and the events that move them, before any of it is written. */
export class WinLedger {
  readonly rows: WinEventRow[] = [];

  constructor(
    private readonly turns = new Map<string, Turn>(),
    private readonly events = new Map<string, PastEvent>(),
  ) {}

  /** Reads the last state of each win, and any event that has one of the keys. Neither grows with a win's history. */
  static async read(
    sql: Queries,
    wins: WinRef[],
    eventKeys: { marketId: number; key: string }[],
  ): Promise<WinLedger> {
    const ledger = new WinLedger();
    const found = await callFunction<{
      turns: [number, number, number, string][];
      events: [number, string, string][];
    }>(sql, 'past_events', {
      ...winArguments(wins),
      market_ids: int4Array(eventKeys, ({ marketId }) => marketId),
      ids: textArray(eventKeys, ({ key }) => key),
    });
    for (const [at, turn, seen, balance] of found.turns)
      ledger.turns.set(keyOfWin(wins[at]), { turn, seen, balanceNanos: BigInt(balance) });
    for (const [at, body, charged] of found.events)
      ledger.events.set(`${eventKeys[at].marketId}/${eventKeys[at].key}`, pastEventOf(body, charged));
    return ledger;
  }

  /** For applying events that may have to be applied again. */
  copy(): WinLedger {
    return new WinLedger(new Map(this.turns), new Map(this.events));
  }

  pastEvent(marketId: number, key: string): PastEvent | undefined {
    return this.events.get(`${marketId}/${key}`);
  }

  /** Applies a new event to its wins. It throws before it changes anything. */
  apply(
    key: string,
    event: AuctionEvent,
    wins: WinRef[],
    collect: Collect = (_, nanos) => ({ nanos, isPrepaid: false }),
    nowMs = 0,
  ): PastEvent & { effects: Effect[] } {
    const steps = wins.map((ref) => {
      const { auction, winner } = ref;
      const before = this.turns.get(keyOfWin(ref)) ?? {
        turn: 0,
        ...stateAtAuction(auction.wins[winner], auction),
      };
      if (before.turn >= LIMITS.eventsPerWinMax && event.type !== 'void')
        throw new Problem('too-large', `that win of auction ${auction.id} already has ${before.turn} events`);
      const isLate = event.type === 'impression' && !hasSeen(before, 'impression') && hasExpired(ref, nowMs);
      const after = isLate
        ? { ...before, chargeNanos: undefined }
        : afterEvent(before, event, auction.wins[winner], auction);
      return { ref, before, after, isLate };
    });
    const effects = steps.map(({ ref, before, after, isLate }): Effect => {
      const { winner, auction } = ref;
      const dueNanos = auction.isTest ? undefined : after.chargeNanos;
      if (dueNanos === undefined) return { winner, before, chargeNanos: undefined, isBilling: false, isLate };
      const { nanos, isPrepaid } = collect(ref, dueNanos, (before.seen & PREPAID) !== 0);
      if (isPrepaid) after.seen |= PREPAID;
      after.balanceNanos -= dueNanos - nanos;
      const isWaived = nanos === 0n && dueNanos > 0n;
      return {
        winner,
        before,
        chargeNanos: isWaived ? undefined : nanos,
        isBilling: dueNanos >= 0n,
        isPrepaid,
      };
    });
    const chargedNanos = effects.reduce((total, { chargeNanos = 0n }) => total + chargeNanos, 0n);
    const { sharePpm } = wins[0].auction.publisherTerms;
    const payoutNanos = effects.reduce(
      (total, { before, chargeNanos = 0n }) =>
        total + payoutNanosOf(before.balanceNanos, chargeNanos, sharePpm),
      0n,
    );
    const late = effects.every(({ isLate }) => isLate) || undefined;
    const first = { key, event, chargedNanos, payoutNanos, late };
    for (const [at, { ref, before, after }] of steps.entries()) {
      const { marketId, auction, winner } = ref;
      const row = {
        marketId,
        auction,
        winner,
        turn: before.turn + 1,
        seen: after.seen,
        balanceNanos: after.balanceNanos,
        first: at === 0 ? first : undefined,
      };
      this.turns.set(keyOfWin(ref), row);
      this.rows.push(row);
    }
    this.events.set(`${wins[0].marketId}/${key}`, first);
    return { ...first, effects };
  }
}

function hasExpired({ auction, winner }: WinRef, nowMs: number): boolean {
  const expirySeconds = auction.deliveries?.[winner].expirySeconds ?? 0;
  return expirySeconds > 0 && nowMs > auction.atMs + 1000 * expirySeconds;
}

function winArguments(wins: WinRef[]): Record<string, Buffer> {
  return {
    commits: int8Array(wins, ({ auction }) => BigInt(auction.commit)),
    places: int4Array(wins, ({ auction }) => auction.place),
    winners: int4Array(wins, ({ winner }) => winner),
  };
}

/** The rows as arguments of `store_events`, by name. */
export function rowArguments(rows: WinEventRow[]): Record<string, Buffer> {
  return {
    ...winArguments(rows),
    turns: int4Array(rows, ({ turn }) => turn),
    seens: int4Array(rows, ({ seen }) => seen),
    balances: textArray(rows, ({ balanceNanos }) => String(balanceNanos)),
    charged: textArray(rows, ({ first }) => first && String(first.chargedNanos)),
    ids: textArray(rows, ({ first }) => first?.key),
    bodies: textArray(rows, ({ first }) => first && bodyOf(first)),
  };
}

/** Reads what has become of these auctions' wins. For each win of one of them, the result gives its `paidShareOf`. */
export async function readPaidShares(
  sql: Queries,
  auctions: PlacedAuction[],
): Promise<(auction: PlacedAuction) => (number | undefined)[]> {
  const rows = await sql.query<Position & { winner: number; seen: number; balance: string }>(
    `SELECT commit::float8, place, winner, seen, balance_nanos::text AS balance
     FROM unnest($1::bigint[], $2::int[]) a (c, p),
       LATERAL (SELECT * FROM win_events WHERE (commit, place) = (c, p) ORDER BY winner, turn) e`,
    [auctions.map(({ commit }) => commit), auctions.map(({ place }) => place)],
  );
  // A win's last turn replaces its earlier ones.
  const states = new Map(
    rows.map((row) => [
      keyOfWin({ auction: row, winner: row.winner }),
      { seen: row.seen, balanceNanos: BigInt(row.balance) },
    ]),
  );
  return (auction) =>
    auction.wins.map((win, winner) => paidShareOf(states.get(keyOfWin({ auction, winner })), win, auction));
}

/** An auction's events, oldest first. */
export async function eventsOf(
  sql: Queries,
  { commit, place }: Position,
): Promise<(PastEvent & { winner: number; createdAt: Date })[]> {
  const rows = await sql.query<{ winner: number; body: string; charged: string; createdAt: Date }>(
    `SELECT winner, body, charged_nanos AS charged, created_at AS "createdAt" FROM win_events
     WHERE (commit, place) = ($1, $2) AND body IS NOT NULL ORDER BY created_at, winner, turn`,
    [commit, place],
  );
  return rows.map(({ winner, body, charged, createdAt }) => ({
    winner,
    ...pastEventOf(body, charged),
    createdAt,
  }));
}
