import { LIMITS } from '../../base/limits.js';
import { clamp } from '../../base/statistics.js';
import { BILLED_BY, type PriceUnit } from '../../billing/billing.js';
import type { LiveCampaign } from '../../campaigns/ad-index.js';
import type { Bidder } from '../../campaigns/entries.js';
import type { Auction } from '../../formats/single-price/terms/request.js';
import type { Arm } from './budget-split.js';
import { ClickRates, type Placement } from './click-rates.js';
import { isPaced, type Now, Pacer } from './pacer.js';
import type { Conditions } from './pacing.js';
import { type Row, Sums } from './sums.js';
import { HOURS, Traffic } from './traffic.js';

/** A market reports impressions if they outnumber its clicks and come for this share of its wins. Else each win is one. */
const REPORTED_SHARE_MIN = 0.02;
/** What an ad with no price bids in a market that has billed nothing yet, unless the floor is higher. */
const FIRST_BID_MICROS = 100_000;
/** Until there are sales, one is taken to be worth this many times the price of a click. */
const FIRST_SALE_PRICES = 100;
/** Rates are fitted each hour, or once this share of the ads has news, so that a fit's cost is spread over as many rows. */
const REFIT_SHARE = 0.25;
/** A replica that starts has no earlier fit to go on from. */
const FITS_AT_FIRST = 6;
const COUNTED_AS = { sale: 'wins', impression: 'impressions', click: 'clicks' } as const;

/** A campaign's win. */
export interface ListingWin extends Placement {
  campaign: LiveCampaign;
  /** What it costs once it is billed. */
  costMicros: number;
  /** The caller's own, if it gave one. */
  givenQuality: number | undefined;
}

/** Rows by the name of their table. The names are stored. */
export type News = [table: string, rows: Row[]];

/** How a caller's qualities in one range compare with what followed. */
export interface CalibrationBand {
  quality: number;
  impressions: number;
  predictedClicks: number;
  clicks: number;
}

/**
 * What a market has learned of its traffic, click rates and campaigns. Each replica counts what it sees, shares that
 * as news, and merges everyone's news, its own included.
 */
export class ListingsModel {
  readonly rates = new ClickRates();
  readonly pacer = new Pacer(this);
  /** The auctions that this replica has counted. */
  auctions = 0;
  private readonly traffic = new Traffic();
  private readonly market = new Sums({
    wins: 1,
    impressions: 1,
    clicks: 1,
    billed: 14,
    billedMicros: 14,
    sales: 14,
    salesMicros: 14,
    saleDelayDays: 14,
  });
  /** Keyed by the power of two that the caller's quality is nearest to. */
  private readonly calibration = new Sums({ impressions: 7, qualities: 7, predictedClicks: 7, clicks: 7 });
  private readonly tables: Record<string, Sums<string>> = {
    market: this.market,
    hours: this.traffic.hours,
    slots: this.rates.slotClicks,
    ads: this.rates.ads,
    calibration: this.calibration,
    campaigns: this.pacer.sums,
    items: this.pacer.items.sums,
    holdoutCampaigns: this.pacer.split.campaigns,
    holdoutGroups: this.pacer.split.groups,
  };
  /** Undefined in a market that reports no impressions. */
  private shownShare: number | undefined;
  private fitted = { day: -Infinity, rowsSince: 0 };

  constructor(private readonly priceUnit: PriceUnit) {}

  /** How ads bid in an auction. A click rate matters only where a click is what is paid for. */
  bidderFor({ bids }: Pick<Auction, 'bids'>, now: Now): Bidder {
    const { rates, pacer, priceUnit } = this;
    // A bid that was sent with no quality counts as 1, which then has to stand for a usual ad's.
    const unit = bids.some(({ quality }) => quality === undefined) ? rates.usualQuality() : 1;
    return {
      qualityOf: ({ campaign, item, categories }, given) =>
        given !== undefined || priceUnit !== 'click'
          ? given
          : shortened(rates.qualityOf(campaign.bidder, item, categories?.[0]) / unit),
      priceMicrosOf: (ad) => pacer.priceMicrosOf(ad, now) ?? 'paced',
      countCall: ({ campaign }, isBidding) => isPaced(campaign) && pacer.countCall(campaign, isBidding),
    };
  }

