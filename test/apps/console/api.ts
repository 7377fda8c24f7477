import { readFileSync } from 'node:fs';
import { createClient, OutcryError, unwrap } from 'outcry/client';
import { beforeAll, describe, expect, test } from 'vitest';
import { LIMITS } from '../../../src/core/base/limits.js';
import { seededRandom } from '../../../src/core/base/random.js';
import { mean } from '../../../src/core/base/statistics.js';
import { TWO_BIDS, uniformLog } from '../../support/bids.js';
import { TOKEN } from '../../support/server.js';
import { server } from './support/shared.js';

test('openapi.json describes the service as it is; if not, run `npm run openapi`', async () => {
  const committed = JSON.parse(readFileSync(new URL('../../../openapi.json', import.meta.url), 'utf8'));
  expect(committed).toEqual(await server.call('GET', '/openapi.json'));
});

test('the typed client calls the service, and throws its refusals', async () => {
  const client = createClient({ url: server.url, token: TOKEN });
  const params = { path: { market: 'typed' } };
  await unwrap(client.PUT('/v1/markets/{market}', { params, body: {} }));
  const id = 'a/1?#%';
  await unwrap(client.POST('/v1/markets/{market}/auctions', { params, body: { id, bids: TWO_BIDS } }));
  const read = (id: string) =>
    unwrap(client.GET('/v1/markets/{market}/auctions/{id}', { params: { path: { ...params.path, id } } }));
  expect((await read(id)).winners).toEqual([{ bidder: 'acme', payment: 2 }]);
  const refusal = await read('other').catch((error: unknown) => error);
  expect(refusal).toBeInstanceOf(OutcryError);
  expect(refusal).toMatchObject({ status: 404, code: 'not-found', message: 'there is no auction other' });
});

test('the console is served without a token, under a policy that admits nothing from elsewhere', async () => {
  const [first, second] = await Promise.all([
    fetch(server.url),
    fetch(`${server.url}/console/markets/a.b/models`),
  ]);
  expect(first.url).toBe(`${server.url}/console/`);
  const policy = first.headers.get('content-security-policy')!;
  expect(policy).toMatch(/^default-src 'none'; script-src 'self';/);
  expect(policy).not.toMatch(/unsafe|\*|:/);
  expect(second.headers.get('content-security-policy')).not.toBe(policy);
  const script = /src="([^"]+)"/.exec(await second.text())![1];
  expect((await fetch(server.url + script)).headers.get('cache-control')).toContain('immutable');
  expect((await fetch(`${server.url}/console/assets/missing.js`)).status).toBe(404);
});

describe('previews', () => {
  const log = uniformLog(900);
  const bids = log
    .split('\n')
    .slice(1)
    .map((line) => ({ bidder: 'b', price: Number(line.split(',')[1]), signal: Number(line.split(',')[2]) }));
  let market: string;

  beforeAll(async () => {
    market = await server.createMarket({ floor: 0.5 });
    await server.importCsv(market, log);
    await server.runJob(`${market}/refits`);
  });

  test('agree with clearing the same bids one by one', async () => {
    const { earnings, curves } = await server.call('GET', `${market}/preview`);
    const auctions = bids.map((bid, at) => ({ id: `a${at}`, bids: [bid] }));
    const { results } = await server.call('POST', `${market}/auctions/batch?dryRun=true`, { auctions });
    const soldAt = (floor: number) => mean(bids.map(({ price }) => (price >= floor ? floor : 0)));
    expect(earnings.model).toBeCloseTo(mean(results.map(({ winners }) => winners[0]?.payment ?? 0)), 6);
    expect(earnings.against).toBeCloseTo(soldAt(0.5), 6);
    expect(earnings.gainAtUnchangedBids.value).toBeCloseTo(earnings.model / earnings.against - 1, 6);
    expect(curves.bids).toHaveLength(900);
    expect(curves.revenue).toHaveLength(25);
    for (const { floor, against } of curves.revenue) expect(against).toBeCloseTo(soldAt(floor), 6);
    const { signal, model, against } = curves.reserves[40];
    expect(against).toBe(0.5);
    expect((await server.call('POST', `${market}/reserves`, { id: 'q', signal })).reserve).toBe(model);
  });

  test('draw the reserve against the learned signal, on a bounded sample, where a log has only features', async () => {
    const [featured, random] = [await server.createMarket(), seededRandom(1)];
    const rows = (count: number) =>
      Array.from({ length: count }, (_, at) =>
        at % 2 ? `${(1 + random()).toFixed(4)},small` : `${(10 + 10 * random()).toFixed(4)},large`,
      );
    await server.importCsv(featured, ['price,size', ...rows(1000)].join('\n'));
    await server.runJob(`${featured}/refits`);
    await server.importCsv(featured, ['price,size', ...rows(LIMITS.samplesPerPreviewMax)].join('\n'));
    const { earnings, curves } = await server.call('GET', `${featured}/preview`);
    expect(earnings.auctions).toBe(LIMITS.samplesPerPreviewMax);
    expect(curves.signalIsLearned).toBe(true);
    expect(curves.bids.length).toBeLessThanOrEqual(1500);
    expect(curves.reserves[0].model).toBeLessThan(2);
    expect(curves.reserves.at(-1).model).toBeGreaterThan(8);
    expect(curves.revenue[0].model).toBeCloseTo(earnings.model, 6);
  });

  test('a what-if clears with the chosen model, and stores nothing', async () => {
    const auction = { id: 'w', bids: [{ bidder: 'acme', price: 1, signal: 4 }] };
    const withModel = await server.call('POST', `${market}/what-if`, auction);
    expect(withModel).toMatchObject({ model: 1, winners: [], bids: [{ reason: 'below-reserve' }] });
    const without = await server.call('POST', `${market}/what-if?model=0`, auction);
    expect(without).toMatchObject({ model: null, winners: [{ payment: 0.5 }], bids: [{ reason: 'won' }] });
    expect((await server.send('GET', `${market}/auctions/w`)).status).toBe(404);
  });

  test('name what is wrong with a request', async () => {
    const units = await server.createMarket({ format: 'pay-as-bid' });
    const answers = await Promise.all([
      server.send('GET', `${market}/preview?against=7`),
      server.send('GET', `${market}/preview?model=first`),
      server.send('GET', `${units}/preview`),
      server.send('POST', `${market}/what-if?model=7`, { id: 'w', bids: [] }),
      server.send('POST', `${market}/what-if`, { id: 'w' }),
      server.send('POST', `${units}/what-if`, { id: 'w', units: 1, bids: [{ bidder: 'a', values: [1] }] }),
    ]);
    expect(answers.map(({ status }) => status)).toEqual([404, 400, 409, 404, 400, 400]);
  });
});
