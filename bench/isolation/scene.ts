import type { Server } from '../../test/support/server.js';
import type { startKafka } from '../../test/support/kafka.js';
import type { Sizes } from './sizes.js';

/** What a scene's steps share. */
export interface Stage {
  server: Server;
  kafka: Awaited<ReturnType<typeof startKafka>>;
  /** The path of the scene's own market. */
  market: string;
  /** They fill in the paths of this step and later ones. */
  params: Record<string, string | number>;
  /** The latest answer of each operation. */
  answerOf: (operation: string) => any;
  /** The origin of a bidder that the benchmark runs. It answers with the bids that `reply` gives. */
  bidderUrl: string;
  reply: (request: any) => unknown;
}

export interface Call {
  /** Text is sent as CSV, and bytes as a file. Without it, the largest that the schema allows. */
  body?: unknown;
  params?: Stage['params'];
  query?: string;
  /** Work that the call starts, and that is measured with it. */
  after?: () => Promise<unknown>;
}

/** Several calls are sent together, as a busy client would. */
export type Build = (sizes: Sizes, stage: Stage) => Call | Call[] | Promise<Call | Call[]>;

/** An operation of the OpenAPI file or `Kafka_` and a topic, with a note after a space if it has several cases. */
export type Step = string | [name: string, build: Build];

/** Steps that run in order in one market, so that each reads what those before it wrote. */
export interface Scene {
  settings: object;
  steps: Step[];
}

export const START = '2030-01-01T00:00:00Z';

export const withQuery = (name: string, query: string): Step => [name, () => ({ query })];

export function operationOf(step: Step) {
  return (typeof step === 'string' ? step : step[0]).split(' ')[0];
}
