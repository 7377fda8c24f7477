import { afterAll, beforeAll, expect, test } from 'vitest';
import { seededRandom } from '../../../src/core/base/random.js';
import { randomTenders, settingsFor } from '../../core/formats/procurement/support.js';
import { uniformLog } from '../../support/bids.js';
import { type Server, startServer } from '../../support/server.js';

let server: Server;
beforeAll(async () => void (server = await startServer()));
afterAll(() => server.stop());

const after = (days: number) => new Date(Date.parse('2031-03-01') + days * 86_400_000).toISOString();
const moveTo = (market: string, day: number) => server.call('POST', `${market}/clock`, { to: after(day) });
const report = (market: string, query = '') => server.call('GET', `${market}/report${query}`);

/** Its model's reserve is about the signal. */
async function trainedMarket(settings = {}) {
  const market = await server.createMarket({ clock: after(0), holdout: 0.05, refit: false, ...settings });
  await server.importCsv(market, uniformLog(2000));
  expect(await server.runJob(`${market}/refits`)).toMatchObject({ promoted: true });
  await moveTo(market, 0);
  return market;
}

/** The same values every day, so that a change in revenue comes from the model and from `scale` alone. */
async function sellDay(market: string, day: number, { scale = 1, bidderPrefix = 'b' } = {}) {
  const random = seededRandom(1);
  const auctions = Array.from({ length: 300 }, (_, n) => ({
    id: `${day}-${n}`,
    signal: 2,
    bids: [0, 1].map((at) => ({ bidder: `${bidderPrefix}${(n + at) % 5}`, price: scale * 4 * random() })),
  }));
  const { results } = await server.call('POST', `${market}/auctions/batch`, { auctions });
  const paid = results.flatMap(({ winners }) => winners).reduce((total, { payment }) => total + payment, 0);
  const plain = auctions.reduce((total, { bids }) => total + Math.min(...bids.map(({ price }) => price)), 0);
  return { auctions, results, paid, plain, hadModel: results.some(({ model }) => model !== null) };
}

test('days with and without the model take turns, and the report holds what was added', async () => {
  const market = await trainedMarket();
  expect(await report(market)).toMatchObject({
    total: { added: null, lift: null },
    experiment: { phase: 'measuring', strength: 1, nextDecision: '2031-03-05', answerBy: '2031-03-29' },
  });
  const days = [];
  for (let day = 0; day < 10; day++) {
    days.push(await sellDay(market, day));
    await moveTo(market, day + 1);
  }
  expect(days.slice(0, 8).map(({ hadModel }) => Number(hadModel))).toEqual([1, 1, 1, 1, 0, 0, 0, 0]);
  expect(days[5].results[0]).toMatchObject({ model: null, holdout: true });

  const truth = days.reduce((total, { paid, plain }) => total + paid - plain, 0);
  const { total, experiment } = await report(market);
  expect([total.added.low < truth, truth < total.added.high]).toEqual([true, true]);
  expect(Math.abs(total.added.estimate / truth - 1)).toBeLessThan(0.05);
  expect(total.lift.perAuction.estimate).toBeCloseTo(total.added.estimate / 3000, 9);
  expect(experiment.buyers).toMatchObject({ regular: 5, left: 0 });
  experiment.days.forEach((day, at) => expect(day.gainWithoutModel).toBeCloseTo(days[at].plain, 2));
  const [header, first] = (await report(market, '?format=csv')).split(/\r?\n/).map((line) => line.split(','));
  expect(Number(first[header.indexOf('added')])).toBeCloseTo(total.added.estimate, 6);

  await server.call('PATCH', market, { holdout: 0 });
  expect(await report(market)).toMatchObject({ total: { added: total.added }, experiment: { phase: 'off' } });
});

