import type { ProblemCode } from '../../core/base/problem.js';
import type { Format } from '../../core/contracts/format.js';
import type { Connection, Sql } from '../../platform/database/sql.js';
import type { MarketSettings } from '../markets/settings.js';

/** What a job's process is handed. */
export interface JobOrder {
  /** The module whose `work` function does the job. */
  workUrl: string;
  market: { id: number; name: string; settings: MarketSettings; activeModel: number | null };
  options: Record<string, unknown>;
  checkpoint?: Uint8Array;
  connection: Connection;
}

/** What the work of a job may use. It runs in its own process, without Nest or Prisma. */
export interface JobContext extends Omit<JobOrder, 'connection'> {
  format: Format;
  sql: Sql;
  reportProgress(share: number, stage: string): void;
  saveCheckpoint(state: Uint8Array): Promise<void>;
}

export type JobMessage =
  | { type: 'progress'; share: number; stage: string }
  | { type: 'checkpoint'; state: Uint8Array }
  | { type: 'done'; output: unknown }
  | { type: 'failed'; reason: string; code?: ProblemCode };
