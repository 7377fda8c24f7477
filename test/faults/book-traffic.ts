import { DateTime } from 'luxon';
import { type Random, shuffled } from '../../src/core/base/random.js';
import { monthOf } from '../support/warehouse.js';
import type { Books, Reported, SentEvent } from './books.js';
import type { Links } from './links.js';

const BIDDERS = ['ash', 'birch', 'cedar', 'dogwood'];
const EVENT_TYPES = [
  'click',
  'click',
  'click',
  'impression',
  'impression',
  'impression',
  'refund',
  'refund',
  'void',
];
const PART_REFUND = 0.000000123;
const RECENT_WINS = 16;
/** A recent win's token must outlast two rounds of faults, in which the clock moves this often by up to nine days. */
const CLOCK_MOVES_PER_ROUND = 19;

/** One market's auctions and events, sent in every way, with its statements read and its clock moved meanwhile. */
export class BookTraffic {
  private readonly path: string;
  private readonly events: SentEvent[] = [];
  /** Starting the broker's client is slow, so its events are gathered. */
  private readonly toStream: SentEvent[] = [];
  private clock: DateTime | undefined;
  private clockMovesLeft = 0;
  /** Those that the market's time has been in. */
  private readonly months = new Set<string>();

  constructor(
    private readonly links: Links,
    readonly books: Books,
    private readonly random: Random,
  ) {
    const { name, settings } = books.market;
    this.path = `/v1/markets/${name}`;
    if (settings.clock) this.clock = DateTime.fromISO(settings.clock);
  }

  /** What to do in a round, each after a mean pause in milliseconds. */
  startRound(): [number, () => Promise<unknown>][] {
    this.clockMovesLeft = this.clock ? CLOCK_MOVES_PER_ROUND : 0;
    return [
      [250, () => this.sell()],
      [100, () => this.sendEvents()],
      [100, () => this.sendEvents()],
      [500, () => this.stream()],
      [700, () => this.moveClock()],
      [this.clock ? 250 : 1000, () => this.readStatements(this.pick(this.monthsSoFar()))],
    ];
  }

  async read(call: (method: string, path: string) => Promise<any>): Promise<Reported> {
    const charges: any[] = [];
    for (let after: string | null = ''; after !== null;) {
      const page = await call('GET', `${this.path}/charges${after && `?after=${after}`}`);
      charges.push(...page.charges);
      after = page.next;
    }
    const statements = new Map();
    for (const month of this.monthsSoFar())
      statements.set(month, await call('GET', `${this.path}/statements?month=${month}`));
    return { charges, statements, report: await call('GET', `${this.path}/report?by=bidder`) };
  }

  private pick<Item>(items: Item[]) {
    return items[Math.floor(this.random() * items.length)];
  }

  private monthsSoFar() {
    const at = (this.clock ?? DateTime.now()).toISO()!;
    return [...this.months.add(monthOf({ at, timeZone: this.books.market.settings.timeZone }))];
  }

  private async sell() {
    const { prices, wins } = this.books;
    const [id, price] = [`a${prices.size}`, Math.ceil(5e5 + 1e6 * this.random()) / 1e6];
    prices.set(id, price);
    const bids = shuffled(BIDDERS, this.random).map((bidder, place) => ({
      bidder,
      price: [3, 2, price, 0.1][place],
    }));
    const twice = [0, 1].map(() => this.links.send('POST', `${this.path}/auctions`, { id, bids, slots: 2 }));
    const answer = (await Promise.all(twice)).find((one) => one?.status === 200);
    for (const { bidder, token } of answer?.body.winners ?? []) wins.push({ auction: id, bidder, token });
  }

  /** Mostly a new event, for a recent win; otherwise a recent event again. */
  private nextEvent(): SentEvent {
    if (this.random() < 0.25 && this.events.length > 0) return this.pick(this.events.slice(-30));
    const { wins, sent } = this.books;
    // An old win may lie in a packed block and a closed month, and its token may have expired.
    const isOld = this.random() < 0.15;
    const { token, ...names } = this.pick(isOld ? wins : wins.slice(-RECENT_WINS));
    const type = this.pick(EVENT_TYPES);
    const event = {
      id: `e${sent.size}`,
      type,
      amount: type === 'refund' && this.random() < 0.8 ? PART_REFUND : undefined,
      win: isOld || this.random() < 0.5 ? names : { ...names, token },
    };
    sent.set(event.id, event);
    this.events.push(event);
    return event;
  }

  /** Sends some events in two ways at once, so that they race each other across replicas. */
  private async sendEvents() {
    if (this.books.wins.length === 0) return;
    const events = Array.from({ length: 1 + Math.floor(3 * this.random()) }, () => this.nextEvent());
    const ways = [
      () => Promise.all(events.map((event) => this.sendOne(event))),
      () => this.sendBatch(events),
      () => this.sendBatch(events.toReversed()),
      () => this.sendFromBrowser(events[0]),
      async () => this.toStream.push(...events),
    ];
    await Promise.all([this.pick(ways)(), this.pick(ways)()]);
  }

  private async sendOne(event: SentEvent, isKeyless = false) {
    const allowed = event.type === 'refund' ? [200, 409] : [200];
    const answer = await this.links.send('POST', `${this.path}/events`, bodyOf(event), allowed, {
      isKeyless,
    });
    if (answer?.status === 200) this.books.noteCharged(event.id, answer.body.charged);
  }

  /** A win takes one event of each type without a key, so that has one id. */
  private async sendFromBrowser({ type, win }: SentEvent) {
    if (!win.token || (type !== 'click' && type !== 'impression')) return;
    const event = { id: `browser-${type}-${win.auction}-${win.bidder}`, type, win };
    this.books.sent.set(event.id, event);
    await this.sendOne(event, true);
  }

  private async sendBatch(events: SentEvent[]) {
    const answer = await this.links.send('POST', `${this.path}/events/batch`, { events: events.map(bodyOf) });
    for (const [at, { error, charged }] of answer?.body.results?.entries() ?? []) {
      const { id, type } = events[at];
      if (!error) this.books.noteCharged(id, charged);
      else if (type !== 'refund' || error.status !== 409)
        this.links.complain(`${id} got ${JSON.stringify(error)}`);
    }
  }

  private async stream() {
    const events = this.toStream.splice(0);
    if (events.length === 0) return;
    for (const { id } of events) this.books.streamedIds.add(id);
    const messages = events.map((event) => ({ market: this.books.market.name, ...bodyOf(event) }));
    await this.links.produce({ events: messages });
  }

  /** The month that has just ended is read at once, while charges dated in it may still be committing. */
  private async moveClock() {
    if (!this.clock || this.clockMovesLeft-- <= 0) return;
    const month = this.monthsSoFar().at(-1)!;
    this.clock = this.clock.plus({ hours: 72 + Math.floor(144 * this.random()) });
    const moving = this.links.send('POST', `${this.path}/clock`, { to: this.clock.toISO() });
    if (this.monthsSoFar().at(-1) !== month)
      for (let times = 0; times < 5; times++) await this.readStatements(month);
    await moving;
  }

  private async readStatements(month: string) {
    const wasClosed = this.books.closed.has(month);
    const answer = await this.links.send('GET', `${this.path}/statements?month=${month}`);
    // An open statement may arrive after a closed one that was asked for later.
    if (answer?.status === 200 && (wasClosed || answer.body.closed)) this.books.noteStatements(answer.body);
  }
}

function bodyOf({ win: { token, ...names }, ...event }: SentEvent) {
  return { ...event, ...(token ? { token } : names) };
}