test('tells bidders who run out of budget from those who do not, and counts those who leave', async () => {
  const market = await trainedMarket();
  const random = seededRandom(2);
  for (let day = 0; day < 16; day++) {
    const bidders = ['capped-1', 'capped-2', 'free-1', 'free-2', 'free-3', ...(day < 6 ? ['leaver'] : [])];
    // Each pays 3 for a win, so a budget is a number of wins.
    const auctions = bidders.flatMap((bidder) => {
      const wanted = Array.from({ length: 200 }).filter(() => random() < 0.2).length;
      const bids = [
        { bidder, price: 4 },
        { bidder: 'runner-up', price: 3 },
      ];
      const length = bidder.startsWith('capped') ? Math.min(wanted, 30) : wanted;
      return Array.from({ length }, (_, n) => ({ id: `${day}-${bidder}-${n}`, signal: 2, bids }));
    });
    await server.call('POST', `${market}/auctions/batch`, { auctions });
    await moveTo(market, day + 1);
  }
  const { buyers, days } = (await report(market)).experiment;
  expect(buyers).toMatchObject({ regular: 7, atCeiling: 2, left: 1 });
  expect(days.map(({ left }) => left).join('')).toBe('0000000000001111');
});

test('a quote and a first answer outlast a change of strength', async () => {
  const market = await trainedMarket({ holdout: 1e-9 });
  const { auctions, results } = await sellDay(market, 0);
  const early = await server.call('POST', `${market}/reserves`, { id: 'early', signal: 2 });
  await moveTo(market, 4);
  const late = await server.call('POST', `${market}/reserves`, { id: 'late', signal: 2 });
  expect([early.reserve > 1, late]).toEqual([true, { id: 'late', reserve: 0, model: null, holdout: true }]);
  const sell = (id: string) =>
    server.call('POST', `${market}/auctions`, { id, signal: 2, bids: [{ bidder: 'a', price: 4 }] });
  expect((await sell('early')).winners[0].payment).toBe(early.reserve);
  expect((await server.call('POST', `${market}/auctions/batch`, { auctions })).results).toEqual(results);
  await moveTo(market, 9);
  expect((await sell('late')).winners[0].payment).toBe(0);
});

test('a slow loss, which the holdout cannot see, rolls the model back', async () => {
  const market = await trainedMarket();
  let scale = 1;
  for (let day = 0; day < 35; day++) {
    scale = (await sellDay(market, day, { scale })).hadModel ? 0.75 : 1;
    if ((await moveTo(market, day + 1)).activeModel === null) break;
  }
  const { total, experiment } = await report(market);
  expect(experiment).toMatchObject({ phase: 'losing', strength: 0 });
  expect(total.added.high).toBeLessThan(0);
  expect(experiment.buyers.bidLevel.high).toBeLessThan(0);
  const { changes } = await server.call('GET', `${market}/changes`);
  expect(JSON.stringify(changes[0])).toContain('once bidders have reacted');
});

test('where bidders do not recur there is no day off, and clicks count when they are billed', async () => {
  const market = await trainedMarket({ priceUnit: 'click' });
  let truth = 0;
  for (let day = 0; day < 6; day++) {
    const { hadModel, paid, plain, results } = await sellDay(market, day, { bidderPrefix: `day${day}-` });
    expect(hadModel).toBe(true);
    truth += paid - plain;
    const events = results.flatMap(({ id, winners }) =>
      winners.map(({ bidder }) => ({ id, auction: id, bidder, type: 'click' })),
    );
    if (day === 5) expect((await report(market)).total.added.estimate).toBeLessThan(0.9 * truth);
    await server.call('POST', `${market}/events/batch`, { events });
    await moveTo(market, day + 1);
  }
  expect((await report(market)).total.added.estimate).toBeCloseTo(truth, 1);
});

test('nothing is added until a model serves, and what one added unmeasured is not known', async () => {
  const market = await server.createMarket({ clock: after(0), holdout: 0.05, refit: false });
  await sellDay(market, 0);
  expect((await report(market)).total.added).toEqual({ estimate: 0, low: 0, high: 0 });
  await server.call('PATCH', market, { holdout: 0 });
  expect((await report(market)).total.added).toBeNull();

  await server.importCsv(market, uniformLog(2000));
  await server.runJob(`${market}/refits`);
  expect((await sellDay(market, 1)).hadModel).toBe(true);
  await server.call('DELETE', `${market}/active-model`);
  await server.call('PATCH', market, { holdout: 0.05 });
  expect((await report(market)).total.added).toBeNull();
});

