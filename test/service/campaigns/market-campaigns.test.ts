import { expect, test } from 'vitest';
import { bidderAccount, campaignAccount } from '../../../src/service/campaigns/budget-rows.js';
import { MarketCampaigns } from '../../../src/service/campaigns/market-campaigns.js';
import { DAY_MS } from '../../../src/service/markets/calendar.js';

test("a deleted campaign's account is kept for a whole day, and then dropped", () => {
  const own = new MarketCampaigns();
  const put = (name: string, ads: string | null) =>
    Array.from(own.apply([{ name, bidder: 'acme', number: 1, revision: 2, settings: '{}', ads }], {} as any));
  const names = [...['live', 'gone', 'back'].map(campaignAccount), bidderAccount('acme')];
  own.forgetDeleted(0, true);
  for (const name of ['live', 'gone', 'back']) put(name, '[]');
  const first = names.map((name) => own.account(name));
  const areKept = () => names.map((name, at) => own.account(name) === first[at]);
  for (const name of ['gone', 'back']) put(name, null);
  own.forgetDeleted(DAY_MS, false);
  own.forgetDeleted(1.5 * DAY_MS, false);
  expect(areKept()).toEqual([true, true, true, true]);
  for (const ads of ['[]', null]) put('back', ads);
  own.forgetDeleted(2 * DAY_MS, false);
  expect(areKept()).toEqual([true, false, true, true]);
});
