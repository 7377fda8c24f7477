import { once } from 'node:events';
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { type Random, seededRandom } from '../../../src/core/base/random.js';
import { parseSmallJson } from '../../../src/platform/http/json.js';
import { type Server, startServer, TOKEN } from '../../support/server.js';

const TRIES_PER_ROUTE = Number(process.env.FUZZ_TRIES ?? 40);

const MARKETS = {
  plain: {},
  first: { format: 'first-price' },
  units: { format: 'uniform-price' },
  items: { format: 'bundles', items: ['a', 'b'], bidders: 2, valuation: 'additive' },
  tender: {
    format: 'procurement',
    maxUnitPrice: 10,
    attributes: { a: { target: 1, weight: 1, curve: 'linear' } },
  },
};
const ODD_TEXTS = [
  '',
  '\0',
  '\ud800',
  '__proto__',
  'constructor',
  "'; --",
  'x'.repeat(5000),
  '😀',
  '-1',
  '1e999',
];
const ODD_VALUES = [
  ...ODD_TEXTS,
  null,
  true,
  -1,
  1e-300,
  0.5,
  2 ** 31,
  4e9,
  1e308,
  -1e308,
  [],
  {},
  [[]],
  [null],
  JSON.parse('{"__proto__":{"a":1},"constructor":1}'),
];

let server: Server;
beforeAll(async () => {
  // Without the refits role, the jobs that it queues never run.
  server = await startServer({ ROLES: 'api' });
});
afterAll(() => server.stop());

/** Values that mostly fit a schema, so that they get past its check, with something odd here and there. */
function generator(random: Random, components: Record<string, object>) {
  const pick = <Item>(items: Item[]) => items[Math.floor(random() * items.length)];
  const valueFor = (schema: any = {}): unknown => {
    if (random() < 0.04) return pick(ODD_VALUES);
    if (schema.$ref) return valueFor(components[schema.$ref.split('/').at(-1)]);
    if (schema.allOf) return Object.assign({}, ...schema.allOf.map(valueFor));
    if (schema.anyOf ?? schema.oneOf) return valueFor(pick(schema.anyOf ?? schema.oneOf));
    if (schema.enum) return pick(schema.enum);
    switch (pick([schema.type].flat())) {
      case 'object': {
        const wanted = Object.entries(schema.properties ?? {}).filter(
          ([name]) => schema.required?.includes(name) || random() < 0.2,
        );
        const open = schema.properties
          ? []
          : ['a', 'b'].map((name) => [
              name,
              Object.values(schema.patternProperties ?? {})[0] ?? schema.additionalProperties,
            ]);
        return Object.fromEntries([...wanted, ...open].map(([name, field]) => [name, valueFor(field)]));
      }
      case 'array':
        return Array.from({ length: Math.floor(random() * 4) }, () => valueFor(schema.items));
      case 'integer':
      case 'number':
        return pick([0, 1, 1, 2, 3, schema.minimum ?? 1, schema.maximum ?? 5]);
      case 'boolean':
        return random() < 0.5;
      default:
        return pick(['a', 'b', 'a', 'b', `id${Math.floor(random() * 1e6)}`]);
    }
  };
  return { pick, valueFor };
}

function urlPart(value: unknown) {
  return (
    new URLSearchParams({ '': typeof value === 'string' ? value : JSON.stringify(value) })
      .toString()
      .slice(1) || '-'
  );
}

test('no route answers 500 or hangs, whatever it is sent', { timeout: 600_000 }, async () => {
  const { paths, components } = await server.call('GET', '/openapi.json');
  const random = seededRandom(Number(process.env.FUZZ_SEED ?? 1));
  const { pick, valueFor } = generator(random, components.schemas);
  for (const [name, settings] of Object.entries(MARKETS)) await server.createMarket(settings, name);
  const operations = Object.entries<any>(paths).flatMap(([path, methods]) =>
    Object.entries<any>(methods).map(([method, operation]) => ({
      ...operation,
      path,
      method: method.toUpperCase(),
    })),
  );
  const faults = new Map<string, string>();
  let successes = 0;
  for (const { path, method, parameters = [], requestBody } of operations) {
    // Settings are tried on a market of their own, so that the others keep their formats.
    const markets =
      path.endsWith('{market}') || path.includes('/bidders/') ? ['scratch'] : Object.keys(MARKETS);
    const attempt = async () => {
      const part = (name: string) =>
        random() < 0.1 ? pick(ODD_TEXTS) : name === 'market' ? pick(markets) : pick(['a', '1']);
      const query = parameters
        .filter((parameter) => parameter.in === 'query' && random() < 0.3)
        .map(({ name, schema }) => `${name}=${urlPart(valueFor(schema))}`);
      const url = `${path.replace(/{(\w+)}/g, (_, name) => urlPart(part(name)))}?${query.join('&')}`;
      const [type, content] = pick(Object.entries<any>(requestBody?.content ?? { 'application/json': {} }));
      const body = method === 'GET' ? undefined : JSON.stringify(valueFor(content.schema));
      const { status, body: answer } = await server.send(method, url, body, {
        'content-type': random() < 0.9 ? type : pick(['text/csv', 'application/octet-stream', 'x']),
      });
      if (status >= 500 && answer.code !== 'overloaded')
        faults.set(`${method} ${path}`, `${url.slice(0, 200)} ${body?.slice(0, 400)}`);
      if (status < 300) successes++;
    };
    const tries = (requestBody ? 4 : 1) * TRIES_PER_ROUTE;
    for (let done = 0; done < tries; done += 20) await Promise.all(Array.from({ length: 20 }, attempt));
  }
  expect([Object.fromEntries(faults), server.output.stderr]).toEqual([{}, '']);
  expect(successes).toBeGreaterThan(5 * TRIES_PER_ROUTE);
});

