import { randomNormal, type Random, seededRandom } from '../../../src/core/base/random.js';
import { Account } from '../../../src/core/campaigns/account.js';
import { book, type Budget } from '../../../src/core/campaigns/budget.js';
import { ClickForecast, trafficOfClick, trafficOfWin } from '../../../src/core/campaigns/click-forecast.js';

const [MINUTE_MS, DAY_MS] = [60_000, 86_400_000];
const PRICE_NANOS = 1e9;
const DAYS = 3;

export const DELAYS = {
  'about 20 seconds': (random: Random) => -20_000 * Math.log(1 - random()),
  '10 minutes exactly': () => 10 * MINUTE_MS,
  'a minute, and for one in ten over half an hour': (random: Random) =>
    MINUTE_MS * Math.exp(2.7 * randomNormal(random)),
};

/**
 * Campaigns with no pacing, which could win ten times their daily budget, at click rates from 2% to 10% that nobody
 * states. Returns the share of the budgets that was spent, and the free clicks as a share of that.
 */
export function simulateThrottle(
  clicksPerBudget: number,
  campaignCount: number,
  delayMsOf: (random: Random) => number,
  isThrottled = true,
) {
  const random = seededRandom(1);
  const market = new ClickForecast();
  const dailyLimitNanos = BigInt(clicksPerBudget * PRICE_NANOS);
  const campaigns = Array.from({ length: campaignCount }, () => {
    const budget: Budget = {
      limitNanos: null,
      dailyLimitNanos,
      spentNanos: 0n,
      day: 0,
      daySpentNanos: 0n,
      waivedNanos: 0n,
    };
    const account = new Account('');
    account.update(budget, 1);
    return { budget, account, rate: 0.02 + 0.08 * random() };
  });
  const stepMs = DAY_MS / (200 * clicksPerBudget * campaignCount);
  const due = new Map<number, { campaign: (typeof campaigns)[0]; nanos: number; delayMs: number }[]>();
  let version = 1;
  for (let step = 0; step * stepMs < DAYS * DAY_MS; step++) {
    const forecastMs = step * stepMs;
    const day = Math.floor(forecastMs / DAY_MS);
    const moment = {
      forecastMs,
      day,
      dayLeftMs: (day + 1) * DAY_MS - forecastMs,
      pattern: market.pattern(0.03, forecastMs),
    };
    const count = (account: Account, traffic: number[]) => {
      market.add(traffic, forecastMs);
      account.addTraffic(traffic, moment);
    };
    for (const { campaign, nanos, delayMs } of due.get(step) ?? []) {
      book(BigInt(nanos), [campaign.budget], day, day);
      campaign.account.update(campaign.budget, ++version);
      count(campaign.account, trafficOfClick(1, nanos, delayMs));
    }
    const campaign = campaigns[Math.floor(random() * campaignCount)];
    const bidNanos = Math.min(1.5 * PRICE_NANOS, campaign.account.leftOnNanos(day));
    const nanos = Math.round((0.5 + random()) * PRICE_NANOS);
    if (nanos > bidNanos || (isThrottled && campaign.account.isSpokenFor(bidNanos, moment))) continue;
    count(campaign.account, trafficOfWin(1, nanos));
    if (random() >= campaign.rate) continue;
    const delayMs = delayMsOf(random);
    const dueAt = step + Math.ceil(delayMs / stepMs);
    due.set(dueAt, [...(due.get(dueAt) ?? []), { campaign, nanos, delayMs }]);
  }
  const sumOf = (field: 'spentNanos' | 'waivedNanos') =>
    campaigns.reduce((sum, { budget }) => sum + Number(budget[field]), 0);
  return {
    spent: sumOf('spentNanos') / (DAYS * campaignCount * Number(dailyLimitNanos)),
    free: sumOf('waivedNanos') / sumOf('spentNanos'),
  };
}
