import { Problem } from '../../core/base/problem.js';

/** Bounds on one flush, which keep a statement quick, and on the queue behind it, which keep memory flat. */
const FLUSH_ITEMS_MAX = 1_000;
const FLUSH_BYTES_MAX = 4 * 1024 * 1024;
/** This many are worth a flush of their own, without waiting for the turn or for another flush to end. */
const EARLY_FLUSH_ITEMS = 96;
const QUEUE_ITEMS_MAX = 32_000;
const QUEUE_BYTES_MAX = 48 * 1024 * 1024;

interface Submission<Item, Result> {
  items: Item[];
  bytes: number;
  resolve(results: Result[]): void;
  reject(error: unknown): void;
}

/**
 * Gathers work while a flush is in flight, so that many callers share a commit or a run of a network.
 * A submission is never split.
 */
export class Batcher<Item, Result> {
  private readonly queue: Submission<Item, Result>[] = [];
  private queuedBytes = 0;
  private flights = 0;
  private queuedItems = 0;

  /** `flush` gives a result for each item, in order. With more flights than one, flushes may end out of order. */
  constructor(
    private readonly flush: (items: Item[]) => Promise<Result[]>,
    private readonly flightsMax = 1,
  ) {}

  submit(items: Item[], bytes = 0): Promise<Result[]> {
    if (this.queuedItems >= QUEUE_ITEMS_MAX || this.queuedBytes >= QUEUE_BYTES_MAX) {
      return Promise.reject(new Problem('overloaded', 'too many requests are waiting'));
    }
    this.queuedItems += items.length;
    this.queuedBytes += bytes;
    const results = new Promise<Result[]>((resolve, reject) =>
      this.queue.push({ items, bytes, resolve, reject }),
    );
    // After this turn of the event loop, so that everything read in it joins, unless that would be long.
    if (this.queuedItems >= EARLY_FLUSH_ITEMS) void this.drain();
    else if (this.queue.length === 1) setImmediate(() => void this.drain());
    return results;
  }

  private async drain(): Promise<void> {
    while (
      this.queue.length > 0 &&
      this.flights < (this.queuedItems >= EARLY_FLUSH_ITEMS ? this.flightsMax : 1)
    ) {
      this.flights++;
      await this.settle(this.take(FLUSH_ITEMS_MAX, FLUSH_BYTES_MAX));
      this.flights--;
    }
  }

  private async settle(submissions: Submission<Item, Result>[]): Promise<void> {
    const items: Item[] = [];
    for (const submission of submissions) for (const item of submission.items) items.push(item);
    try {
      const results = await this.flush(items);
      // The next flush leaves first. Writing these answers takes long, and the database would stand idle.
      setImmediate(() => {
        let at = 0;
        for (const submission of submissions)
          submission.resolve(results.slice(at, (at += submission.items.length)));
      });
    } catch (error) {
      if (error instanceof Problem && error.status === 503) {
        // The database is away, so those still queued would only wait out the same time-out.
        for (const submission of [...submissions, ...this.take(Infinity, Infinity)]) submission.reject(error);
      } else if (submissions.length === 1) {
        submissions[0].reject(error);
      } else {
        // One caller's fault must not fail its neighbours.
        for (const submission of submissions) await this.settle([submission]);
      }
    }
  }

  private take(itemsMax: number, bytesMax: number): Submission<Item, Result>[] {
    let [count, items, bytes] = [0, 0, 0];
    for (; count < this.queue.length && items < itemsMax && bytes < bytesMax; count++) {
      items += this.queue[count].items.length;
      bytes += this.queue[count].bytes;
    }
    this.queuedItems -= items;
    this.queuedBytes -= bytes;
    return this.queue.splice(0, count);
  }
}
