import { getOrCreate } from '../../base/groups.js';

/** Some sums as they stood on a day. Rows are stored, so a new field goes at the end of its table. */
export type Row = [key: string, day: number, ...amounts: number[]];

/** A row that nothing was added to for this many of its longest half-lives is forgotten. */
const HALF_LIVES_KEPT = 4;

/**
 * Sums by key that fade exponentially. What a replica adds counts once it has been shared and merged. Merging
 * commutes, so replicas that merge the same rows agree, and all the rows of a table restore it.
 */
export class Sums<Field extends string> {
  /** The day of each key, and then its sums in the order of `halfLivesDays`. */
  readonly rows = new Map<string, number[]>();
  private unshared = new Map<string, number[]>();
  private readonly fields: Field[];

  constructor(readonly halfLivesDays: Record<Field, number>) {
    this.fields = Object.keys(halfLivesDays) as Field[];
  }

  add(key: string, day: number, amounts: Partial<Record<Field, number>>): void {
    const row = getOrCreate(this.unshared, key, () => this.emptyRow(day));
    for (const field in amounts) row[1 + this.fields.indexOf(field)] += amounts[field]!;
  }

  takeUnshared(): Map<string, number[]> {
    const rows = this.unshared;
    this.unshared = new Map();
    return rows;
  }

  merge([key, day, ...amounts]: Row): void {
    const row = getOrCreate(this.rows, key, () => this.emptyRow(day));
    const laterDay = Math.max(day, row[0]);
    for (const [at, field] of this.fields.entries())
      row[1 + at] =
        row[1 + at] * this.kept(field, laterDay - row[0]) +
        (amounts[at] ?? 0) * this.kept(field, laterDay - day);
    row[0] = laterDay;
  }

  /** A half-life of zero leaves nothing, even while a clock stands still. */
  read(key: string, day: number): Record<Field, number> {
    const row = this.rows.get(key);
    const sums = {} as Record<Field, number>;
    for (const [at, field] of this.fields.entries())
      sums[field] = row && this.halfLivesDays[field] > 0 ? row[1 + at] * this.kept(field, day - row[0]) : 0;
    return sums;
  }

  forgetFaded(day: number): void {
    const keptDays = HALF_LIVES_KEPT * Math.max(...Object.values<number>(this.halfLivesDays));
    for (const [key, row] of this.rows) if (day - row[0] > keptDays) this.rows.delete(key);
  }

  /** The share of a sum that is left after some days. */
  kept(field: Field, days: number): number {
    return days > 0 ? 2 ** (-days / this.halfLivesDays[field]) : 1;
  }

  private emptyRow(day: number): number[] {
    return Array<number>(1 + this.fields.length)
      .fill(day)
      .fill(0, 1);
  }
}
