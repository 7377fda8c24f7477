import { isDeepStrictEqual } from 'node:util';
import type { Random } from '../../src/core/base/random.js';
import { chargePages } from '../support/books.js';
import { until } from '../support/processes.js';
import type { Server } from '../support/server.js';
import type { Links } from './links.js';

const MARKET = 'sealed';
const PATH = `/v1/markets/${MARKET}`;
const OPEN_MS = 3000;
const BID_LOTS = [0, 1, 2];
/** Some sales have this many more between those, so that a fault can strike half way through a close. */
const IDLE_LOTS = 260;
const LARGE_ONE_IN = 5;
const BIDDERS = ['ash', 'elm', 'oak'];
const CLOSE_TIMEOUT_MS = 60_000;

/** What a bidder's bid may be, with undefined for none. A request that got no answer may or may not have counted. */
export type Possible = Set<number | undefined>;

export function wrongBids(possible: Map<string, Possible>, stored: Map<string, number>): string[] {
  return [...new Set([...possible.keys(), ...stored.keys()])]
    .filter((key) => !(possible.get(key) ?? new Set([undefined])).has(stored.get(key)))
    .map((key) => `${key} was cleared with ${stored.get(key) ?? 'no bid'}`);
}

/** Sales that close by real time every few seconds, while bids are placed, changed and withdrawn up to the close and past it. */
export class SaleTraffic {
  private readonly sales: string[] = [];
  private readonly possible = new Map<string, Possible>();
  /** A request that got no answer may still arrive after a later one. */
  private readonly unanswered = new Map<string, (number | undefined)[]>();
  private count = 0;

  constructor(
    private readonly links: Links,
    private readonly random: Random,
  ) {}

  async create(replica: Server) {
    await replica.createMarket({ format: 'second-price' }, MARKET);
  }

  /** What to do in a round, each after a mean pause in milliseconds. A bidder sends one request at a time. */
  startRound(): [number, () => Promise<unknown>][] {
    const bidding = BIDDERS.map((bidder): [number, () => Promise<unknown>] => [80, () => this.bid(bidder)]);
    return [[OPEN_MS, () => this.open()], ...bidding];
  }

  async audit(replica: Server) {
    const isOver = async () =>
      (await replica.call('GET', `${PATH}/sales`)).sales.every(({ status }) => status === 'closed');
    await until('the sales to close', isOver, CLOSE_TIMEOUT_MS);
    const { sales } = await replica.call('GET', `${PATH}/sales`);
    const lotCount = sales.reduce((count, { auctionCount }) => count + auctionCount, 0);
    const arePublished = async () => {
      await this.links.readTopics();
      const count = [...this.links.published].filter((key) => key.startsWith(`${MARKET}/`)).length;
      return count === lotCount;
    };
    await until("the sales' results on their topic", arePublished, CLOSE_TIMEOUT_MS);
    const stored = new Map<string, number>();
    const [due, violations]: string[][] = [[], []];
    for (const name of this.sales) {
      const { closesAt } = sales.find((sale) => sale.name === name);
      for (const lot of BID_LOTS) {
        const { id, bids, winners, createdAt } = await replica.call('GET', `${PATH}/auctions/${name}-${lot}`);
        for (const { bidder, price } of bids) stored.set(`${id} ${bidder}`, price);
        for (const { bidder, payment } of winners) due.push(`${id} ${bidder} ${payment}`);
        if (createdAt < closesAt) violations.push(`${id} was cleared before its time`);
      }
    }
    violations.push(...wrongBids(this.possible, stored));
    const charges = (await chargePages(replica, PATH)).flat();
    const charged = charges.map(({ auction, bidder, amount }) => `${auction} ${bidder} ${amount}`);
    if (!isDeepStrictEqual(charged.sort(), due.sort()))
      violations.push('the charges are not those of the winners');
    const { auctions } = (await replica.call('GET', `${PATH}/report`)).total;
    if (auctions !== lotCount) violations.push(`${sales.length} sales came to ${auctions} auctions`);
    return {
      market: MARKET,
      charges: charges.length,
      violations: violations.map((one) => `${MARKET}: ${one}`),
    };
  }

  private async open() {
    const name = `s${this.count++}`;
    const idleCount = this.sales.length % LARGE_ONE_IN === 0 ? IDLE_LOTS : 0;
    const idle = Array.from({ length: idleCount }, (_, lot) => BID_LOTS.length + lot);
    const lots = BID_LOTS.toSpliced(1, 0, ...idle);
    const auctions = lots.map((lot) => ({ id: `${name}-${lot}`, floor: 1 }));
    const sale = { closesAt: new Date(Date.now() + OPEN_MS), auctions };
    // After a long stall its time has passed, and it is refused.
    const answers = await Promise.all(
      [0, 1].map(() => this.links.send('PUT', `${PATH}/sales/${name}`, sale, [200, 400])),
    );
    if (answers.some((answer) => answer?.status === 200)) this.sales.push(name);
  }

  private async bid(bidder: string) {
    const name = this.sales.at(this.random() < 0.8 ? -1 : -2);
    if (!name) return;
    const auction = `${name}-${BID_LOTS[Math.floor(this.random() * BID_LOTS.length)]}`;
    const price = this.random() < 0.2 ? undefined : ++this.count;
    const path = `${PATH}/sales/${name}/auctions/${auction}/bids/${bidder}`;
    const answer = await this.links.send(price ? 'PUT' : 'DELETE', path, price && { price }, [200, 204, 409]);
    if (answer?.status === 409) return;
    const key = `${auction} ${bidder}`;
    const unanswered = this.unanswered.get(key) ?? [];
    if (!answer) this.unanswered.set(key, [...unanswered, price]);
    this.possible.set(
      key,
      new Set([price, ...(answer ? unanswered : (this.possible.get(key) ?? [undefined]))]),
    );
  }
}
