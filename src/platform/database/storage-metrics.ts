import { Injectable } from '@nestjs/common';
import { Gauge } from 'prom-client';
import { Database } from './database.js';

const databaseUp = new Gauge({
  name: 'outcry_database_up',
  help: 'Whether the database answered this scrape',
});
const outboxAge = new Gauge({
  name: 'outcry_outbox_age_seconds',
  help: 'The age of the oldest unsent message',
});
const jobAge = new Gauge({
  name: 'outcry_job_wait_seconds',
  help: 'The longest that a job has waited, in the queue or since its worker was lost',
});
const tableBytes = new Gauge({
  name: 'outcry_table_bytes',
  help: 'The size of a table with its indexes',
  labelNames: ['table'],
});

/** Metrics that are read from the database when they are asked for. */
@Injectable()
export class StorageMetrics {
  constructor(private readonly database: Database) {}

  /** Never fails: the other metrics matter most while the database is away. */
  async update(): Promise<void> {
    try {
      const [{ outbox, job, tables }] = await this.database.query<{
        outbox: number | null;
        job: number | null;
        tables: Record<string, number>;
      }>(
        `SELECT (SELECT extract(epoch FROM now() - created_at)::float8 FROM outbox ORDER BY id LIMIT 1) AS outbox,
           (SELECT extract(epoch FROM now() - min(CASE status WHEN 'queued' THEN queued_at ELSE least(lease_until, now()) END))::float8
            FROM jobs WHERE status IN ('queued', 'running')) AS job,
           (SELECT json_object_agg(relname, pg_total_relation_size(oid)) FROM pg_class
            WHERE relkind = 'r' AND relnamespace = quote_ident(current_schema())::regnamespace) AS tables`,
      );
      outboxAge.set(outbox ?? 0);
      jobAge.set(job ?? 0);
      for (const [table, bytes] of Object.entries(tables)) tableBytes.set({ table }, bytes);
      databaseUp.set(1);
    } catch {
      databaseUp.set(0);
    }
  }
}
