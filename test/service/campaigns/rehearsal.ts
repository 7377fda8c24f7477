// Plays a simulated marketplace against a server as docs/sponsored-listings.md says, and holds it to books of its own.
import { createClient } from '../../../src/apps/client/index.js';
import { type Listing, Storefront } from '../../../src/apps/demo/storefront.js';
import {
  type BookedDay,
  type MarketplaceWorld,
  type ShopperEvent,
  SimulatedMarketplace,
} from '../../../src/core/analysis/simulation/marketplace.js';
import { fromMicros, toDecimalString, toMicros } from '../../../src/core/base/money.js';
import { sum } from '../../../src/core/base/statistics.js';
import { startPostgres } from '../../support/postgres.js';
import { clientFor, type Server, startServer, TOKEN } from '../../support/server.js';

export interface Plan {
  world: Partial<MarketplaceWorld>;
  seed: number;
  /** The last days of January are played, so at most 31. */
  days: number;
  refitDays: number;
  /** One seller in ten has prepaid this much, and another in ten has it as a total budget. */
  allowance: number;
}

/** In one, searches have twice as many items as slots, and budgets are small. In the other, rivals are few. */
export function monthWorlds(sellers: number): Record<string, Partial<MarketplaceWorld>> {
  const both = { sellers, searchesPerDay: 2 * sellers, clickRate: 0.15 };
  return {
    crowded: { ...both, categories: Math.ceil(sellers / 50), itemsPerSearch: 6, budgetScale: 3 },
    thin: { ...both, categories: Math.ceil(sellers / 20), itemsPerSearch: 3, budgetScale: 6 },
  };
}

const SETTINGS = { priceUnit: 'click', currency: 'EUR', timeZone: 'Europe/Berlin', floor: 0.05 };
const END_MS = Date.parse('2031-02-01T00:00:00+01:00');
const HOUR_MS = 3_600_000;
const FREE_SHARE_MAX = 0.02;
/** A budget counts as spent from this share. */
const NEARLY_SPENT = 0.9;

const decimal = (micros: number) => toDecimalString(BigInt(micros));

class Rehearsal {
  readonly marketplace: SimulatedMarketplace<Listing>;
  private readonly path: string;
  private readonly storefront: Storefront;
  private readonly allowancesMicros = new Map<string, number>();

  constructor(
    private readonly server: Server,
    market: string,
    private readonly plan: Plan,
    private readonly keys: Map<string, string>,
  ) {
    this.path = `/v1/markets/${market}`;
    this.marketplace = new SimulatedMarketplace({ ...plan.world, hasLuckByItem: true }, plan.seed);
    const api = { client: createClient({ url: server.url, token: TOKEN }), params: { path: { market } } };
    this.storefront = new Storefront(this.marketplace, api, (event, day) => this.book(event, day));
  }

  async open(refit: object | false) {
    const { server, path, plan } = this;
    await server.call('PUT', path, { ...SETTINGS, refit, clock: this.timeAt(0) });
    await this.storefront.uploadCampaigns();
    for (const [at, [campaign, { bidder }]] of [...this.marketplace.campaigns].entries()) {
      if (at % 5 !== 0) continue;
      this.allowancesMicros.set(campaign, toMicros(plan.allowance));
      await (at % 10 === 0
        ? server.call('POST', `${path}/balances/${bidder}/top-ups`, { id: bidder, amount: plan.allowance })
        : server.call('PATCH', `${path}/campaigns/${campaign}`, { budget: plan.allowance }));
    }
  }

  async playDay(day: number) {
    for (let hour = 24 * day; hour < 24 * (day + 1); hour++) {
      await this.storefront.sellHours(1);
      await this.server.call('POST', `${this.path}/clock`, { to: this.timeAt(hour + 1) });
    }
  }

