import type { Random } from '../../src/core/base/random.js';
import { chargePages } from '../support/books.js';
import { overspending } from '../support/budgets.js';
import { until } from '../support/processes.js';
import type { Server } from '../support/server.js';
import type { Links } from './links.js';

const TIME_ZONE = 'Asia/Kolkata';
const TOP_UP = 2;
const EVENT_TYPES = ['click', 'click', 'click', 'click', 'click', 'click', 'void', 'refund'];
/** The bidder `prepaid` has two, which share its balance. */
const CAMPAIGNS = {
  total: { bidder: 'total', budget: 12 },
  daily: { bidder: 'daily', dailyBudget: 4 },
  first: { bidder: 'prepaid', dailyBudget: 3 },
  second: { bidder: 'prepaid' },
};

/** Campaigns that keep running out of money, with clicks that come late and twice, top-ups, and days that end. */
export class BudgetTraffic {
  private readonly path: string;
  private readonly tokens: string[] = [];
  private readonly topUps = new Set<string>();
  private count = 0;
  private clockMs = Date.parse('2031-01-01T00:00:00Z');

  constructor(
    private readonly links: Links,
    private readonly priceUnit: 'sale' | 'click',
    private readonly random: Random,
  ) {
    this.path = `/v1/markets/budgets-${priceUnit}`;
  }

  async create(replica: Server) {
    const { priceUnit, path } = this;
    const clock = new Date(this.clockMs).toISOString();
    const settings = { priceUnit, clock, timeZone: TIME_ZONE, floor: 0.3, tokenDays: 366 };
    await replica.createMarket(settings, `budgets-${priceUnit}`);
    await until('the first top-up', () => this.topUp('first'));
    for (const [name, campaign] of Object.entries(CAMPAIGNS))
      await replica.call('PUT', `${path}/campaigns/${name}`, {
        ...campaign,
        ads: [{ item: name, price: 0.9 }],
      });
  }

  /** What to do in a round, each after a mean pause in milliseconds. */
  startRound(): [number, () => Promise<unknown>][] {
    return [
      [150, () => this.sell()],
      [100, () => this.sendEvent()],
      [2000, () => this.topUp(`t${this.count++}`)],
      [2000, () => this.post('clock', { to: new Date((this.clockMs += 36e6)).toISOString() })],
    ];
  }

  async audit(replica: Server) {
    for (const id of this.topUps) await until('a top-up', () => this.topUp(id));
    const get = (rest: string) => replica.call('GET', `${this.path}/${rest}`);
    const charges = (await chargePages(replica, this.path)).flat();
    const [{ campaigns }, balance] = [await get('campaigns'), await get('balances/prepaid')];
    const violations = [...overspending(charges, { timeZone: TIME_ZONE, campaigns, balances: [balance] })];
    if (Number(balance.toppedUp) !== TOP_UP * this.topUps.size)
      violations.push(`${this.topUps.size} top-ups came to ${balance.toppedUp}`);
    const market = `budgets-${this.priceUnit}`;
    return { market, charges: charges.length, violations: violations.map((one) => `${market}: ${one}`) };
  }

  private post(rest: string, body: object, allowed?: number[]) {
    return this.links.send('POST', `${this.path}/${rest}`, body, allowed);
  }

  private twice(rest: string, body: object, allowed?: number[]) {
    return Promise.all([0, 1].map(() => this.post(rest, body, allowed)));
  }

  private async topUp(id: string) {
    this.topUps.add(id);
    return (await this.twice('balances/prepaid/top-ups', { id, amount: TOP_UP })).some(Boolean);
  }

  private async sell() {
    const items = Object.keys(CAMPAIGNS).map((id) => ({ id, quality: 0.5 + this.random() }));
    const answers = await this.twice('auctions', {
      id: `a${this.count++}`,
      items,
      slots: 2,
      winsPerBidder: 2,
    });
    for (const { token } of answers.find(Boolean)?.body.winners ?? []) this.tokens.push(token);
  }

  private async sendEvent() {
    const token = this.tokens.at(-1 - Math.floor(this.random() * Math.min(30, this.tokens.length)));
    const type = EVENT_TYPES[Math.floor(this.random() * EVENT_TYPES.length)];
    if (token)
      await this.twice(
        'events',
        { id: `e${this.count++}`, type, token },
        type === 'refund' ? [200, 409] : [200],
      );
  }
}
