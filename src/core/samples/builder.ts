import { getOrCreate } from '../base/groups.js';
import { LIMITS } from '../base/limits.js';
import { commonFeatures, withCommonFeatures } from './common-features.js';
import { FEATURE_PREFIX, mapValues, normalFeature, normalName, type SampleRows } from './table.js';

interface GrowingLabels {
  codes: Uint32Array;
  codeOf: Map<string, number>;
}

/** Collects rows into columns. Call `addRow`, then set that row's cells. */
export class SampleBuilder {
  rowCount = 0;
  private capacity = 1024;
  private readonly numbers = new Map<string, Float64Array>();
  private readonly labels = new Map<string, GrowingLabels>();
  /** Features that come once there are many columns are listed by row, since they may be sparse. */
  private readonly listed = new Map<string, { rows: number[]; values: (string | number)[] }>();

  addRow(): void {
    if (this.rowCount === this.capacity) this.grow();
    this.rowCount++;
  }

  setNumber(name: string, value: number | undefined, row = this.rowCount - 1): void {
    if (value === undefined) return;
    let column = this.numbers.get(name);
    if (!column) this.numbers.set(name, (column = new Float64Array(this.capacity).fill(NaN)));
    column[row] = value;
  }

  setLabel(name: string, value: string | undefined, row = this.rowCount - 1): void {
    if (value === undefined) return;
    let column = this.labels.get(name);
    if (!column)
      this.labels.set(name, (column = { codes: new Uint32Array(this.capacity), codeOf: new Map() }));
    let code = column.codeOf.get(value);
    if (code === undefined) column.codeOf.set(value, (code = column.codeOf.size + 1));
    column.codes[row] = code;
  }

  setFeatures(features: Record<string, string | number> | undefined): void {
    for (const name in features) {
      const [column, value] = [FEATURE_PREFIX + normalName(name), normalFeature(features[name])];
      const { numbers, labels } = this;
      if (
        numbers.size + labels.size < LIMITS.sparseFeaturesPerRefitMax ||
        numbers.has(column) ||
        labels.has(column)
      ) {
        this.setFeature(column, value, this.rowCount - 1);
        continue;
      }
      const list = getOrCreate(this.listed, column, () => ({ rows: [], values: [] }));
      list.rows.push(this.rowCount - 1);
      list.values.push(value);
    }
  }

  finish(): SampleRows {
    return this.finishWith(this.listed.keys());
  }

  /** Leaves out rare features, so that the table takes memory in proportion to its data. */
  finishWithCommonFeatures(): SampleRows {
    const counts = new Map([...this.listed].map(([name, { rows }]) => [name, rows.length]));
    return withCommonFeatures([this.finishWith(commonFeatures(counts, this.rowCount))])[0];
  }

  private setFeature(column: string, value: string | number, row: number): void {
    if (typeof value === 'number') this.setNumber(column, value, row);
    else this.setLabel(column, value, row);
  }

  private finishWith(listedNames: Iterable<string>): SampleRows {
    for (const name of listedNames) {
      const { rows, values } = this.listed.get(name)!;
      rows.forEach((row, at) => this.setFeature(name, values[at], row));
    }
    const { rowCount } = this;
    return {
      rowCount,
      numbers: mapValues(this.numbers, (column) => column.subarray(0, rowCount)),
      labels: mapValues(this.labels, ({ codes, codeOf }) => ({
        codes: codes.subarray(0, rowCount),
        values: [...codeOf.keys()],
      })),
    };
  }

  private grow(): void {
    this.capacity *= 2;
    for (const [name, column] of this.numbers) {
      const grown = new Float64Array(this.capacity).fill(NaN, column.length);
      grown.set(column);
      this.numbers.set(name, grown);
    }
    for (const column of this.labels.values()) {
      const grown = new Uint32Array(this.capacity);
      grown.set(column.codes);
      column.codes = grown;
    }
  }
}
