const STEP_MS = 10;
/** One more than a second holds, so that the count never falls short of any second that ends now. */
const STEP_COUNT = 1_000 / STEP_MS + 1;

/** Counts what happened in the last second. */
export class RateWindow {
  private readonly counts = new Uint32Array(STEP_COUNT);
  private step = 0;
  private total = 0;

  countAt(nowMs: number): number {
    const step = Math.floor(nowMs / STEP_MS);
    for (let next = Math.max(this.step, step - STEP_COUNT) + 1; next <= step; next++) {
      this.total -= this.counts[next % STEP_COUNT];
      this.counts[next % STEP_COUNT] = 0;
    }
    this.step = Math.max(this.step, step);
    return this.total;
  }

  /** Returns the count with this one. */
  add(nowMs: number): number {
    this.countAt(nowMs);
    this.counts[this.step % STEP_COUNT]++;
    return ++this.total;
  }
}
