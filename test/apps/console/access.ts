import { expect, test } from 'vitest';
import { settled, WIDE } from '../../support/browser.js';
import { TOKEN } from '../../support/server.js';
import {
  browser,
  button,
  describeInBrowser,
  expectSoundOnBothScreens,
  field,
  messageAt,
  open,
  page,
  see,
  server,
} from './support/shared.js';

/** Tabs of one browser, which share its storage. */
async function tabsWith(...tokens: string[]) {
  const context = await browser.newContext({ viewport: WIDE });
  const tabs = [];
  for (const token of tokens) {
    const tab = await context.newPage();
    tab.setDefaultTimeout(120_000);
    await tab.goto(`${server.url}/console/markets/reached/settings#token=${token}`);
    await settled(tab);
    tabs.push(tab);
  }
  return { context, tabs };
}

describeInBrowser('access to the console', () => {
  test('gives a new key the reach that was typed, once, and shows it with the token', async () => {
    await server.createMarket({}, 'reached');
    await open('keys');
    for (const ending of ['Enter', 'Tab']) {
      await button('New key').click();
      await field('Name').fill(`ended by ${ending}`);
      await field('Only these markets').fill('reach');
      await field('Only these markets').press(ending);
      await button('Create key').click();
      await messageAt('Only these markets').toBe('There is no market reach.');
      await field('Only these markets').press('Backspace');
      await field('Only these markets').fill('reached');
      await field('Only these markets').press(ending);
      await button('Create key').dblclick();
      await page.getByLabel('Token').waitFor();
      expect(await page.getByRole('dialog').innerText()).toContain('Reaches: Only the market reached');
      await button('Done').click();
      await page.getByRole('dialog').waitFor({ state: 'detached' });
    }
    const { keys } = await server.call('GET', '/v1/keys');
    expect(keys.filter(({ name }) => name.startsWith('ended by')).map(({ markets }) => markets)).toEqual([
      ['reached'],
      ['reached'],
    ]);
    await expectSoundOnBothScreens();
  });

  test('signs out one tab for a revoked key and all of them when asked, and says why', async () => {
    await server.call('PUT', '/v1/markets/reached', {});
    const key = await server.call('POST', '/v1/keys', { name: 'brief', rights: ['read'] });
    const { context, tabs } = await tabsWith(key.token, TOKEN, TOKEN);
    const [reader, editing, leaving] = tabs;
    const styleOf = (tab: typeof page) =>
      tab.evaluate(
        `(({ color, opacity }) => [color, opacity])(getComputedStyle(document.querySelector('[name=floor]')))`,
      );
    expect(await field('Floor', reader).isDisabled()).toBe(true);
    expect(await styleOf(reader)).toEqual(await styleOf(editing));

    await server.send('DELETE', `/v1/keys/${key.id}`);
    await reader.getByText('It was revoked or replaced').waitFor();
    await field('Floor', editing).fill('9');
    await leaving.getByRole('button', { name: 'Sign out' }).click();
    await editing.getByText('You signed out in another tab.').waitFor();
    expect(await editing.evaluate('JSON.stringify([sessionStorage, localStorage])')).not.toContain(TOKEN);
    await context.close();
  });

  test('says so while the service is frozen', async () => {
    await open('keys');
    await page.route('**/v1/**', () => {});
    await see('Outcry is not answering');
    await page.unrouteAll({ behavior: 'ignoreErrors' });
    await expect.poll(() => page.getByText('Outcry is not answering').count()).toBe(0);
  });
});
