import { on } from 'node:events';
import { Worker } from 'node:worker_threads';
import { Injectable } from '@nestjs/common';
import { Gauge } from 'prom-client';
import { LIMITS } from '../../core/base/limits.js';
import { Problem } from '../../core/base/problem.js';
import type { FileFormat } from '../../files/output/file-formats.js';
import { Database } from '../../platform/database/database.js';
import { settledCommit } from '../books/settled-commit.js';
import { placedAuctionOf } from '../journal/auction-records.js';
import { type JournalRecord, KIND } from '../journal/blocks.js';
import { scanJournal } from '../journal/journal.js';
import { isServed } from '../markets/arms.js';
import type { Market } from '../markets/market.js';
import { MarketsService } from '../markets/markets.service.js';
import { type AuctionFilter, partiesOf, textTestOf } from './auction-filter.js';
import type { Batch, ExportTask } from './bid-export.worker.js';
import { readPastModel } from './past-models.js';

/** Small enough that a batch's rows are collected young, and that copying it does not hold up the serving thread. */
const BATCH_BYTES = 128 * 1024;
/** The thread works on these while the next blocks are read. */
const BATCHES_AHEAD = 16;
/** An export with no end stops about now, or in a busy market it never would. Replicas' clocks differ by less. */
const OPEN_END_MS = 1_000;

const running = new Gauge({
  name: 'outcry_exports_in_progress',
  help: 'Exports of bids that are being sent',
});

/** Streams a market's bids as a file. Rows are made and encoded on a thread of the export's own. */
@Injectable()
export class BidExport {
  private readonly counts = { all: 0, limited: 0 };

  constructor(
    private readonly database: Database,
    private readonly markets: MarketsService,
  ) {}

  /** The file's bytes, oldest auction first. It reads only as fast as they are taken, and stops at `signal`. */
  async *chunks(
    market: Market,
    filter: AuctionFilter,
    fileFormat: FileFormat,
    signal: AbortSignal,
  ): AsyncGenerator<Uint8Array> {
    const backlog = new Int32Array(new SharedArrayBuffer(4));
    const task: ExportTask = { fileFormat, marketFormat: market.settings.format, filter, backlog };
    const release = this.admit(filter.side !== undefined);
    let worker: Worker | undefined;
    try {
      worker = new Worker(new URL('bid-export.worker.js', import.meta.url), { workerData: task });
      // An error that comes once nobody waits for the thread must not end the process.
      worker.on('error', () => {});
      const answers = on(worker, 'message', { signal });
      const nextAnswer = async function* (): AsyncGenerator<Uint8Array> {
        for (let piece: Uint8Array | null; (piece = (await answers.next()).value[0]);) {
          yield piece;
          Atomics.sub(backlog, 0, piece.length);
          Atomics.notify(backlog, 0);
        }
      };
      let unanswered = 0;
      for await (const batch of this.batches(market, filter, signal)) {
        worker.postMessage(batch);
        if (unanswered < BATCHES_AHEAD) unanswered++;
        else yield* nextAnswer();
      }
      worker.postMessage(null);
      for (; unanswered >= 0; unanswered--) yield* nextAnswer();
    } finally {
      release();
      await worker?.terminate();
    }
  }

  /** Bidders and publishers together get half of the room, so that they cannot shut out the operator. */
  private admit(isLimited: boolean): () => void {
    const { counts } = this;
    if (counts.all >= LIMITS.exportsAtOnceMax || (isLimited && 2 * counts.limited >= LIMITS.exportsAtOnceMax))
      throw new Problem('overloaded', 'too many exports are in progress; try again later');
    const count = (change: number): void => {
      running.set((counts.all += change));
      if (isLimited) counts.limited += change;
    };
    count(1);
    return () => count(-1);
  }

  private async *batches(market: Market, filter: AuctionFilter, signal: AbortSignal): AsyncGenerator<Batch> {
    const { fromMs, toMs = market.nowMs() + OPEN_END_MS } = filter;
    const search = {
      marketId: market.id,
      kind: KIND.auctions,
      withBodies: true,
      fromMs,
      toMs,
      parties: partiesOf(filter),
      lastCommit: await settledCommit(this.database),
    };
    const mayMatch = textTestOf(filter);
    const sentVersions = new Set<number>();
    let models: Batch['models'] = new Map();
    let [records, bytes] = [[] as JournalRecord[], 0];
    const takeBatch = async (): Promise<Batch> => {
      const heads = records.map(placedAuctionOf);
      const lastModels = models;
      models = new Map();
      // A bidder or a publisher is shown nothing that needs the model.
      for (const head of filter.side ? [] : heads) {
        if (!isServed(head.arm) || models.has(head.model)) continue;
        models.set(
          head.model,
          lastModels.has(head.model) ? undefined : await readPastModel(this.database, market, head),
        );
      }
      const versions = [...new Set(heads.map(({ settingsVersion }) => settingsVersion))].filter(
        (version) => !sentVersions.has(version),
      );
      for (const version of versions) sentVersions.add(version);
      const settings =
        versions.length > 0 ? await this.markets.settingsHistory(market.id, versions) : new Map();
      const batch = { records, settings, models };
      [records, bytes] = [[], 0];
      return batch;
    };
    for await (const block of scanJournal(this.database, search)) {
      signal.throwIfAborted();
      for (const record of block.records.filter(mayMatch)) {
        records.push(record);
        if ((bytes += record.body!.length) >= BATCH_BYTES) yield await takeBatch();
      }
    }
    yield await takeBatch();
  }
}
