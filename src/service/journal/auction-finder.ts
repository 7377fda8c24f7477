import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { addToGroup } from '../../core/base/groups.js';
import { Database } from '../../platform/database/database.js';
import type { MarketRow } from '../markets/market.js';
import { commitsUnder, firstKey, keysOf, markShared, spareKey } from './auction-keys.js';
import {
  idJsonOf,
  type PlacedAuction,
  placedAuctionOf,
  type StoredAuction,
  storedAuctionOf,
} from './auction-records.js';
import { type JournalRecord, KIND } from './blocks.js';
import { readCommits } from './journal.js';
import { ANSWER_PART } from './kept-parts.js';

/** Enough for the last fifty thousand auctions or so, which is where most events fall. */
const CACHED_HEAD_BYTES_MAX = 16 * 1024 * 1024;
const RECORD_OVERHEAD_BYTES = 200;

/** Up to this many, an auction's wins are read again for each event. */
export const FEW_WINS = 8;

type Owner = Pick<MarketRow, 'id' | 'secret'>;
/** One commit's records, by the JSON of their ids. */
type CommitRecords = Map<string, JournalRecord>;

/** Finds stored auctions by their ids. */
@Injectable()
export class AuctionFinder {
  /** A record never changes, and is looked for here only while its key exists. */
  private readonly headsByCommit = new LRUCache<number, CommitRecords>({
    maxSize: CACHED_HEAD_BYTES_MAX,
    sizeCalculation: (records) =>
      [...records.values()].reduce((bytes, { head }) => bytes + head.length + RECORD_OVERHEAD_BYTES, 1),
  });
  /** So that each of a thousand clicks on one auction does not read its thousand wins again. */
  private readonly largeHeads = new WeakMap<JournalRecord, PlacedAuction>();
  /** The keys of ids whose first key was found to be another's. */
  private readonly displaced = new Set<string>();

  constructor(private readonly database: Database) {}

  /** The key under which an auction is to be stored. */
  keyFor({ secret }: Owner, id: string): string {
    const keys = keysOf(secret, id);
    return this.displaced.size > 0 && this.displaced.has(keys) ? spareKey(keys) : firstKey(keys);
  }

  async find(market: Owner, ids: readonly string[]): Promise<Map<string, StoredAuction>> {
    const records = await this.locate(market, ids, true);
    const found = new Map([...records].map(([id, record]) => [id, storedAuctionOf(record)]));
    await this.addKeptAnswers([...found.values()].filter(({ hasAttachment }) => hasAttachment));
    return found;
  }

  async findHeads(market: Owner, ids: readonly string[]): Promise<Map<string, PlacedAuction>> {
    const found = new Map<string, PlacedAuction>();
    for (const [id, record] of await this.locate(market, ids, false)) {
      const auction = this.largeHeads.get(record) ?? placedAuctionOf(record);
      if (auction.wins.length > FEW_WINS) this.largeHeads.set(record, auction);
      found.set(id, auction);
    }
    return found;
  }

  private async locate(
    market: Owner,
    asked: readonly string[],
    withBodies: boolean,
  ): Promise<Map<string, JournalRecord>> {
    const ids = [...new Set(asked)];
    const keys = ids.map((id) => keysOf(market.secret, id));
    const commits = await commitsUnder(this.database, keys.map(firstKey));
    const found = await this.read(market, ids, commits, withBodies);
    // With ten billion auctions stored, one new id in two billion has the first key of another.
    for (const [at, id] of ids.entries()) {
      const commit = commits[at];
      if (commit === null || found.has(id)) continue;
      if (commit > 0 && !(await markShared(this.database, firstKey(keys[at]), commit))) continue;
      this.displaced.add(keys[at]);
      const spare = await this.read(
        market,
        [id],
        await commitsUnder(this.database, [spareKey(keys[at])]),
        withBodies,
      );
      for (const record of spare.values()) found.set(id, record);
    }
    return found;
  }

  private async read(
    market: Owner,
    ids: string[],
    commits: (number | null)[],
    withBodies: boolean,
  ): Promise<Map<string, JournalRecord>> {
    const found = new Map<string, JournalRecord>();
    const wanted = new Map<number, string[]>();
    for (const [at, commit] of commits.entries())
      if (commit !== null) addToGroup(wanted, Math.abs(commit), ids[at]);
    const take = (commit: number, records: CommitRecords | undefined): void => {
      if (!records) return;
      for (const id of wanted.get(commit) ?? []) {
        const record = records.get(JSON.stringify(id));
        if (record) found.set(id, record);
      }
      wanted.delete(commit);
    };
    if (!withBodies) for (const commit of wanted.keys()) take(commit, this.headsByCommit.get(commit));
    for await (const block of readCommits(
      this.database,
      market.id,
      KIND.auctions,
      [...wanted.keys()],
      withBodies,
    )) {
      for (const [commit, records] of byCommit(block)) {
        if (!withBodies) this.headsByCommit.set(commit, records);
        take(commit, records);
      }
    }
    return found;
  }

  private async addKeptAnswers(auctions: StoredAuction[]): Promise<void> {
    if (auctions.length === 0) return;
    const rows = await this.database.query<{ answer: string | null }>(
      `SELECT (SELECT content FROM kept_parts WHERE (commit, place, part) = (c, p, ${ANSWER_PART})) AS answer
       FROM unnest($1::bigint[], $2::int[]) WITH ORDINALITY a (c, p, at) ORDER BY at`,
      [auctions.map(({ commit }) => commit), auctions.map(({ place }) => place)],
    );
    for (const [at, { answer }] of rows.entries()) if (answer !== null) auctions[at].keptAnswer = answer;
  }
}

function byCommit(block: JournalRecord[]): Map<number, CommitRecords> {
  const commits = new Map<number, CommitRecords>();
  for (const record of block) {
    const records = commits.get(record.commit) ?? new Map<string, JournalRecord>();
    commits.set(record.commit, records.set(idJsonOf(record), record));
  }
  return commits;
}
