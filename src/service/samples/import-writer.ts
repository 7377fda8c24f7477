import { createHash } from 'node:crypto';
import { LIMITS } from '../../core/base/limits.js';
import { Problem } from '../../core/base/problem.js';
import { COLUMN, normalName } from '../../core/samples/table.js';
import type { ReadOptions } from '../../files/logs/options.js';
import type { LogReport } from '../../files/logs/reader.js';
import type { LogChunk } from '../../files/logs/rows.js';
import type { Queries, Sql } from '../../platform/database/sql.js';
import { ContentKeys } from './content-keys.js';
import { markRepeats } from './duplicates.js';
import { countedIn, type HeldChunk, HeldRows, readCounted } from './held-rows.js';
import type { LiveAuctions } from './live-auctions.js';
import { type Change, commitRecount, planRecount, type Recount } from './recount.js';
import {
  abandoned,
  addChunk,
  heldChunk,
  originOf,
  type StoredImport,
  type StoredReport,
} from './stored-imports.js';

export interface Upload {
  id: string;
  marketId: number;
  actor: string;
  pricing: string;
  options: ReadOptions;
}

export interface ImportOutcome {
  accepted: number;
  duplicates: number;
  report: StoredReport;
}

const NOTES_MAX = 20;

/** Writes one import in chunks that nothing reads, and then shows them all in one short commit. */
export class ImportWriter {
  private readonly chunks: HeldChunk[] = [];
  private readonly contentKeys = new ContentKeys();
  private readonly textHash = createHash('sha256');
  private isAscii = true;
  private lastKey: number | null = null;
  /** One chunk is stored while the next is parsed. */
  private storing: Promise<void> = Promise.resolve();

  constructor(
    private readonly database: Sql,
    private readonly upload: Upload,
    private readonly live: LiveAuctions,
  ) {}

  /** Only ASCII counts, so that a file is still known when its encoding is corrected. */
  addText(text: string): void {
    const isAscii = Buffer.byteLength(text) === text.length;
    this.isAscii &&= isAscii;
    this.textHash.update(isAscii ? text : text.replace(/[^\0-\x7f]+/g, ''), 'latin1');
  }

  async add(chunk: LogChunk): Promise<void> {
    if (!chunk.numbers.has(COLUMN.auction)) {
      const keys = this.contentKeys.next(chunk);
      chunk.numbers.set(COLUMN.auction, keys);
      this.lastKey = keys.at(-1)!;
    }
    await this.storing;
    this.storing = this.store(chunk);
    // A failure is thrown where it is next awaited.
    this.storing.catch(() => {});
  }

  /** What `commit` would answer. */
  async rehearse(log: LogReport): Promise<ImportOutcome> {
    const { change, outcomeOf } = await this.finish(log);
    return outcomeOf(await planRecount(this.database, change));
  }

  /** `check` runs in the commit, while the market is locked. */
  async commit(log: LogReport, check: (transaction: Queries) => Promise<void>): Promise<void> {
    const { change, outcomeOf } = await this.finish(log);
    await commitRecount(this.database, change, async (transaction, planned) => {
      await check(transaction);
      const { accepted, duplicates, report } = outcomeOf(planned);
      const shown = await transaction.query(
        `UPDATE imports SET state = 'visible', accepted = $2, duplicates = $3, last_key = $4, report = $5
         WHERE id = $1 AND state = 'arriving' RETURNING id`,
        [this.upload.id, accepted, duplicates, this.lastKey, JSON.stringify(report)],
      );
      if (shown.length === 0) throw abandoned();
    });
  }

  private async store(chunk: LogChunk): Promise<void> {
    const id = await addChunk(this.database, this.upload.id, chunk);
    this.chunks.push(heldChunk(this.database, id, chunk.numbers.get(COLUMN.auction)!.slice()));
    await this.live.lookUp(chunk.auctionIds);
  }

