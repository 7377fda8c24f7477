import { getOrCreate } from '../../core/base/groups.js';
import { Account, type Moment } from '../../core/campaigns/account.js';
import { type Ad, AdIndex, adOf, type LiveCampaign } from '../../core/campaigns/ad-index.js';
import type { AdSettings, CampaignSettings } from '../../core/campaigns/campaign.js';
import {
  addTraffic,
  type ClickPattern,
  clicksIn,
  noTraffic,
  type Traffic,
  trafficBeyond,
} from '../../core/campaigns/click-forecast.js';
import type { CampaignTerms } from '../../core/campaigns/entries.js';
import { Usage } from '../../core/campaigns/quotas.js';
import { namesJsonOf } from '../../core/formats/single-price/terms/ads.js';
import { DAY_MS } from '../markets/calendar.js';
import type { Market } from '../markets/market.js';
import { bidderAccount, campaignAccount, isCampaignAccount, MARKET_ACCOUNT } from './budget-rows.js';

/** The chance that a win is billed, until a market's own events tell. */
const PRIOR_CHANCE = { click: 0.03, thousand: 1, sale: 1 };
/**
 * While a market's clock stands still, clicks would be awaited for ever. So each auction counts as a little time, and
 * the first after some clicks as enough for the prompt ones to have come.
 */
const STILL_MS = { auction: 0.5, afterClicks: 500 };

/** A row of `campaigns`. */
export interface CampaignRow {
  name: string;
  bidder: string;
  number: number;
  revision: number;
  settings: string | null;
  ads: string | null;
}

export function termsOf(market: Market): CampaignTerms {
  const { priceUnit, floor, prepaid } = market.settings;
  const nowMs = market.nowMs();
  return { nowMs, day: market.calendar.dayNumberOf(nowMs), priceUnit, floor, isPrepaid: prepaid === true };
}

/** One market's campaigns, as a replica holds them. */
export class MarketCampaigns {
  readonly campaigns = new Map<string, LiveCampaign>();
  readonly ads = new AdIndex();
  readonly usage = new Usage();
  /** Of the last change that is in here. */
  revision = 0;
  /** This replica's traffic that the others have not been told of, oldest first. */
  readonly unshared = new Map<Account, Traffic>();
  private readonly accounts = new Map<string, Account>();
  /** Each account's row of `account_traffic`, as far as it is in the account. */
  private readonly shared = new Map<Account, Traffic>();
  private readonly whole = this.account(MARKET_ACCOUNT);
  /** The campaigns' accounts that have been out of use since they were last looked through. */
  private unused = { atMs: -Infinity, accounts: new Set<Account>() };
  private stillMs = 0;
  private hasNewClicks = false;
  private pattern: (ClickPattern & { atMs: number }) | undefined;

  account(name: string): Account {
    return getOrCreate(this.accounts, name, () => new Account(name));
  }

  /** Auctions meet all of the changes at one moment. It yields wherever it may pause. */
  *apply(rows: readonly CampaignRow[], market: Market): Generator<void> {
    const coming = new Map<string, LiveCampaign>();
    for (const row of rows) {
      if (row.ads === null) continue;
      const campaign = this.liveCampaignOf(row, market);
      coming.set(row.name, campaign);
      for (const ad of JSON.parse(row.ads) as AdSettings[]) {
        campaign.ads.push(adOf(campaign, ad));
        yield;
      }
    }
    const leaving = rows.flatMap(({ name }) => this.campaigns.get(name) ?? []);
    const adsOf = (campaigns: LiveCampaign[]): Ad[] => campaigns.flatMap(({ ads }) => ads);
    yield* this.ads.replace(adsOf(leaving), adsOf([...coming.values()]), () => {
      for (const { name } of leaving) if (!coming.has(name)) this.campaigns.delete(name);
      for (const [name, campaign] of coming) {
        this.campaigns.set(name, campaign);
        this.unused.accounts.delete(campaign.spending.account);
      }
    });
    for (const campaign of leaving) yield this.usage.count(campaign, -1);
    for (const campaign of coming.values()) yield this.usage.count(campaign, 1);
  }

