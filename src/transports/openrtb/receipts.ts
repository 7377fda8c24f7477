import { Injectable } from '@nestjs/common';
import { avalanche, hashText } from '../../core/base/hash.js';
import { idReused } from '../../core/base/retries.js';
import { Database } from '../../platform/database/database.js';
import { Batcher } from '../../platform/runtime/batcher.js';
import { AuctionStore } from '../../service/auctions/auction-store.js';
import type { Market } from '../../service/markets/market.js';
import { readJson, writeJson } from './protocol/long-integers.js';
import type { LossCode } from './protocol/loss-codes.js';
import type { MacroValues } from './protocol/macros.js';
import type { BidResponse } from './sale/answer.js';

/** What is stored with each imp's auction, as its attachment's `openrtb`. */
export interface Receipt {
  /** The bids that are not in the auction. Those for no known imp are with the first. */
  refused?: { bidder: string; seat?: string; price: number; currency: string; code: LossCode }[];
  billing?: { bidder: string; bid: string; burl: string; macros: MacroValues }[];
  /** These two are with the first imp only. A null answer is a 204. */
  fingerprint?: number;
  answer?: BidResponse | null;
}

export function attachmentOf(receipt: Receipt): string {
  return writeJson({ openrtb: receipt });
}

export function receiptOf(attachmentJson: string | null): Receipt | undefined {
  return attachmentJson === null ? undefined : (readJson(attachmentJson) as { openrtb?: Receipt }).openrtb;
}

/** Tells a retry from another request with the same id, whatever the order of its fields. It is too short to give away what it hashes. */
export function fingerprintOf(value: unknown, seed = 0): number {
  if (typeof value !== 'object' || value === null) return hashText(String(value), seed);
  let total = seed;
  for (const [key, inner] of Object.entries(value))
    total = (total + fingerprintOf(inner, hashText(key, seed))) | 0;
  return avalanche(total);
}

/** How many of the latest request ids a replica is sure to know without asking the database. */
const RECENT_COUNT = 50_000;

interface Amendment {
  marketId: number;
  id: string;
  attachment: string;
}

/** Gives a retry the first answer. The database decides; memory only spares the bidders a second request. */
@Injectable()
export class Receipts {
  private readonly underWay = new Map<string, Promise<BidResponse | null>>();
  private recent = new Set<string>();
  private older = new Set<string>();
  private readonly amendments = new Batcher((rows: Amendment[]) => this.update(rows));

  constructor(
    private readonly store: AuctionStore,
    private readonly database: Database,
  ) {}

  async once(
    market: Market,
    id: string,
    fingerprint: number,
    sell: () => Promise<BidResponse | null>,
  ): Promise<BidResponse | null> {
    const key = `${market.id}/${id}`;
    for (let first; (first = this.underWay.get(key));) await first.catch(() => {});
    const isKnown = this.recent.has(key) || this.older.has(key);
    const selling = isKnown
      ? this.storedAnswer(market, id, fingerprint).then((stored) => (stored === undefined ? sell() : stored))
      : sell();
    this.underWay.set(key, selling);
    try {
      return await selling;
    } finally {
      this.underWay.delete(key);
      if (this.recent.add(key).size > RECENT_COUNT) [this.older, this.recent] = [this.recent, new Set()];
    }
  }

  /** Undefined if no auction has this id. */
  async storedAnswer(
    market: Market,
    id: string,
    fingerprint: number,
  ): Promise<BidResponse | null | undefined> {
    const first = (await this.store.find(market.id, [id])).get(id);
    if (!first) return undefined;
    const receipt = receiptOf(first.attachment);
    if (receipt?.fingerprint !== fingerprint) throw idReused('an auction', id);
    return receipt.answer;
  }

  /** For an answer that gained markup after its commit. */
  async amend(market: Market, id: string, receipt: Receipt): Promise<void> {
    const attachment = attachmentOf(receipt);
    await this.amendments.submit([{ marketId: market.id, id, attachment }], attachment.length);
  }

  private async update(rows: Amendment[]): Promise<Amendment[]> {
    await this.database.query(
      `UPDATE auctions a SET attachment = new.attachment
       FROM unnest($1::int[], $2::text[], $3::text[]) new(market_id, id, attachment)
       WHERE (a.market_id, a.id) = (new.market_id, new.id)`,
      [
        rows.map(({ marketId }) => marketId),
        rows.map(({ id }) => id),
        rows.map(({ attachment }) => attachment),
      ],
    );
    return rows;
  }
}