  private async finish(
    log: LogReport,
  ): Promise<{ change: Change; outcomeOf: (recount: Recount) => ImportOutcome }> {
    await this.storing;
    const { id, marketId, actor, pricing } = this.upload;
    const { rowCount, reading, hasDatedKeys } = log;
    const report = {
      ...reading,
      hasDatedKeys,
      textKey: this.textHash.digest('base64'),
      isAscii: this.isAscii,
      readingKey: this.readingKey(log),
    };
    const whole = new HeldRows(
      originOf({ id, pricing, rowCount, lastKey: this.lastKey, report }),
      this.chunks,
    );
    await checkAuctionSizes(whole);
    const live = this.live.heldLike(whole.origin);
    const liveNamesakes =
      live.chunks.length > 0 ? (await markRepeats(live, whole, { mayReplace: false })).namesakeCount : 0;
    const arriving = whole.countedRowCount < rowCount ? await this.withoutRepeats(whole) : whole;
    const leaves = ({ report: earlier }: StoredImport): boolean =>
      earlier.textKey === report.textKey && earlier.readingKey !== report.readingKey;

    const outcomeOf = ({ leaving, overlaps }: Recount): ImportOutcome => {
      const notes = [...reading.notes];
      let replaced = 0;
      if (liveNamesakes > 0) notes.push(namesakeNote(liveNamesakes, 'an auction that ran here'));
      for (const earlier of leaving) {
        replaced += earlier.accepted;
        notes.push(`This replaces import ${earlier.id}, which read the same file in another way.`);
      }
      for (const [earlierId, { replacedRowCount, namesakeCount }] of overlaps) {
        replaced += replacedRowCount;
        if (namesakeCount === 0 || notes.length >= NOTES_MAX) continue;
        notes.push(
          `${namesakeNote(namesakeCount, `one in import ${earlierId}`)} If this file corrects that one, withdraw it.`,
        );
      }
      const accepted = arriving.countedRowCount;
      return { accepted, duplicates: rowCount - accepted, report: { ...report, notes, replaced } };
    };
    return { change: { marketId, actor, arriving, leaves }, outcomeOf };
  }

  private readingKey({ reading, hasDatedKeys }: LogReport): string {
    const { pricing, options } = this.upload;
    const names = reading.columns.map(({ readAs, header }) =>
      readAs === 'feature' ? normalName(header) : readAs,
    );
    const { decimal, dates, encoding } = options;
    const parts = [pricing, names, hasDatedKeys, decimal, dates, encoding, options.case === 'ignore'];
    return createHash('sha256').update(JSON.stringify(parts)).digest('base64');
  }

  /** An auction that ran here is never withdrawn, so the rows that repeat it need not be kept. */
  private async withoutRepeats({ origin, chunks }: HeldRows): Promise<HeldRows> {
    const kept: HeldChunk[] = [];
    for (const chunk of chunks) {
      // Every chunk is written again, so that their ids stay in the file's order.
      if (countedIn(chunk) > 0) {
        const rows = await readCounted(chunk);
        const id = await addChunk(this.database, origin.id, rows);
        kept.push(heldChunk(this.database, id, rows.numbers.get(COLUMN.auction)!));
      }
      await this.database.query('DELETE FROM sample_chunks WHERE id = $1', [chunk.id]);
    }
    return new HeldRows(origin, kept);
  }
}

async function checkAuctionSizes(rows: HeldRows): Promise<void> {
  const bidCounts = new Uint16Array(rows.rowCount);
  await rows.indexOf(undefined, (auction) => {
    if (++bidCounts[auction] <= LIMITS.bidsPerAuctionMax) return;
    throw new Problem(
      'too-large',
      `more than ${LIMITS.bidsPerAuctionMax} rows share one auction_id. Is that the right column?`,
    );
  });
}

function namesakeNote(count: number, other: string): string {
  return `${count} of the auctions have the id of ${other}, but are not the same, and count as new.`;
}
