import { LIMITS } from '../../core/base/limits.js';
import { withCommonFeatures } from '../../core/samples/common-features.js';
import { concatRows, groupIntoAuctions } from '../../core/samples/merge.js';
import {
  COLUMN,
  filterRows,
  type SampleRows,
  type Samples,
  sliceAuctions,
} from '../../core/samples/table.js';
import { countAtMost } from '../../core/base/statistics.js';

interface Piece {
  /** Orders rows of equal time. */
  place: number;
  rows: SampleRows;
}

/** Gathers pieces of history, keeping in memory little more than the newest rows that are wanted. */
export class NewestRows {
  private pieces: Piece[] = [];
  private rowCount = 0;
  /** There are enough rows from this time on. */
  private cutoffMs = -Infinity;
  /** Has room for the auction that the cut falls in, which is dropped whole. */
  private readonly keptMax: number;

  constructor(private readonly wantedCount: number) {
    this.keptMax = wantedCount + Math.min(wantedCount, LIMITS.bidsPerAuctionMax);
  }

  /** Whether rows up to this time could still be among the newest. */
  wants(newestMs: number): boolean {
    return newestMs > this.cutoffMs;
  }

  /** Every row must have a time. */
  add(place: number, rows: SampleRows): void {
    if (rows.rowCount === 0) return;
    this.pieces.push({ place, rows });
    this.rowCount += rows.rowCount;
    if (this.rowCount > 1.25 * this.keptMax) this.prune();
  }

  finish(): Samples {
    this.prune();
    const samples = groupIntoAuctions(
      concatRows(withCommonFeatures(this.pieces.splice(0).map(({ rows }) => rows))),
    );
    const surplus = samples.rowCount - this.wantedCount;
    return surplus > 0 ? sliceAuctions(samples, countAtMost(samples.starts, surplus - 1)) : samples;
  }

  private prune(): void {
    this.pieces.sort((one, other) => one.place - other.place);
    const surplus = this.rowCount - this.keptMax;
    if (surplus <= 0) return;
    const times = new Float64Array(this.rowCount);
    this.pieces.reduce((start, { rows }) => (times.set(timesOf(rows), start), start + rows.rowCount), 0);
    const cutoffMs = times.sort()[surplus];
    let tiesToDrop = surplus - times.indexOf(cutoffMs);
    for (const piece of this.pieces) {
      const own = timesOf(piece.rows);
      piece.rows = filterRows(
        piece.rows,
        (row) => own[row] > cutoffMs || (own[row] === cutoffMs && tiesToDrop-- <= 0),
      );
    }
    this.pieces = this.pieces.filter(({ rows }) => rows.rowCount > 0);
    [this.rowCount, this.cutoffMs] = [this.keptMax, cutoffMs];
  }
}

function timesOf(rows: SampleRows): Float64Array {
  return rows.numbers.get(COLUMN.time)!;
}
