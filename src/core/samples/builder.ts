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

  addRow(): void {
    if (this.rowCount === this.capacity) this.grow();
    this.rowCount++;
  }

  setNumber(name: string, value: number | undefined): void {
    if (value === undefined) return;
    let column = this.numbers.get(name);
    if (!column) this.numbers.set(name, (column = new Float64Array(this.capacity).fill(NaN)));
    column[this.rowCount - 1] = value;
  }

  setLabel(name: string, value: string | undefined): void {
    if (value === undefined) return;
    let column = this.labels.get(name);
    if (!column)
      this.labels.set(name, (column = { codes: new Uint32Array(this.capacity), codeOf: new Map() }));
    let code = column.codeOf.get(value);
    if (code === undefined) column.codeOf.set(value, (code = column.codeOf.size + 1));
    column.codes[this.rowCount - 1] = code;
  }

  setFeatures(features: Record<string, string | number> | undefined): void {
    for (const name in features) {
      const [column, value] = [FEATURE_PREFIX + normalName(name), normalFeature(features[name])];
      if (typeof value === 'number') this.setNumber(column, value);
      else this.setLabel(column, value);
    }
  }

  finish(): SampleRows {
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