  /** Compares what the server says of the closed month with the books. */
  async check() {
    const { server, path } = this;
    const report = await server.call('GET', `${path}/report?by=campaign&from=2031-01-01&to=2031-02-01`);
    const sales = new Map<string, string>(report.rows.map((row) => [row.campaign, row.sales]));
    const faults: string[] = [];
    const limited = { daily: 0, total: 0 };
    for (const [campaign, { bidder }] of this.marketplace.campaigns) {
      const seller = clientFor(server.url, this.keys.get(bidder));
      const statement = await seller.call('GET', `${path}/statements/${bidder}?month=2031-01`);
      const billedMicros: number[] = statement.days.map(({ total }) => toMicros(Number(total)));
      const [dailyMicros, totalMicros] = this.limitsOf(campaign);
      if (billedMicros.some((micros) => micros > dailyMicros))
        faults.push(`${bidder} passed its daily budget`);
      if (sum(billedMicros) > totalMicros) faults.push(`${bidder} passed its total budget or balance`);
      limited.daily += billedMicros.filter((micros) => micros >= NEARLY_SPENT * dailyMicros).length;
      limited.total += Number(sum(billedMicros) >= NEARLY_SPENT * totalMicros);

      const { closed, total, days } = statement;
      const [said, booked] = [
        {
          closed,
          total,
          days: days.map((line) => [line.day, line.total]),
          sales: sales.get(campaign) ?? '0',
        },
        this.bookedStatement(campaign),
      ].map((figures) => JSON.stringify(figures));
      if (said !== booked) faults.push(`${bidder} is told ${said}, and the books have ${booked}`);
    }
    const billed = this.total('billedMicros');
    const { total: invoiced } = await server.call('GET', `${path}/statements?month=2031-01`);
    if (invoiced !== decimal(billed)) faults.push(`${invoiced} is invoiced, and ${decimal(billed)} booked`);
    const freeShare = (this.total('owedMicros') - billed) / billed;
    if (!(freeShare < FREE_SHARE_MAX)) faults.push(`free clicks were ${freeShare} of spend`);
    const { refits } = await server.call('GET', `${path}/refits`);
    for (const { status, reason } of refits)
      if (status === 'failed') faults.push(`a refit failed: ${reason}`);
    const figures = {
      refits: refits.length as number,
      promoted: refits.filter(({ promoted }) => promoted).length as number,
      searches: report.total.auctions as number,
      clicks: this.total('clicks'),
      purchases: this.total('sales'),
      billed: fromMicros(billed),
      freeShare,
      dailyBudgetsSpent: limited.daily,
      allowancesSpent: limited.total,
    };
    return { figures, report, faults: faults.map((fault) => `${path}: ${fault}`) };
  }

  /** A click costs its payment, or what is left if that is less. The server's `charged` is never read. */
  private book(event: ShopperEvent<Listing>, day: number) {
    const { campaign, payment } = event.ad;
    const [dailyMicros, totalMicros] = this.limitsOf(campaign);
    const leftToday = dailyMicros - this.marketplace.bookedDay(campaign, day).billedMicros;
    const left = totalMicros - this.total('billedMicros', [campaign]);
    this.marketplace.book(event, day, Math.min(toMicros(payment), leftToday, left));
  }

  private limitsOf(campaign: string) {
    const { dailyBudget } = this.marketplace.campaigns.get(campaign)!;
    return [dailyBudget ? toMicros(dailyBudget) : Infinity, this.allowancesMicros.get(campaign) ?? Infinity];
  }

  private total(figure: keyof BookedDay, campaigns = [...this.marketplace.books.keys()]) {
    const days = campaigns.flatMap((campaign) => this.marketplace.books.get(campaign) ?? []);
    return sum(days.map((day) => day[figure]));
  }

  private bookedStatement(campaign: string) {
    return {
      closed: true,
      total: decimal(this.total('billedMicros', [campaign])),
      days: (this.marketplace.books.get(campaign) ?? []).flatMap(({ billedMicros }, day) =>
        billedMicros > 0 ? [[this.timeAt(24 * day + 12).slice(0, 10), decimal(billedMicros)]] : [],
      ),
      sales: decimal(this.total('salesMicros', [campaign])),
    };
  }

  private timeAt(hour: number) {
    return new Date(END_MS + (hour - 24 * this.plan.days) * HOUR_MS).toISOString();
  }
}

/** Plays the plan in a market that learns and in a twin that never does, on a Postgres server of their own. */
export async function rehearse(plan: Plan, onDay?: (day: number) => void) {
  const postgres = await startPostgres();
  try {
    const server = await startServer({ DATABASE_URL: await postgres.createDatabase() });
    try {
      const [markets, keys] = [['learning', 'twin'], new Map<string, string>()];
      const both = markets.map((market) => new Rehearsal(server, market, plan, keys));
      await Promise.all([both[0].open({ everySeconds: plan.refitDays * 86_400 }), both[1].open(false)]);
      for (const { bidder } of both[0].marketplace.campaigns.values()) {
        const key = { name: bidder, rights: ['bid', 'read'], markets, bidders: [bidder] };
        keys.set(bidder, (await server.call('POST', '/v1/keys', key)).token);
      }
      const [learning, twin] = await Promise.all(
        both.map(async (rehearsal, at) => {
          for (let day = 0; day < plan.days; day++) {
            await rehearsal.playDay(day);
            if (at === 0) onDay?.(day + 1);
          }
          return rehearsal.check();
        }),
      );
      return {
        learning: learning.figures,
        twin: twin.figures,
        faults: [...learning.faults, ...twin.faults],
        added: learning.report.total.added,
        trulyAdded: learning.figures.billed - twin.figures.billed,
      };
    } finally {
      await server.stop();
    }
  } finally {
    await postgres.stop();
  }
}
