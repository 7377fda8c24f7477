import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { periodAt } from '../../../src/core/formats/bundles/mechanisms/draw.js';
import { whatIf } from '../../../src/service/history/what-if.js';
import { Market } from '../../../src/service/markets/market.js';
import { uniformLog } from '../../support/bids.js';
import { type Server, startServer } from '../../support/server.js';
import { FORMATS } from './markets.js';

let server: Server;
beforeAll(async () => void (server = await startServer()));
afterAll(() => server.stop());

/** Runs an auction, and returns it as it is stored once a what-if has given the same. */
async function repeated(market: string, auction: any) {
  await server.call('POST', `${market}/auctions`, auction);
  const stored = await server.call('GET', `${market}/auctions/${auction.id}`);
  const { model, holdout, bids } = stored;
  const winners = stored.winners.map(({ token: _, ...winner }) => winner);
  expect(await server.call('POST', `${market}/what-if`, stored.request)).toMatchObject({
    model,
    holdout,
    winners,
    bids,
  });
  return stored;
}

test.each(Object.entries(FORMATS))(
  'a what-if repeats a %s auction with a tie',
  async (_, { settings, tie }) => {
    await repeated(await server.createMarket(settings), { id: 'a', ...tie });
  },
);

test('under a learned ranking, on both sides of the holdout, a loser wins from its minToWin up', async () => {
  const market = await server.createMarket({ holdout: 0.5 });
  await server.importCsv(market, uniformLog());
  await server.runJob(`${market}/refits`);
  const bids = [
    { bidder: 'a', price: 3.5, signal: 2, quality: 0.04 },
    { bidder: 'b', price: 5, signal: 4, quality: 0.02 },
  ];
  const byModel = new Map();
  for (let at = 0; byModel.size < 2; at++) {
    const stored = await repeated(market, { id: `a${at}`, bids });
    byModel.set(stored.model, stored);
  }
  expect(byModel.get(null).bids[1].minToWin).toBe(7);
  const exported = await server.call('GET', `${market}/bids?format=csv`);
  for (const { request, bids: fates } of byModel.values()) {
    const { minToWin } = fates[1];
    const winnerAt = async (price) =>
      (
        await server.call('POST', `${market}/what-if`, {
          ...request,
          bids: bids.with(1, { ...bids[1], price }),
        })
      ).winners[0].bidder;
    expect([await winnerAt(minToWin - 1e-6), await winnerAt(minToWin + 1e-6)]).toEqual(['a', 'b']);
    expect(exported).toContain(`,${minToWin}`);
  }
});

test('a what-if keeps the ads of a stored auction, whatever their campaign does later', async () => {
  const market = await server.createMarket();
  const setBid = (price) =>
    server.call('PUT', `${market}/campaigns/c`, { bidder: 'acme', ads: [{ item: 'boot', price }] });
  await setBid(3);
  const { request } = await repeated(market, {
    id: 'a',
    items: [{ id: 'boot' }],
    bids: [{ bidder: 'zen', price: 2 }],
  });
  await setBid(1);
  const winnerOf = async (body) => (await server.call('POST', `${market}/what-if`, body)).winners[0].bidder;
  expect([await winnerOf(request), await winnerOf({ ...request, id: 'b' })]).toEqual(['acme', 'zen']);
});

test("a what-if on a stored auction has that one's settings, and any other has today's", async () => {
  const market = await server.createMarket();
  const { request } = await repeated(market, {
    id: 'a',
    bids: [3, 1].map((price) => ({ bidder: `b${price}`, price })),
  });
  await server.call('PATCH', market, { floor: 2 });
  const paid = async (body) => (await server.call('POST', `${market}/what-if`, body)).winners[0].payment;
  expect([
    await paid(request),
    await paid({ ...request, floor: 1.5 }),
    await paid({ ...request, id: 'b' }),
  ]).toEqual([1, 1.5, 2]);
});

test('a lottery is drawn again in its own period, though it was stored in the next', async () => {
  const { settings: given, tie } = FORMATS.bundles;
  const settings = await server.call('GET', await server.createMarket({ ...given, drawPeriodSeconds: 60 }));
  const market = new Market({ id: 1, secret: 's', activeModel: null, clock: null } as any, settings, null);
  const answer = JSON.stringify({ winners: [], draw: { period: '600-60' } });
  const stored: any = { arm: 0, model: 0, atMs: 660_002, trace: '{}', answer, quotedReserveMicros: null };
  const clear = vi.spyOn(market.format, 'clear');
  const sent = { given: { id: 'a', ...tie }, isLarge: false, waiter: { destroyed: false } };
  await whatIf({ query: async () => [{ settings }] } as any, market, sent, stored, undefined);
  expect(periodAt(clear.mock.calls[0][1].nowMs, 60)).toBe('600-60');
});
