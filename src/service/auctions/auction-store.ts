import { Injectable } from '@nestjs/common';
import { Counter, Histogram } from 'prom-client';
import { Config } from '../../platform/config/config.js';
import { float8Array, int4Array, int8Array, textArray } from '../../platform/database/binary-arrays.js';
import { Database } from '../../platform/database/database.js';
import type { Auction } from '../../platform/database/generated/client.js';
import type { Queries } from '../../platform/database/sql.js';
import { Batcher } from '../../platform/runtime/batcher.js';
import type { ClearedAuction } from './clear.js';

const storedAuctions = new Counter({
  name: 'outcry_auctions_total',
  help: 'Auctions stored by this process',
});
const commitSeconds = new Histogram({
  name: 'outcry_commit_seconds',
  help: 'The time to commit one batch of auctions',
  buckets: [0.001, 0.002, 0.005, 0.01, 0.025, 0.1, 0.5, 2],
});

/** One batch is inserted while another waits for the disk. */
const COMMITS_AT_ONCE = 2;

/** The requests go last, since `pg` copies all that it has so far whenever its buffer grows. */
const STORE = 'SELECT store_auctions($1,$2,$3,$4,$5,$6,$7,$8,$9,$10,$11,$12,$17,$13,$14,$15,$16) AS keys';

function byKey(a: ClearedAuction, b: ClearedAuction): number {
  return a.market.id - b.market.id || (a.id < b.id ? -1 : a.id > b.id ? 1 : 0);
}

/** Postgres refuses a product that underflows, which a tiny quality weight would bring about. */
function squarable(value: number): number {
  return Math.abs(value) < 1e-100 ? 0 : value;
}

function bytesOf(auctions: ClearedAuction[]): number {
  let bytes = 0;
  for (const { requestJson, attachmentJson } of auctions)
    bytes += requestJson.length + (attachmentJson?.length ?? 0);
  return bytes;
}

/** The one way that auctions reach the database. */
@Injectable()
export class AuctionStore {
  private readonly commits = new Batcher(
    (auctions: ClearedAuction[]) => this.insert(this.database, auctions),
    COMMITS_AT_ONCE,
  );
  private readonly wholeCommits = new Batcher((sets: ClearedAuction[][]) => this.commitWhole(sets));

  constructor(
    private readonly database: Database,
    private readonly config: Config,
  ) {}

  /** Commits each set whole or not at all, with others that are waiting. False marks one with a taken id. */
  async commit(sets: ClearedAuction[][]): Promise<boolean[]> {
    if (sets.length === 0) return [];
    if (sets.some((set) => set.length > 1)) return this.wholeCommits.submit(sets, bytesOf(sets.flat()));
    const auctions = sets.map((set) => set[0]);
    return this.commits.submit(auctions, bytesOf(auctions));
  }

  /** False marks a set that went in only in part or not at all. After one, the caller must roll back. */
  async insertWhole(transaction: Queries, sets: ClearedAuction[][]): Promise<boolean[]> {
    const isStored = await this.insert(transaction, sets.flat());
    return sets.map((set) => !isStored.splice(0, set.length).includes(false));
  }

  /** A set with a taken id undoes the batch, which is then tried without it. */
  private async commitWhole(sets: ClearedAuction[][]): Promise<boolean[]> {
    let taken = -1;
    try {
      return await this.database.transaction(async (transaction) => {
        const isStored = await this.insertWhole(transaction, sets);
        taken = isStored.findIndex((isWhole, at) => !isWhole && sets[at].length > 1);
        if (taken >= 0) throw new Error('a set was stored in part');
        return isStored;
      });
    } catch (error) {
      if (taken < 0) throw error;
      return (await this.commitWhole(sets.toSpliced(taken, 1))).toSpliced(taken, 0, false);
    }
  }

  /** One statement. It passes over an auction whose id is taken, or was quoted under other terms. */
  private async insert(queries: Queries, auctions: ClearedAuction[]): Promise<boolean[]> {
    const rows = auctions
      .toSorted(byKey)
      .filter((row, at, sorted) => at === 0 || byKey(row, sorted[at - 1]) !== 0);
    const stopTimer = commitSeconds.startTimer();
    const [{ keys }] = await queries.query<{ keys: string[] | null }>(STORE, [
      int4Array(rows, (row) => row.market.id),
      textArray(rows, (row) => row.id),
      int4Array(rows, (row) => row.market.settingsVersion),
      int4Array(rows, (row) => row.terms.version),
      int4Array(rows, (row) => row.terms.arm),
      int4Array(rows, (row) => row.signalBand),
      int4Array(rows, (row) => row.bidCount),
      int4Array(rows, (row) => row.winnerCount),
      int4Array(rows, (row) => Number(row.test)),
      int8Array(rows, (row) => row.revenueMicros),
      float8Array(rows, (row) => squarable(row.gainMicros)),
      float8Array(rows, (row) => squarable(row.shadowLiftMicros)),
      textArray(rows, (row) => row.answerJson),
      textArray(rows, (row) => row.traceJson),
      textArray(rows, (row) => row.attachmentJson),
      this.config.KAFKA_BROKERS !== undefined,
      textArray(rows, (row) => row.requestJson),
    ]);
    stopTimer();
    storedAuctions.inc(keys?.length ?? rows.length);
    if (!keys && rows.length === auctions.length) return auctions.map(() => true);
    // Of two with one id, the sort kept the first in front, and that is the one stored.
    const unclaimed = new Set(keys ?? rows.map((row) => `${row.market.id}/${row.id}`));
    return auctions.map((auction) => unclaimed.delete(`${auction.market.id}/${auction.id}`));
  }

  async find(marketId: number, ids: readonly string[]): Promise<Map<string, Auction>> {
    const auctions = await this.database.prisma.auction.findMany({
      where: { marketId, id: { in: [...ids] } },
    });
    return new Map(auctions.map((auction) => [auction.id, auction]));
  }
}
