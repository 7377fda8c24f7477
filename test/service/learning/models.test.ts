import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { TWO_BIDS, uniformAuctions, uniformLog } from '../../support/bids.js';
import { type Server, startServer } from '../../support/server.js';

let server: Server;
beforeAll(async () => void (server = await startServer()));
afterAll(() => server.stop());

const lone = (id: string) => ({ id, bids: [{ bidder: 'a', price: 100, signal: 3 }] });

async function trainedMarket(settings: object = {}) {
  const market = await server.createMarket(settings);
  await server.importCsv(market, uniformLog());
  return { market, refit: await server.runJob(`${market}/refits`) };
}

async function sell(market: string, auctions: object[]) {
  return (await server.call('POST', `${market}/auctions/batch`, { auctions })).results as any[];
}

describe('a refit', () => {
  test('promotes a model, which is rolled back and forward in one call each', async () => {
    const { market, refit } = await trainedMarket();
    expect(refit).toMatchObject({ status: 'succeeded', model: 1, promoted: true });
    const learned = await server.call('POST', `${market}/auctions`, lone('a'));
    expect(learned.model).toBe(1);
    expect(Math.abs(learned.winners[0].payment - 3)).toBeLessThan(0.8);

    expect(await server.call('DELETE', `${market}/active-model`)).toEqual({
      activeModel: null,
      promote: 'manual',
    });
    expect(await server.call('POST', `${market}/auctions`, lone('b'))).toMatchObject({
      model: null,
      winners: [{ payment: 0 }],
    });
    expect(await server.runJob(`${market}/refits`)).toMatchObject({
      model: 2,
      promoted: false,
      verdict: { passed: true },
    });
    expect(await server.call('POST', `${market}/models/1/activate`)).toMatchObject({ activeModel: 1 });
    expect((await server.call('POST', `${market}/auctions`, lone('c'))).winners).toEqual(learned.winners);
    expect((await server.send('POST', `${market}/models/3/activate`)).status).toBe(404);
    const { changes } = await server.call('GET', `${market}/changes`);
    expect(changes.map(({ action }) => action)).toEqual([
      'promotion',
      'settings-changed',
      'rollback',
      'promotion',
      'created',
    ]);
  });

  test('gives the same model for the same samples', async () => {
    const markets = await Promise.all([trainedMarket(), trainedMarket()]);
    const [first, second] = await Promise.all(
      markets.map(({ market }) => server.call('GET', `${market}/models/1`)),
    );
    expect(first.parameters).toEqual(second.parameters);
  });

  test('fails with the reason when there are too few samples, and refuses an unknown learner', async () => {
    const market = await server.createMarket();
    expect(await server.runJob(`${market}/refits`)).toMatchObject({
      status: 'failed',
      reason: expect.stringMatching(/needs \d+/),
    });
    expect((await server.send('POST', `${market}/refits`, { learner: 'toString' })).status).toBe(400);
  });
});

test('a quoted auction is cleared by the model and on the side of the holdout that its quote had', async () => {
  const { market } = await trainedMarket({ holdout: 0.5 });
  const ids = Array.from({ length: 40 }, (_, n) => `q${n}`);
  const quotes = await Promise.all(
    ids.map((id) => server.call('POST', `${market}/reserves`, { id, signal: 3 })),
  );
  expect(new Set(quotes.map(({ holdout }) => holdout))).toEqual(new Set([true, false]));
  await server.call('PATCH', market, { holdout: 0 });
  await server.call('DELETE', `${market}/active-model`);
  expect(await sell(market, ids.map(lone))).toEqual(
    quotes.map(({ reserve, ...quote }) => ({ ...quote, winners: [{ bidder: 'a', payment: reserve }] })),
  );
});

