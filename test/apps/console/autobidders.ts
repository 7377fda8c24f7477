import { expect, test } from 'vitest';
import {
  asKey,
  button,
  confirm,
  describeInBrowser,
  expectSoundOnBothScreens,
  fill,
  follow,
  menu,
  messageAt,
  open,
  row,
  rows,
  see,
  server,
  stat,
} from './support/shared.js';

describeInBrowser('autobidders in the console', () => {
  test('an operator makes one and changes its budget, and its buyer releases held money', async () => {
    const path = '/v1/autobidders/permit-buyer';
    await open('autobidders');
    await button('New autobidder').click();
    await fill({
      Name: 'permit-buyer',
      'Most units in a round': '2',
      'Most that a unit is worth': '100',
      'Price step': '0.0001',
      'Weight on cost': '50',
      Budget: '1,000',
      'Rounds to spread it over': '4',
    });
    await button('Create autobidder').click();
    await messageAt('Price step').toBe('Must be at least $0.04 for this many units and prices.');
    await expectSoundOnBothScreens();
    await fill({ 'Price step': '5' });
    await confirm('Create autobidder');
    expect(await server.call('GET', path)).toMatchObject({
      alpha: 0.5,
      budget: 1000,
      rounds: 4,
      priceStep: 5,
    });

    await server.call('POST', `${path}/bids`, { round: 'may', values: [90, 80], floor: 40 });
    await server.call('POST', `${path}/outcomes`, { round: 'may', unitsWon: 1, pricesToBeat: [40, 95] });
    await server.call('POST', `${path}/bids`, { round: 'june', values: [90, 80], floor: 40 });
    const { held, spent } = await server.call('GET', path);
    await stat('Held').toContain(`$${held}.00`);
    await button('Change the budget').click();
    await fill({ Budget: String(spent) });
    await button('Save changes').click();
    await messageAt('Budget').toBe(`Must be at least $${spent + held}.00, which is already spent or held.`);
    await fill({ Budget: '600' });
    await confirm('Save changes');
    await stat('Spent').toContain(`$${600 - spent - held}.00 left`);
    await expectSoundOnBothScreens();

    await asKey({ rights: ['read', 'bid'], autobidders: ['permit-buyer'] }, '', async () => {
      await menu().toEqual(['Autobidders']);
      await rows('Autobidders').toEqual([expect.stringContaining(`$${held}.00 $600.00`)]);
      await follow('permit-buyer');
      await rows('Held money').toEqual([
        expect.stringMatching(new RegExp(`^june .* \\$${held}.00 Release$`)),
      ]);
      expect(await button('Delete').count()).toBe(0);
      await button('Release').click();
      await confirm('Release');
      await stat('Spent').toContain(`$${600 - spent}.00 left`);
    });

    await button('Delete').click();
    await confirm('Delete');
    await see('Each bids for one buyer');
    await row('permit-buyer').waitFor({ state: 'detached' });
    expect((await server.send('GET', path)).status).toBe(404);
  });
});