test('the entries of a batch are cut from its bytes exactly', () => {
  const batches = fc.array(fc.jsonValue({ maxDepth: 4, stringUnit: 'binary' }), { minLength: 1 });
  fc.assert(
    fc.property(batches, fc.constantFrom(0, 2), (auctions, indent) => {
      const { value, bytes, entryBounds } = parseSmallJson(
        Buffer.from(JSON.stringify({ auctions }, null, indent)),
      );
      const cut = auctions.map((_, index) =>
        JSON.parse(bytes.toString('utf8', entryBounds[index] + 1, entryBounds[index + 1])),
      );
      expect({ auctions: cut }).toEqual(value);
    }),
    { seed: 1, numRuns: 500 },
  );
});

/** Sends a request's head and the start of its body, and no more. */
function stall(market: string, declaredBytes: number) {
  const socket = connect(Number(new URL(server.url).port), '127.0.0.1');
  socket.write(
    `POST ${market}/auctions HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer ${TOKEN}\r\nContent-Length: ${declaredBytes}\r\n\r\n{`,
  );
  return new Promise<string>((resolve) =>
    socket.once('data', (answer) => resolve(answer.toString())),
  ).finally(() => socket.destroy());
}

test('a body that is too large or too slow is refused, and large ones are shed while small ones go on', async () => {
  const market = await server.createMarket();
  const large = JSON.stringify({ id: 'large', bids: [] }).padEnd(100_000);
  expect(await stall(market, 2 ** 30)).toContain('"too-large"');
  const slow = [stall(market, 2 ** 22)];
  await expect.poll(() => server.call('GET', '/metrics')).toContain('\noutcry_requests_in_progress 1\n');
  expect((await server.send('POST', `${market}/auctions`, large)).status).toBe(200);
  while (slow.length < 8) slow.push(stall(market, 2 ** 22));
  await expect.poll(() => server.call('GET', '/metrics')).toContain('\noutcry_requests_in_progress 8\n');
  await expect
    .poll(async () => (await server.send('POST', `${market}/auctions`, large)).body.code)
    .toBe('overloaded');
  expect(
    (await server.send('POST', `${market}/auctions`, gzipSync(large), { 'content-encoding': 'gzip' })).status,
  ).toBe(503);
  expect((await server.send('POST', `${market}/auctions`, { id: 'small', bids: [] })).status).toBe(200);
  for (const answer of await Promise.all(slow)) expect(answer).toContain('"too-slow"');
  expect((await server.send('POST', `${market}/auctions`, large)).status).toBe(200);
});

test.each([
  ['too-large', TOKEN],
  ['unauthenticated', 'wrong'],
])('a caller that reads only after sending a huge body hears that it is %s', async (code, token) => {
  const head = `POST ${await server.createMarket()}/auctions HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer ${token}\r\n`;
  const body = ' '.repeat(2 ** 25);
  const socket = connect({ port: Number(new URL(server.url).port), host: '127.0.0.1', allowHalfOpen: true });
  socket.end(`${head}Connection: close\r\nContent-Length: ${body.length}\r\n\r\n${body}`);
  await once(socket, 'finish');
  expect(await text(socket)).toContain(`"${code}"`);
});

test('of many large bodies at once some go through, and the rest are told to come again', async () => {
  const market = await server.createMarket();
  const send = (id: number) =>
    server.send('POST', `${market}/auctions`, JSON.stringify({ id: `${id}`, bids: [] }).padEnd(4e6));
  const statuses = (await Promise.all([1, 2, 3, 4, 5, 6].map(send))).map(({ status }) => status);
  expect(statuses.filter((status) => status !== 503)).toSatisfy(
    (rest) => new Set(rest).size === 1 && rest[0] === 200,
  );
  expect((await send(7)).status).toBe(200);
});