  /**
   * Drops the accounts of deleted campaigns, at the start and then daily. Each is kept for a whole day, so that making
   * a campaign again does not rid it of the clicks that it has coming.
   */
  forgetDeleted(nowMs: number, isStarting: boolean): void {
    if (nowMs < this.unused.atMs + DAY_MS) return;
    const live = new Set(Array.from(this.campaigns.values(), ({ spending }) => spending.account));
    const accounts = new Set<Account>();
    for (const [name, account] of this.accounts) {
      if (live.has(account) || !isCampaignAccount(name)) continue;
      if (isStarting || this.unused.accounts.has(account)) {
        this.accounts.delete(name);
        this.shared.delete(account);
      } else accounts.add(account);
    }
    this.unused = { atMs: nowMs, accounts };
  }

  /** Of campaigns that come with a past, those of whose accounts this replica may know nothing. */
  forgottenAmong(rows: readonly CampaignRow[]): string[] {
    return rows
      .filter(
        ({ name, ads, number, revision }) => ads !== null && number < revision && !this.campaigns.has(name),
      )
      .map(({ name }) => campaignAccount(name))
      .filter((name) => !this.shared.has(this.account(name)));
  }

  /** Without its ads. It keeps the spending that the campaign has here. */
  liveCampaignOf({ name, bidder, number, settings: json }: CampaignRow, { calendar }: Market): LiveCampaign {
    const settings: CampaignSettings = JSON.parse(json!);
    const { startsAt, endsAt, paused = false } = settings;
    return {
      name,
      bidder,
      namesJson: namesJsonOf(bidder, name),
      number,
      hasSchedule: paused || (startsAt ?? endsAt) !== undefined,
      settings,
      isPaused: paused,
      startsAtMs: startsAt === undefined ? -Infinity : calendar.read(startsAt).getTime(),
      endsAtMs: endsAt === undefined ? Infinity : calendar.read(endsAt).getTime(),
      spending: this.campaigns.get(name)?.spending ?? {
        account: this.account(campaignAccount(name)),
      },
      balance: this.account(bidderAccount(bidder)),
      ads: [],
    };
  }

  countAuction({ clock }: Market): void {
    if (clock) this.stillMs += this.hasNewClicks ? STILL_MS.afterClicks : STILL_MS.auction;
    this.hasNewClicks = false;
  }

  momentOf(market: Market): Moment {
    const nowMs = market.nowMs();
    const forecastMs = nowMs + this.stillMs;
    if (this.pattern?.atMs !== forecastMs || this.hasNewClicks) {
      const priorChance = PRIOR_CHANCE[market.settings.priceUnit];
      this.pattern = { ...this.whole.forecast.pattern(priorChance, forecastMs), atMs: forecastMs };
    }
    const { calendar } = market;
    return {
      forecastMs,
      day: calendar.dayNumberOf(nowMs),
      dayLeftMs: calendar.dayEndMsOf(nowMs) - nowMs,
      pattern: this.pattern,
    };
  }

  /** Takes a win or a click of this replica's. */
  addTraffic({ spending, balance }: LiveCampaign, traffic: Traffic, moment: Moment): void {
    this.hasNewClicks ||= clicksIn(traffic) > 0;
    for (const account of [this.whole, spending.account, balance]) {
      if (account !== this.whole && !account.isLimited) continue;
      account.addTraffic(traffic, moment);
      addTraffic(getOrCreate(this.unshared, account, noTraffic), traffic);
    }
  }

  /** Hands over an account's unshared traffic, to be added to its row. */
  share(account: Account): Traffic {
    const traffic = this.unshared.get(account)!;
    this.unshared.delete(account);
    addTraffic(getOrCreate(this.shared, account, noTraffic), traffic);
    return traffic;
  }

  /** Takes what other replicas have added to a row. Without a moment, it is the history that was there at the start. */
  takeTraffic(name: string, total: Traffic, moment: Moment | undefined): void {
    const account = this.account(name);
    const news = trafficBeyond(this.shared.get(account), total);
    this.hasNewClicks ||= clicksIn(news) > 0;
    this.shared.set(account, total);
    if (moment) account.addTraffic(news, moment);
    else account.forecast.remember(news);
    if (account === this.whole) this.pattern = undefined;
  }
}
