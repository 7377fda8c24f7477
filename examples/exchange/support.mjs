// What the exchange examples share: calls to Outcry, a server for mocks, and concurrent sending.
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';

const { OUTCRY_URL = 'http://127.0.0.1:3000', OUTCRY_TOKEN } = process.env;
const CONCURRENT_SENDERS = 16;

export const marketUrl = (market) => `${OUTCRY_URL}/v1/markets/${market}`;

/** Returns a function that calls the market's routes, and throws if Outcry refuses. */
export function marketApi(market, token = OUTCRY_TOKEN) {
  const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };
  return async (method, path, body) => {
    const request =
      body === undefined ? { method, headers } : { method, headers, body: JSON.stringify(body) };
    const response = await fetch(marketUrl(market) + path, request);
    if (!response.ok) throw new Error(`${method} ${path}: ${(await response.json()).detail}`);
    return response.status === 204 ? null : response.json();
  };
}

/** Listens on a free local port. `answer` takes a request and its JSON, and returns a status and a body. */
export async function startMock(answer) {
  const server = createServer((request, response) => {
    void text(request)
      .then((body) => answer(request, body ? JSON.parse(body) : undefined))
      .catch((error) => [400, { error: error.message }])
      .then(([status, body]) => response.writeHead(status).end(JSON.stringify(body)));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { server, origin: `http://127.0.0.1:${server.address().port}` };
}

/** Calls `send` with each number below `count`, several at a time. */
export async function sendAll(count, send) {
  let sentCount = 0;
  const sendUntilDone = async () => {
    while (sentCount < count) await send(sentCount++);
  };
  await Promise.all(Array.from({ length: CONCURRENT_SENDERS }, sendUntilDone));
}

export const readJsonLines = (path) =>
  readFileSync(path, 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

/** A number from 0 to 1 that looks random, and is the same for the same words. */
export const draw = (...words) => createHash('sha256').update(words.join()).digest().readUInt32BE() / 2 ** 32;

/** Books are kept in billionths, in which the sums are exact. */
export const toNanos = (amount) => Math.round(Number(amount) * 1e9);

export const impressionNanos = (pricePerThousand) => Math.round(Number(pricePerThousand) * 1e6);
