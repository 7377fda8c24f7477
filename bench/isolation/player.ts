// Sends a scene's calls to a service, and reads what they cost its serving thread.
import { gzipSync } from 'node:zlib';
import { until } from '../../test/support/processes.js';
import type { Call, Stage } from './scene.js';
import { OPERATIONS, type Sizes } from './sizes.js';

const CALLS_AT_ONCE = 16;
const PATIENCE_MS = 600_000;

/** 16 KB that hold five million objects. */
export const SWOLLEN = gzipSync(`{"a":[${'{},'.repeat(5_000_000)}{}]}`);

export interface Cost {
  stallMs: number;
  megabytes: number;
  /** When the stall was, by the clock of the service's profile. */
  fromMicros: number;
  toMicros: number;
}

/** Since it was last asked. */
export async function costOf({ server: { output, pid } }: Stage): Promise<Cost> {
  output.stdout = '';
  process.kill(pid, 'SIGUSR2');
  return JSON.parse((await until('the probe', () => /^probe (.*)\n/m.exec(output.stdout)))[1]);
}

/** Gives each call without a body the largest that its schema allows. */
export function withBodies(operation: string, calls: Call[], sizes: Sizes): Call[] {
  const schema = OPERATIONS.get(operation)?.schema;
  return calls.map((call) => ({ ...call, body: call.body ?? (schema && sizes.largest(schema)) }));
}

async function request(operation: string, call: Call, { server, params }: Stage) {
  const { method, path } = OPERATIONS.get(operation)!;
  const { body, query } = call;
  const url = path.replace(/{(\w+)}/g, (_, name) => encodeURIComponent(call.params?.[name] ?? params[name]));
  const isFile = body !== SWOLLEN && (typeof body === 'string' || body instanceof Uint8Array);
  const response = await fetch(`${server.url}${url}${query ? `?${query}` : ''}`, {
    method,
    headers: {
      authorization: `Bearer ${server.token}`,
      ...(body !== undefined && { 'content-type': isFile ? 'application/octet-stream' : 'application/json' }),
      ...(body === SWOLLEN && { 'content-encoding': 'gzip' }),
    },
    body: isFile || body === SWOLLEN ? (body as string) : JSON.stringify(body),
  });
  return { status: response.status, text: await response.text() };
}

/** A message that becomes a dead letter counts as refused. */
async function produce(topic: string, { body }: Call, { server, kafka }: Stage) {
  const counts = async () => {
    const metrics = await server.call('GET', '/metrics');
    return ['stored', 'dead'].map((outcome) =>
      Number(
        new RegExp(`consumed_total{topic="${topic}",outcome="${outcome}"} (\\d+)`).exec(metrics)?.[1] ?? 0,
      ),
    );
  };
  const [messages, [stored, dead]] = [body as object[], await counts()];
  await kafka.produce(`outcry.${topic}`, messages, '-X', 'message.max.bytes=8000000');
  const taken = async () => {
    const now = await counts();
    return now[0] + now[1] >= stored + dead + messages.length && now;
  };
  const [, deadNow] = await until(topic, taken, PATIENCE_MS);
  return { status: deadNow > dead ? 400 : 200, text: `${deadNow - dead} dead letters` };
}

/** Returns the last answer. It throws unless each call is refused, or else each is taken whole. */
export async function send(operation: string, calls: Call[], stage: Stage, mustRefuse: boolean) {
  const queue = calls.values();
  let last = '';
  const sender = async () => {
    for (const call of queue) {
      const { status, text } = OPERATIONS.has(operation)
        ? await request(operation, call, stage)
        : await produce(operation.replace('Kafka_', ''), call, stage);
      const failure = text.indexOf('"error":{');
      const isRight = mustRefuse ? status === 400 || status === 413 : status < 300 && failure < 0;
      if (!isRight) throw new Error(`${status} ${text.slice(Math.max(0, failure)).slice(0, 300)}`);
      last = text;
    }
  };
  // Two large bodies at once would be refused for the load, and not for their size.
  await Promise.all(Array.from({ length: mustRefuse ? 1 : CALLS_AT_ONCE }, sender));
  return last;
}