test("a holdout's slight lead rolls a model back, unless campaigns could account for it", async () => {
  const markets = [await trainedMarket({ holdout: 0.5 }), await trainedMarket({ holdout: 0.5 })];
  const campaign = { bidder: 'acme', dailyBudget: 5, ads: [{ item: 'boot', price: 1 }] };
  await server.call('PUT', `${markets[1]}/campaigns/boots`, campaign);
  const activeModels = [];
  for (const market of markets) {
    // The reserve turns away one auction in twelve, which loses 4%.
    for (let batch = 0; batch < 10; batch++) {
      const auctions = Array.from({ length: 1000 }, (_, n) => ({
        id: `${batch}-${n}`,
        signal: 3,
        bids: ['a', 'b'].map((bidder) => ({ bidder, price: n % 12 === 0 ? 2 : 4 })),
      }));
      await server.call('POST', `${market}/auctions/batch`, { auctions });
    }
    await moveTo(market, 0.5);
    activeModels.push((await server.call('GET', market)).activeModel);
  }
  expect(activeModels).toEqual([null, 1]);
});

test('a holdout of 0 turns the experiment off', async () => {
  const market = await trainedMarket();
  await sellDay(market, 0);
  await moveTo(market, 4);
  await server.call('PATCH', market, { holdout: 0 });
  expect((await sellDay(market, 4)).results.every(({ model }) => model === 1)).toBe(true);
  expect(await report(market)).toMatchObject({
    total: { added: null },
    experiment: { phase: 'off', strength: 1 },
  });
});

test("Prebid's file follows the strength, and its observations are measured", async () => {
  const market = await server.createMarket({
    clock: after(0),
    format: 'first-price',
    holdout: 0.1,
    refit: false,
  });
  const random = seededRandom(1);
  const observeDay = async (day: number) => {
    const { modelGroups } = await server.call('GET', `${market}/prebid-floors.json`);
    const holdout = modelGroups.find(({ modelVersion }) => modelVersion.endsWith('holdout'));
    const weights = modelGroups.reduce((total, { modelWeight }) => total + modelWeight, 0);
    const skipRate = holdout ? Math.round((100 * holdout.modelWeight) / weights) : 0;
    // Bidders pay a tenth more wherever the file applies.
    const observations = Array.from({ length: 600 }, (_, n) => {
      const skipped = 100 * random() < skipRate;
      const price = (skipRate > 0 && !skipped ? 1.1 : 1) * (1 + (n % 10) / 10);
      const { modelVersion } = skipped ? holdout : modelGroups[0];
      return { id: `${day}-${n}`, modelVersion, bids: [{ bidder: 'a', price }] };
    });
    await server.call('POST', `${market}/observations`, { observations });
    await moveTo(market, day + 1);
    return skipRate;
  };
  await observeDay(0);
  expect(await server.runJob(`${market}/refits`)).toMatchObject({ promoted: true });
  await moveTo(market, 1);
  const skipRates = [];
  for (let day = 1; day < 9; day++) skipRates.push(await observeDay(day));
  expect(skipRates).toEqual([10, 10, 10, 10, 0, 0, 0, 0]);
  const { total, experiment } = await report(market);
  expect(experiment.days[5]).toMatchObject({ bidsPerAuction: 1, pricePaid: expect.closeTo(1.45, 6) });
  const [{ added }, truth] = [total, 4 * 540 * 0.145];
  expect([added.low > 0, added.low < truth, truth < added.high]).toEqual([true, true, true]);
});

test('in procurement, what is added is the saving in total cost', async () => {
  const market = await server.createMarket({
    ...settingsFor(),
    clock: after(0),
    holdout: 0.05,
    refit: false,
  });
  const tenders = randomTenders(100, 1);
  const sendDay = async (day: number, some = tenders) => {
    const auctions = some.map((tender, n) => ({ ...tender, id: `${day}-${n}` }));
    await server.call('POST', `${market}/auctions/batch`, { auctions });
  };
  await sendDay(-1, randomTenders(500, 2));
  expect(await server.runJob(`${market}/refits`)).toMatchObject({ promoted: true });
  for (let day = 1; day <= 9; day++) {
    await moveTo(market, day);
    if (day < 9) await sendDay(day);
  }
  const { total, experiment } = await report(market, '?from=2031-03-02');
  // The tenders are the same each day, so a day off shows what every day would have cost.
  const truth = experiment.days.reduce((saved, { gain }) => saved + gain - experiment.days[5].gain, 0);
  expect([truth > 0, total.added.low < truth, truth < total.added.high]).toEqual([true, true, true]);
});