describe('a report', () => {
  test('shows the gain over the holdout, by time, model and signal, as JSON and CSV', async () => {
    const { market } = await trainedMarket({ holdout: 0.2 });
    expect((await server.call('GET', `${market}/report`)).total).toMatchObject({
      auctions: 0,
      gainAtUnchangedBids: null,
    });
    const results = await sell(market, uniformAuctions(20, 'few'));
    expect((await server.call('GET', `${market}/report`)).total.gainNote).toContain('too few auctions');
    results.push(...(await sell(market, uniformAuctions(1000, 'a'))));
    const { total, byTime, byModel, bySignal } = await server.call('GET', `${market}/report`);
    const paid = results.flatMap(({ winners }) => winners).map(({ payment }) => Math.round(payment * 1e6));
    expect(total).toMatchObject({
      auctions: 1020,
      sold: paid.length,
      holdoutAuctions: results.filter(({ holdout }) => holdout).length,
    });
    expect(Number(total.clearedRevenue)).toBe(paid.reduce((a, b) => a + b) / 1e6);
    // The best reserve sells half the time at the signal, whose mean is 3. Without it a lone bidder pays nothing.
    expect(total.gainAtUnchangedBids.perAuction.low).toBeLessThan(1.5);
    expect(total.gainAtUnchangedBids.perAuction.high).toBeGreaterThan(1.5);
    expect(total.gainAtUnchangedBids.perAuction.low).toBeGreaterThan(1);
    for (const rows of [byTime, byModel, bySignal])
      expect(rows.reduce((count, row) => count + row.auctions, 0)).toBe(1020);
    expect(bySignal[0].signalFrom).toBe(1);
    expect(await server.call('GET', `${market}/report`, undefined, { accept: 'text/csv' })).toContain(
      `total,,,USD,1020,${paid.length},`,
    );
    expect((await server.call('GET', `${market}/report?to=2020-01-01`)).total.auctions).toBe(0);
  });

  test('keeps every digit of a total past the range of a double', async () => {
    const market = await server.createMarket({ format: 'first-price' });
    await sell(
      market,
      [4e9, 4e9, 1007199254.740993].map((price, n) => ({ id: `a${n}`, bids: [{ bidder: 'a', price }] })),
    );
    expect((await server.call('GET', `${market}/report`)).total.clearedRevenue).toBe('9007199254.740993');
  });

  test.each([
    ['sale', [], '2', '2'],
    ['sale', ['click', 'void', 'void'], '2', '0'],
    ['click', ['impression'], '2', '0'],
    ['click', ['click', 'click'], '2', '2'],
    ['click', ['void', 'click'], '2', '0'],
    ['thousand', ['impression', 'click'], '0.002', '0.002'],
  ])('bills by the %s after %j', async (priceUnit, types, clearedRevenue, billedRevenue) => {
    const market = await server.createMarket({ priceUnit });
    await sell(market, [{ id: 'a', bids: TWO_BIDS }]);
    for (const [n, type] of types.entries())
      await server.call('POST', `${market}/events`, { id: `e${n}`, auction: 'a', bidder: 'acme', type });
    expect((await server.call('GET', `${market}/report`)).total).toMatchObject({
      clearedRevenue,
      billedRevenue,
    });
  });
});

test('in shadow mode the model prices nothing, and the report says what it would have added', async () => {
  const { market } = await trainedMarket({ shadow: true });
  const auctions = uniformAuctions(200, 'a');
  expect(
    (await sell(market, auctions)).every(({ model, winners }) => model === null && winners[0].payment === 0),
  ).toBe(true);
  const { results } = await server.call('POST', `${market}/auctions/batch?dryRun=true`, { auctions });
  const { gainAtUnchangedBids: gain } = (await server.call('GET', `${market}/report`)).total;
  expect(gain.measuredBy).toBe('shadow');
  expect(gain.perAuction.estimate).toBeCloseTo(
    results.reduce((total, { winners }) => total + (winners[0]?.payment ?? 0), 0) / 200,
    6,
  );
});

test('a model is taken out of service when the holdout is clearly ahead, and only then', async () => {
  const [good, bad] = await Promise.all([trainedMarket({ holdout: 0.2 }), trainedMarket({ holdout: 0.2 })]);
  await sell(good.market, uniformAuctions(1000, 'a'));
  // Prices have collapsed, so the learned reserve turns away two bidders who would have competed.
  const collapsed = uniformAuctions(1000, 'a', 0.1).map(({ id, bids: [bid] }) => ({
    id,
    bids: [bid, { ...bid, bidder: 'rival' }],
  }));
  await sell(bad.market, collapsed);
  await expect
    .poll(() => server.call('GET', bad.market))
    .toMatchObject({ activeModel: null, promote: 'auto' });
  expect((await server.call('GET', `${bad.market}/changes`)).changes[0]).toMatchObject({
    actor: 'automatic rollback',
    action: 'rollback',
  });
  expect((await server.call('GET', good.market)).activeModel).toBe(1);
});
