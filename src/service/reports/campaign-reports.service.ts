import { Injectable } from '@nestjs/common';
import { getOrCreate } from '../../core/base/groups.js';
import { toDecimalString } from '../../core/base/money.js';
import { bidColumnsOf, bidRowsOf, type Side } from '../../core/formats/bid-rows.js';
import type { Caller } from '../../platform/auth/caller.js';
import { Database } from '../../platform/database/database.js';
import { mapInTurns } from '../../platform/runtime/turns.js';
import { pastAuctionOf } from '../auctions/past-auction.js';
import { addUp, amountsOf, CHARGE_SUMS, type ChargeSums } from '../books/amounts.js';
import { nameFromStored } from '../books/party-totals.js';
import { booksTimeMs, dateOfDay, daysHolding, readPeriod } from '../books/period.js';
import { Posting } from '../books/posting.js';
import { readTotals } from '../books/read-totals.js';
import { scopeOf } from '../books/scope.js';
import { CampaignsService } from '../campaigns/campaigns.service.js';
import { AuctionSearch } from '../history/auction-search.js';
import { AuctionFinder } from '../journal/auction-finder.js';
import type { Market } from '../markets/market.js';
import { MarketsService } from '../markets/markets.service.js';
import type {
  AdOutcomes,
  CampaignFigures,
  CampaignReport,
  CampaignReportQuery,
} from './campaign-reports.dto.js';

/** Enough to tell a usual reason from a rare one. */
const AUCTIONS_READ = 200;

type Sums = ChargeSums & {
  /** One of these two is null. */
  day: number | null;
  item: string | null;
  wins: number;
  purchases: number;
  salesMicros: string;
};

function figuresOf(sums: Sums[]): CampaignFigures {
  const { billedWins, total: spent } = amountsOf(sums);
  const sales = toDecimalString(addUp(sums, 'salesMicros'));
  return {
    wins: Number(addUp(sums, 'wins')),
    billedWins,
    spent,
    purchases: Number(addUp(sums, 'purchases')),
    sales,
    returnOnSpend: Number(spent) > 0 ? Number(sales) / Number(spent) : null,
  };
}

/** How one campaign has fared. A deleted campaign keeps its past. */
@Injectable()
export class CampaignReports {
  constructor(
    private readonly database: Database,
    private readonly posting: Posting,
    private readonly campaigns: CampaignsService,
    private readonly search: AuctionSearch,
    private readonly finder: AuctionFinder,
    private readonly markets: MarketsService,
  ) {}

  async report(
    market: Market,
    campaign: string,
    query: CampaignReportQuery,
    caller: Caller,
  ): Promise<CampaignReport> {
    const bidder = await this.campaigns.ownerOf(market, campaign, caller);
    const period = readPeriod(market.calendar, query);
    await this.posting.catchUp(market);
    const sums = await readTotals<Sums>(this.database, {
      marketId: market.id,
      days: daysHolding(market.calendar, period, await booksTimeMs(this.database, market.id)),
      scope: scopeOf(caller, { bidder }),
      campaign,
      select: `day, item, sum(wins::float8) AS wins, sum(purchases::float8) AS purchases,
        sum(sales_micros) AS "salesMicros", ${CHARGE_SUMS}`,
      where: 'true',
      rest: 'GROUP BY GROUPING SETS (day, item) ORDER BY day, item',
    });
    const days = sums.filter(({ day }) => day !== null);
    return {
      total: figuresOf(days),
      days: days.map((sum) => ({ day: dateOfDay(sum.day!), ...figuresOf([sum]) })),
      items: sums
        .filter(({ item }) => item)
        .map((sum) => ({ item: nameFromStored(sum.item!)!, ...figuresOf([sum]) })),
    };
  }

  /** It tells no more than the campaign's own bidder may read in each auction. */
  async outcomes(market: Market, campaign: string, caller: Caller): Promise<AdOutcomes> {
    const bidders = new Set([await this.campaigns.ownerOf(market, campaign, caller)]);
    const side: Side = { party: 'bidders', names: bidders };
    const { auctions } = await this.search.page(market, { bidders, campaign, limit: AUCTIONS_READ });
    const found = await this.finder.find(
      market,
      auctions.map(({ id }) => id),
    );
    const stored = auctions.flatMap(({ id }) => found.get(id) ?? []);
    const versions = new Set(stored.map(({ settingsVersion }) => settingsVersion));
    const settings = await this.markets.settingsHistory(market.id, [...versions]);
    const shown = bidColumnsOf(market.format, side.party);
    const columns = ['campaign', 'item', 'reason'].flatMap(
      (wanted) => shown.find(({ name }) => name === wanted) ?? [],
    );
    const outcomes = new Map<string, AdOutcomes['outcomes'][number]>();
    await mapInTurns(stored, (auction) => {
      const past = pastAuctionOf(auction, settings.get(auction.settingsVersion)!);
      const rows = bidRowsOf(market.format, past, JSON.parse(auction.answer).winners, columns, side);
      for (const [name, item, reason] of rows as string[][]) {
        if (name !== campaign) continue;
        getOrCreate(outcomes, `${reason} ${item}`, () => ({ item, reason, count: 0, auction: auction.id }))
          .count++;
      }
    });
    return {
      auctions: stored.length,
      outcomes: [...outcomes.values()].sort((one, other) => other.count - one.count),
    };
  }
}
