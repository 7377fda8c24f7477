import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { LIMITS } from '../../../src/core/base/limits.js';
import { seededRandom } from '../../../src/core/base/random.js';
import { TWO_BIDS, uniformLog } from '../../support/bids.js';
import {
  button,
  confirm,
  describeInBrowser,
  expectSoundOnBothScreens,
  follow,
  open,
  page,
  row,
  rows,
  see,
  server,
} from './support/shared.js';

const text = () => page.getByRole('main').innerText();

/** Two bidders, of whom one bids ten times as much. */
function unevenLog() {
  const random = seededRandom(1);
  const lines = Array.from({ length: 300 }, (_, at) => [
    `${at},small,${(1 + random()).toFixed(2)}`,
    `${at},large,${(10 + 10 * random()).toFixed(2)}`,
  ]);
  return ['auction_id,bidder_id,price', ...lines.flat()].join('\n');
}

describeInBrowser('models', () => {
  test('learns once on a double click, and every page agrees on what is in service', async () => {
    const market = await server.createMarket({}, 'agreeing');
    await server.importCsv(market, uniformLog());
    await open('markets/agreeing/data');
    await button('Learn a model').dblclick();
    await see('Model 1 is in service');
    expect((await server.call('GET', `${market}/refits`)).refits).toHaveLength(1);

    const expectEverywhere = async (model: string, detail: string) => {
      for (const name of ['Overview', 'Bid logs', 'Models']) {
        await follow(name);
        await page
          .getByRole('heading', { name: name === 'Overview' ? 'agreeing' : name, exact: true })
          .waitFor();
        await expect
          .poll(async () => (await text()).match(/(Model \d|No model) is in service/g))
          .toEqual([`${model} is in service`]);
      }
      await see(detail);
      expect(await row('In service').allInnerTexts()).toEqual(
        model === 'No model' ? [] : [expect.stringContaining(model)],
      );
    };
    // This method ignores the signal, so it cannot beat the first model.
    await server.runJob(`${market}/refits`, { learner: 'empirical-myerson' });
    await expectEverywhere('Model 1', 'The newest, Model 2, did not pass its test, and is not in service.');
    await row('Model 2').getByRole('button', { name: 'Promote' }).click();
    await confirm('Promote');
    await expectEverywhere('Model 2', 'It did not pass its test, and was promoted by hand.');
    await expectSoundOnBothScreens();
    await row('Model 1').getByRole('button', { name: 'Roll back' }).click();
    await confirm('Roll back');
    await expectEverywhere('Model 1', 'and is not in service.');
    await button('Run without a model').click();
    await confirm('Run without a model');
    await expectEverywhere('No model', 'and is not in service.');
  });

  test('names its methods plainly, and gives each bidder its own reserve where the model does', async () => {
    const market = await server.createMarket({}, 'uneven');
    await server.importCsv(market, unevenLog());
    await open('markets/uneven/models');
    await button('Learn by another method').click();
    await see('Automatic (recommended)');
    expect(await page.getByRole('menu').innerText()).not.toMatch(/Algorithm|epsilon|Myerson|mhr/i);
    await page.getByRole('menuitem', { name: "Each bidder's own history" }).click();
    await see('Model 1 is in service');
    const reserveOf = async (bidder: string) =>
      (
        await server.call('POST', `${market}/what-if`, { id: 'w', bids: [{ bidder, price: 99 }] })
      ).winners[0].payment.toFixed(2);
    await rows('Reserve for each bidder').toEqual(
      expect.arrayContaining([`small $${await reserveOf('small')}`, `large $${await reserveOf('large')}`]),
    );
    expect(await text()).not.toContain('cannot win');
    await rows('Versions').toEqual([expect.stringContaining("Each bidder's own history")]);
    await expectSoundOnBothScreens();
  });

  test('claims no test and no gain for floors learned from a first-price log', async () => {
    const market = await server.createMarket({}, 'shaded');
    await server.importCsv(market, unevenLog(), '?pricing=first-price');
    await server.runJob(`${market}/refits`);
    await open('markets/shaded/models');
    await see('Old bids cannot test a first-price floor');
    await see('There are no bids to compare them on.');
    expect(await text()).not.toMatch(/On 0 auctions|it earned|passed/i);
    await rows('Versions').toEqual([expect.stringMatching(/– Live trials$/i)]);
    await expectSoundOnBothScreens();
  });
});

describeInBrowser('audits', () => {
  test('runs once on a double click, and its sheet has plain words, the currency and the date', async () => {
    const settings = {
      format: 'first-price',
      currency: 'EUR',
      clock: '2020-03-01T20:00:00Z',
      timeZone: 'Asia/Tokyo',
    };
    const market = await server.createMarket(settings, 'audited');
    const auctions = Array.from({ length: 10 }, (_, at) => ({ id: `a${at}`, bids: TWO_BIDS }));
    await server.call('POST', `${market}/auctions/batch`, { auctions });
    await open('markets/audited/audits');
    await button('Run an audit').dblclick();
    await see('lying gains more than the limit');
    expect((await server.call('GET', `${market}/audits`)).audits).toHaveLength(1);
    await rows('Lies').toContainEqual(expect.stringMatching(/acme price: €2\.\d+ for a true €3\.00/));
    await expectSoundOnBothScreens();
    const [download] = await Promise.all([page.waitForEvent('download'), button('Full sheet').click()]);
    const sheet = readFileSync(await download.path(), 'utf8');
    expect(sheet).toContain('Audited on 2 March 2020, 05:00 (Asia/Tokyo). All amounts are in EUR.');
    expect(sheet + (await text())).not.toMatch(/regret|rollout|oracle|misreport|black.box/i);
  });

  test('says that a stopped audit was stopped', async () => {
    const market = await server.createMarket({}, 'stopped');
    await server.importCsv(market, unevenLog());
    await open('markets/stopped/audits');
    await server.call('POST', `${market}/audits`, { effort: LIMITS.auditEffortMax });
    await button('Stop').click();
    await confirm('Stop');
    await see('It was stopped by');
    await rows('Recent audits').toEqual([expect.stringMatching(/Stopped$/i)]);
    expect(await text()).not.toMatch(/failed|did not finish/i);
    await expectSoundOnBothScreens();
  });
});