  /** Counts an auction as it is cleared, so that the next one allows for what its wins will cost. */
  countAuction(wins: ListingWin[], day: number, arm?: Arm): void {
    this.auctions++;
    this.traffic.count(day);
    if (arm?.isHoldout) this.pacer.countHoldoutAuction(day);
    const billedShare = this.priceUnit === 'sale' ? 1 : (this.shownShare ?? 1);
    for (const win of wins) {
      if (!isPaced(win.campaign)) continue;
      const chance = billedShare * (this.priceUnit === 'click' ? this.rates.chanceOf(win) : 1);
      this.pacer.expect(win, chance, day, arm);
    }
  }

  /** Counts a win once it is stored, and then the first impression and the first click of it. */
  count(type: 'sale' | 'impression' | 'click', win: ListingWin, day: number): void {
    this.market.add('', day, { [COUNTED_AS[type]]: 1 });
    if (type === (this.shownShare === undefined ? 'sale' : 'impression')) this.countShown(win, day);
    if (type === BILLED_BY[this.priceUnit]) this.countBilled(win, day);
    if (type !== 'click') return;
    this.rates.countClick(win, day);
    if (win.givenQuality) this.calibration.add(bandOf(win.givenQuality), day, { clicks: 1 });
  }

  /** A sale is winsorized, so that one that is forged or mistaken cannot raise bids far. */
  countPurchase(
    { name, settings }: LiveCampaign,
    item: string,
    paidMicros: number,
    day: number,
    delayDays: number,
  ): void {
    const { clickMicros, costPerPrice } = this.usualCostAt(day);
    const marketMicros = meanSaleMicros(
      this.market.read('', day),
      (FIRST_SALE_PRICES * clickMicros) / costPerPrice,
    );
    // A campaign for dear items soon has a mean of its own.
    const ownMicros = Math.max(marketMicros, meanSaleMicros(this.pacer.sums.read(name, day), marketMicros));
    const clipped = (meanMicros: number): number =>
      Math.min(paidMicros, LIMITS.learnedSaleMeansMax * meanMicros);
    this.market.add('', day, { sales: 1, salesMicros: clipped(marketMicros), saleDelayDays: delayDays });
    const salesMicros = clipped(ownMicros);
    const surplusMicros = salesMicros / (settings.targetReturn ?? Infinity);
    this.pacer.sums.add(name, day, { sales: 1, salesMicros, surplusMicros });
    if (settings.targetReturn) this.pacer.items.add(name, item, day, { sales: 1, salesMicros });
  }

  /** What this replica has counted since it was last asked, in pieces of at most `rowsMax` rows. */
  takeNews(rowsMax: number): News[] {
    this.pacer.collect();
    return Object.entries(this.tables).flatMap(([name, table]) => [
      ...newsOf(name, table.takeUnshared(), rowsMax),
    ]);
  }

  /** All that has been merged. Merged into a new model, it restores this one. */
  *snapshot(rowsMax: number): Generator<News> {
    for (const [name, table] of Object.entries(this.tables)) yield* newsOf(name, table.rows, rowsMax);
  }

  merge([name, rows]: News): void {
    const table = name === 'ads' ? this.rates : name === 'items' ? this.pacer.items : this.tables[name];
    for (const row of rows) table.merge(row);
    if (name === 'ads') this.fitted.rowsSince += rows.length;
  }

