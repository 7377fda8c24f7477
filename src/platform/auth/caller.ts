import { Problem } from '../../core/base/problem.js';
import { PARTIES, type Party } from '../../core/contracts/bid-table.js';

export const RIGHTS = ['auction', 'storefront', 'observe', 'bid', 'read', 'admin'] as const;
export type Right = (typeof RIGHTS)[number];

export { PARTIES, type Party };

/** Who may call a route. */
export interface Access {
  right: Right | 'public';
  /** Any of these will do in its place. */
  otherRights?: readonly Right[];
  /** For a route with no market in its path that itself keeps a key to its markets. Others refuse such keys. */
  checksMarkets?: boolean;
  /** For a route that itself keeps a key to its bidders or publishers. Others refuse such keys, whatever their rights. */
  checksParties?: readonly Party[];
  /** A request with no token gets in as `KEYLESS`, and the route decides what it may do. */
  admitsKeyless?: boolean;
  /** Any page may read its answers, refusals included. No cookie gives a right, so that gives nothing away. */
  admitsAnyOrigin?: boolean;
}

declare module 'fastify' {
  interface FastifyRequest {
    caller: Caller;
  }
  interface FastifyContextConfig {
    access?: Access;
  }
}

/** The holder of a valid token. */
export class Caller {
  /** Which of `bidders` and `publishers` it lists, if either. No key lists both. */
  readonly party: Party | undefined;
  private allowance: number;
  private countedAtMs = performance.now();

  constructor(
    /** How the history of changes names it. */
    readonly actor: string,
    readonly rights: readonly string[],
    /** A key that lists neither markets nor autobidders reaches all of both. */
    readonly markets: readonly string[] = [],
    private readonly requestsPerSecond: number | null = null,
    readonly autobidders: readonly string[] = [],
    /** A key that lists either sees only their side of a market. */
    readonly bidders: readonly string[] = [],
    readonly publishers: readonly string[] = [],
  ) {
    this.party = PARTIES.find((party) => this[party].length > 0);
    this.allowance = requestsPerSecond ?? 0;
  }

  /** `undefined` stands for the whole service. */
  reaches(market: string | undefined): boolean {
    if (market === undefined && this.party) return false;
    const isUnlimited = this.markets.length === 0 && this.autobidders.length === 0;
    return isUnlimited || (market !== undefined && this.markets.includes(market));
  }

  reachesAutobidder(name: string): boolean {
    return this.reaches(undefined) || this.autobidders.includes(name);
  }

  reachesBidder(bidder: string): boolean {
    return this.bidders.length === 0 || this.bidders.includes(bidder);
  }

  reachesPublisher(publisher: string | undefined): boolean {
    return this.publishers.length === 0 || (publisher !== undefined && this.publishers.includes(publisher));
  }

  /** Throws unless it may sell this publisher's inventory. `field` is where a request names its publisher. */
  checkSellsFor(publisher: string | undefined, field: string): void {
    if (!this.reachesPublisher(publisher))
      throw new Problem('forbidden', `with this key, ${field} must be ${this.publishers.join(' or ')}`);
  }

  maySpend(autobidder: string): boolean {
    return this.has('bid') && this.reachesAutobidder(autobidder);
  }

  /** Throws unless the call is allowed. */
  admit({ right, otherRights, checksMarkets, checksParties }: Access, market: string | undefined): void {
    if (!this.has(right) && !otherRights?.some((other) => this.has(other))) {
      throw new Problem('forbidden', `this key lacks the ${right} right`);
    }
    if (this.party && !checksParties?.includes(this.party)) {
      throw new Problem('forbidden', `this route is closed to a key that lists ${this.party}`);
    }
    if (!checksMarkets && !this.reaches(market)) {
      throw new Problem(
        'forbidden',
        `this key is limited to ${[...this.markets, ...this.autobidders].join(', ')}`,
      );
    }
    if (this.requestsPerSecond !== null) this.spendAllowance(this.requestsPerSecond);
  }

  has(right: string): boolean {
    if (right === 'storefront' && this.rights.includes('auction')) return true;
    return this.rights.includes('admin') || this.rights.includes(right);
  }

  private spendAllowance(requestsPerSecond: number): void {
    const nowMs = performance.now();
    const earned = ((nowMs - this.countedAtMs) / 1000) * requestsPerSecond;
    this.allowance = Math.min(requestsPerSecond, this.allowance + earned);
    this.countedAtMs = nowMs;
    if (this.allowance < 1)
      throw new Problem('rate-limited', `this key may send ${requestsPerSecond} requests a second`);
    this.allowance--;
  }
}

/** Stands for a browser that sends no token. It has no right. */
export const KEYLESS = new Caller('a browser', []);
