import { setImmediate as nextTurn } from 'node:timers/promises';
import type { PriceUnit } from '../../core/billing/billing.js';
import { ListingsModel } from '../../core/bidding/listings/listings-model.js';
import { isUniqueViolation, type Queries } from '../../platform/database/sql.js';

/** Writing or merging this many rows holds up auctions for a few milliseconds. */
const ROWS_PER_PART = 1_000;
const PARTS_PER_READ = 8;
/** A snapshot is made once the news since the last is as large as that, and at least this large. */
const SNAPSHOT_AFTER_BYTES = 4 * 1024 * 1024;

/** A replica that takes the same number waits for this commit and then fails, so numbers commit in order. */
const APPEND = `
  INSERT INTO listing_news SELECT $1, coalesce(max(number), 0) + 1, 0, $2 FROM listing_news WHERE market_id = $1`;
const LAST_SNAPSHOT = `
  SELECT coalesce(max(number), 0) AS number FROM listing_news WHERE market_id = $1 AND part = 1 AND body IS NOT NULL`;
/** Only one replica makes a snapshot: the first to find that there is none after `$3`. */
const CLAIM = `
  INSERT INTO listing_news SELECT $1, $2, 1 WHERE NOT EXISTS (
    SELECT FROM listing_news WHERE market_id = $1 AND part = 1 AND number > $3) ON CONFLICT DO NOTHING RETURNING 1`;
/** The snapshot before stays, with the news after it, for a replica that is reading those. */
const COMPLETE = `
  WITH before AS (${LAST_SNAPSHOT}),
    gone AS (DELETE FROM listing_news WHERE market_id = $1 AND number < (TABLE before))
  UPDATE listing_news SET body = '' WHERE (market_id, number, part) = ($1, $2, 1)`;

interface Part {
  number: number;
  part: number;
  body: string;
}

/** Keeps one market's model in step with other replicas'. A crash loses only counts that were not yet shared. */
export class NewsLog {
  model: ListingsModel;
  /** Of the last news that is merged. Undefined before the first reading. */
  private number: number | undefined;
  private snapshot = { number: 0, bytes: 0, bytesSince: 0 };

  constructor(
    private readonly sql: Queries,
    private readonly marketId: number,
    readonly priceUnit: PriceUnit,
    private readonly snapshotAfterBytes = SNAPSHOT_AFTER_BYTES,
  ) {
    this.model = new ListingsModel(priceUnit);
  }

  /** Shares this replica's counts, and acts on everyone's. Calls must not overlap. */
  async exchange(day: number): Promise<void> {
    await this.share();
    if (!(await this.readNews(this.model))) return this.restore(day);
    await updated(this.model, day);
    if (this.snapshot.bytesSince > Math.max(this.snapshotAfterBytes, this.snapshot.bytes)) await this.save();
  }

  async share(): Promise<void> {
    for (const news of this.model.takeNews(ROWS_PER_PART)) {
      const values = [this.marketId, JSON.stringify(news)];
      const append = (): Promise<unknown> =>
        this.sql
          .query(APPEND, values)
          .catch((error) => (isUniqueViolation(error) ? append() : Promise.reject(error)));
      await append();
    }
  }

  /** False if some of the news that this replica has not read has been deleted. */
  private async readNews(model: ListingsModel): Promise<boolean> {
    while (this.number !== undefined) {
      const parts = await this.read('part = 0 AND number > $2', [this.number]);
      if (parts.length > 0 && parts[0].number !== this.number + 1) return false;
      for (const { number, body } of parts) {
        model.merge(JSON.parse(body));
        this.number = number;
        this.snapshot.bytesSince += body.length;
        await nextTurn();
      }
      if (parts.length < PARTS_PER_READ) return true;
    }
    return false;
  }

  /** Builds a new model from the last snapshot and the news since. The old one serves until then. */
  private async restore(day: number): Promise<void> {
    this.number = undefined;
    const model = new ListingsModel(this.priceUnit);
    const [{ number }] = await this.sql.query<{ number: number }>(LAST_SNAPSHOT, [this.marketId]);
    this.snapshot = { number, bytes: 0, bytesSince: 0 };
    for (let after = 1; ;) {
      const parts = await this.read('number = $2 AND part > $3', [number, after]);
      if (parts.length === 0) break;
      for (const { part, body } of parts) {
        model.merge(JSON.parse(body));
        this.snapshot.bytes += body.length;
        after = part;
      }
    }
    try {
      this.number = number;
      if (!(await this.readNews(model))) return;
      await updated(model, day);
      await this.share();
      this.model = model;
    } finally {
      if (this.model !== model) this.number = undefined;
    }
  }

  private async save(): Promise<void> {
    const [number, before] = [this.number!, this.snapshot.number];
    this.snapshot = { number, bytes: this.snapshot.bytes, bytesSince: 0 };
    if ((await this.sql.query(CLAIM, [this.marketId, number, before])).length === 0) return;
    let [part, bytes] = [1, 0];
    for (const news of this.model.snapshot(ROWS_PER_PART)) {
      const body = JSON.stringify(news);
      bytes += body.length;
      await this.sql.query('INSERT INTO listing_news VALUES ($1, $2, $3, $4)', [
        this.marketId,
        number,
        ++part,
        body,
      ]);
    }
    await this.sql.query(COMPLETE, [this.marketId, number]);
    this.snapshot.bytes = bytes;
  }

  private read(where: string, values: number[]): Promise<Part[]> {
    return this.sql.query(
      `SELECT number, part, body FROM listing_news WHERE market_id = $1 AND ${where}
       ORDER BY number, part LIMIT ${PARTS_PER_READ}`,
      [this.marketId, ...values],
    );
  }
}

async function updated(model: ListingsModel, day: number): Promise<void> {
  for (const _ of model.update(day)) await nextTurn();
}
