import { expect, test } from 'vitest';
import { entriesFor } from '../../../src/core/campaigns/entries.js';
import { MarketCampaigns, termsOf } from '../../../src/service/campaigns/market-campaigns.js';
import { Calendar } from '../../../src/service/markets/calendar.js';

test.each([
  ['click', { dailyBudget: 10 }, 1, undefined],
  ['click', { dailyBudget: 10 }, 0.25, 25],
  ['click', { dailyBudget: 0.5 }, 0.25, 50],
  ['click', { dailyBudget: 0.5 }, 0.5, undefined],
  ['thousand', { dailyBudget: 0.5 }, 0.25, 25],
  ['click', { targetReturn: 4 }, 0.25, 100],
])(
  'by the %s, an ad priced at 1 with %j that bids %d is paced to %s percent',
  (priceUnit, limits, bid, percent) => {
    const market: any = { settings: { priceUnit, floor: 0 }, calendar: new Calendar('UTC'), nowMs: () => 0 };
    const [settings, ads] = [limits, [{ item: 'boot', price: 1 }]].map((part) => JSON.stringify(part));
    const own = new MarketCampaigns();
    Array.from(own.apply([{ name: 'boots', bidder: 'acme', revision: 1, settings, ads }], market));
    const auction = { id: 'a', bids: [], items: [{ id: 'boot' }] };
    const [entry] = entriesFor(auction, own.ads.search(auction), {
      bidder: { qualityOf: () => 1, priceMicrosOf: () => 1e6 * bid, countCall() {} },
      terms: termsOf(market),
      moment: own.momentOf(market),
      takesNoRisk: false,
    });
    expect([entry.offer, entry.pacedPercent]).toEqual([1e6 * bid, percent]);
  },
);
