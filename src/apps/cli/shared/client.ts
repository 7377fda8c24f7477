import { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Dispatcher, request } from 'undici';
import { invalid, Problem, PROBLEM_STATUS, type ProblemBody } from '../../../core/base/problem.js';
import { createClient, type OutcryClient, type paths, unwrap } from '../../client/index.js';
import type { ServerFlags } from './flags.js';
import { showProgress } from './output.js';

type MarketView = paths['/v1/markets/{market}']['get']['responses'][200]['content']['application/json'];

const BUSY_RETRIES_MAX = 5;
const BUSY_WAIT_SECONDS_MAX = 30;

/** The generated client, for a running server. A refusal is thrown as the `Problem` that the server sent. */
export function serverClient(flags: ServerFlags): OutcryClient {
  const { url, token } = checkedServer(flags);
  return createClient({ url, token, fetch: async (call) => answerOf(url, await send(url, call)) });
}

/** A file's bytes as they come, which may take any time. A file that breaks off throws. */
export async function download(
  flags: ServerFlags,
  path: string,
  query: Record<string, string | undefined>,
): Promise<AsyncIterable<Uint8Array>> {
  const { url, token } = checkedServer(flags);
  const given = Object.entries(query).filter((entry): entry is [string, string] => entry[1] !== undefined);
  const call = new Request(`${url}${path}?${new URLSearchParams(given).toString()}`, {
    headers: { authorization: `Bearer ${token}` },
  });
  const response = await send(url, call, { headersTimeout: 0, bodyTimeout: 0 });
  if (response.statusCode !== 200 || !response.headers['content-disposition']) {
    await answerOf(url, response);
    throw notOutcry(url, response.statusCode);
  }
  // It may break off before it is first read, and the reading then throws.
  response.body.on('error', () => {});
  return (async function* () {
    try {
      yield* response.body;
    } catch (error) {
      throw new Problem('internal', `the download from ${url} broke off (${(error as Error).message})`);
    }
  })();
}

function checkedServer({ url: given, token }: ServerFlags): Required<ServerFlags> {
  if (!/^https?:\/\//i.test(given) || !URL.canParse(given)) {
    throw invalid(`--url must be like http://127.0.0.1:3000, not ${given}`);
  }
  if (!token?.trim()) throw new Problem('unauthenticated', 'set OUTCRY_TOKEN, or give --token');
  return { url: given.replace(/\/+$/, ''), token: token.trim() };
}

export function readMarket(client: OutcryClient, market: string): Promise<MarketView> {
  return unwrap(client.GET('/v1/markets/{market}', { params: { path: { market } } }));
}

/** Reads a market, creating it with these settings if there is none. */
export function ensureMarket(client: OutcryClient, market: string, body: object): Promise<MarketView> {
  return readMarket(client, market).catch((error: unknown) => {
    if (!(error instanceof Problem) || error.code !== 'not-found') throw error;
    return unwrap(client.PUT('/v1/markets/{market}', { params: { path: { market } }, body }));
  });
}

/** Follows a refit or an audit, showing its progress, until it has succeeded or failed. */
export async function awaitJob<Job extends { status: string; progress: number; stage: string | null }>(
  read: () => Promise<Job>,
): Promise<Job> {
  for (let waitMs = 50; ; waitMs = Math.min(1000, waitMs * 1.3)) {
    const job = await read();
    if (job.status === 'succeeded' || job.status === 'failed') return job;
    showProgress(job.progress, job.stage ?? job.status);
    await sleep(waitMs);
  }
}

/**
 * Stands in for Node's `fetch`, which keeps a streamed body in memory in case of a redirect, and refuses some ports.
 * An upload is sent once and may take any time. Other calls are tried again while the server asks for that.
 */
async function send(
  url: string,
  call: Request,
  timeouts: Partial<Dispatcher.RequestOptions> = {},
): Promise<Dispatcher.ResponseData> {
  const attempt = (options: Partial<Dispatcher.RequestOptions>): Promise<Dispatcher.ResponseData> =>
    request(call.url, { method: call.method, headers: call.headers, ...options }).catch(
      ({ code, message }: NodeJS.ErrnoException) => {
        const fix = 'Start one with `outcry serve`, or set OUTCRY_URL';
        throw invalid(`no answer from ${url} (${message || code}). ${fix}`);
      },
    );
  if (call.body && call.headers.get('content-type') === 'text/csv')
    return attempt({ body: Readable.from(call.body), headersTimeout: 0 });
  const body = call.body && (await call.text());
  for (let retries = 0; ; retries++) {
    const response = await attempt({ body, ...timeouts });
    const waitSeconds = Number(response.headers['retry-after']);
    if (!(waitSeconds <= BUSY_WAIT_SECONDS_MAX) || retries === BUSY_RETRIES_MAX) return response;
    await response.body.dump();
    showProgress(undefined, 'the server is busy');
    await sleep(waitSeconds * 1000);
  }
}

async function answerOf(
  url: string,
  { statusCode, headers, body }: Dispatcher.ResponseData,
): Promise<Response> {
  const [type, bytes] = [String(headers['content-type']), Buffer.from(await body.arrayBuffer())];
  if (statusCode < 300 && bytes.length === 0) return new Response(null, { status: 204 });
  if (statusCode < 300 && /json|octet-stream/.test(type)) return new Response(bytes);
  const isJson = type.includes('json') && bytes.length > 0;
  const { code, detail }: Partial<ProblemBody> = { ...(isJson && JSON.parse(bytes.toString())) };
  if (code && detail && Object.hasOwn(PROBLEM_STATUS, code)) throw new Problem(code, detail);
  throw notOutcry(url, statusCode);
}

function notOutcry(url: string, statusCode: number): Problem {
  return invalid(`${url} answered ${statusCode}, and not as Outcry does. Check the address`);
}

const PER_AUCTION = {
  sale: 'per auction',
  click: 'per auction, with quality as the click rate',
  thousand: 'per thousand auctions',
};

/** What a model's gain is counted in. It comes from replayed bids, so it is in the unit of the market's prices. */
export async function gainUnitOf(client: OutcryClient, market: string): Promise<string> {
  return PER_AUCTION[(await readMarket(client, market)).priceUnit ?? 'sale'];
}