  /** Acts on the news that was merged. It yields so that auctions can go on meanwhile. */
  *update(day: number): Generator<void> {
    const { wins, impressions, clicks, sales, saleDelayDays } = this.market.read('', day);
    const isReported = impressions > Math.max(clicks, REPORTED_SHARE_MIN * wins);
    this.shownShare = isReported ? Math.min(1, impressions / wins) : undefined;
    // Delays are taken to be exponential, so the clicks whose sale may still come fade at the rate of their mean.
    this.pacer.sums.halfLivesDays.pendingClicks = (Math.LN2 * saleDelayDays) / sales || 0;
    this.pacer.expirePlans();

    const { day: fittedDay, rowsSince } = this.fitted;
    const isDue = rowsSince >= REFIT_SHARE * this.rates.ads.rows.size || day - fittedDay >= 1 / HOURS;
    if (rowsSince === 0 || !isDue) return;
    if (Math.floor(day) > fittedDay) {
      for (const table of Object.values(this.tables)) table.forgetFaded(day);
      this.pacer.items.reindex();
    }
    this.fitted = { day, rowsSince: 0 };
    for (let fits = fittedDay === -Infinity ? FITS_AT_FIRST : 1; fits > 0; fits--) yield* this.rates.fit(day);
  }

  conditionsAt(day: number): Conditions {
    const { billed, sales, salesMicros } = this.market.read('', day);
    return {
      day,
      forecast: this.traffic.forecast(day),
      ...this.usualCostAt(day),
      salesPerClick: sales / Math.max(1, billed),
      salesPerClickMicros: salesMicros / Math.max(1, billed),
    };
  }

  /** From the lowest qualities to the highest, with recent days counting most. */
  calibrationAt(day: number): CalibrationBand[] {
    return [...this.calibration.rows.keys()]
      .map((band) => this.calibration.read(band, day))
      .filter(({ impressions }) => impressions > 0)
      .map(({ qualities, ...sums }) => ({ quality: qualities / sums.impressions, ...sums }))
      .sort((one, other) => one.quality - other.quality);
  }

  private usualCostAt(day: number): Pick<Conditions, 'clickMicros' | 'costPerPrice'> {
    const { billed, billedMicros } = this.market.read('', day);
    const costPerPrice = this.priceUnit === 'thousand' ? 1 / 1000 : 1;
    return { costPerPrice, clickMicros: billedMicros / billed || FIRST_BID_MICROS * costPerPrice };
  }

  private countShown(win: ListingWin, day: number): void {
    this.rates.countImpression(win, day);
    const quality = win.givenQuality;
    if (!quality) return;
    const predictedClicks = quality * this.rates.weightOf(win);
    this.calibration.add(bandOf(quality), day, { impressions: 1, qualities: quality, predictedClicks });
  }

  /** A win counts at its cost even if the money had gone, since the next one like it will be billed. */
  private countBilled({ campaign, item, costMicros }: ListingWin, day: number): void {
    if (campaign.settings.targetReturn) this.pacer.items.add(campaign.name, item, day, { clicks: 1 });
    this.market.add('', day, { billed: 1, billedMicros: costMicros });
    this.pacer.sums.add(campaign.name, day, {
      clickedMicros: costMicros,
      clicks: 1,
      pendingClicks: 1,
      surplusMicros: campaign.settings.targetReturn ? -costMicros : 0,
    });
  }
}

/** The prior counts as one sale. */
function meanSaleMicros(
  { sales, salesMicros }: Record<'sales' | 'salesMicros', number>,
  priorMicros: number,
): number {
  return (salesMicros + priorMicros) / (sales + 1);
}

function* newsOf(name: string, table: Map<string, number[]>, rowsMax: number): Generator<News> {
  let rows: Row[] = [];
  for (const [key, row] of table) {
    if (rows.push([key, ...row] as Row) < rowsMax) continue;
    yield [name, rows];
    rows = [];
  }
  if (rows.length > 0) yield [name, rows];
}

/** A quality is stored with its auction, where seventeen digits would take most of the room. */
function shortened(quality: number): number {
  const scale = quality < 0.01 ? 1e7 : 1e5;
  return clamp(Math.round(quality * scale) / scale, 1e-7, LIMITS.qualityMax);
}

function bandOf(quality: number): string {
  return String(Math.max(-20, Math.round(Math.log2(quality))));
}
