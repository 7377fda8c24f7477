import { type Random, randomIndex, randomNormal, seededRandom } from '../../base/random.js';
import { type Buyer, BUYER_KINDS, type BuyerKind, HOURS_PER_DAY } from './buyers.js';

export interface World {
  /** Dealt to the buyers in turn. */
  kinds: BuyerKind[];
  buyers: number;
  auctionsPerDay: number;
  /** Each auction suits from one to this many buyers. */
  rivalsMax: number;
  /** A typical budget, as a multiple of the buyer's spend with no reserve. */
  budget: number;
  /** How long buyers take to make most of a change. */
  reactionDays: number;
  /** The standard deviation of a day's prices, and their growth in a day. */
  dailyNoise: number;
  dailyTrend: number;
  /** How far traffic and prices swing over a week, and over a day. */
  weeklySwing: number;
  hourlySwing: number;
  /** Each buyer has one standing price for a click, and auctions differ in the chance of one. */
  hasStandingBids: boolean;
}

export const USUAL_WORLD: World = {
  kinds: ['steady'],
  buyers: 24,
  auctionsPerDay: 2_000,
  rivalsMax: 4,
  budget: 0.9,
  reactionDays: 1,
  dailyNoise: 0.025,
  dailyTrend: 0,
  weeklySwing: 0.05,
  hourlySwing: 0.2,
  hasStandingBids: false,
};

const MIXED: BuyerKind[] = ['steady', 'pacing', 'return-target', 'hard-budget', 'leaving', 'throttling'];

export const WORLDS = {
  steady: {},
  pacing: { kinds: ['pacing'], budget: 0.75 },
  throttling: { kinds: ['throttling'] },
  'hard-budgets': { kinds: ['hard-budget'] },
  'return-targets': { kinds: ['return-target'] },
  leaving: { kinds: ['leaving'], reactionDays: 2 },
  mixed: { kinds: MIXED },
  'slow-targets': { kinds: ['return-target'], reactionDays: 6 },
  'slow-leaving': { kinds: ['leaving'], reactionDays: 7 },
  thin: { kinds: MIXED, buyers: 12, auctionsPerDay: 300, rivalsMax: 3 },
  seasonal: { kinds: MIXED, weeklySwing: 0.35, hourlySwing: 0.8 },
  rising: { kinds: ['steady', 'return-target'], dailyTrend: 0.005 },
  falling: { kinds: ['steady', 'leaving'], dailyTrend: -0.005 },
  'standing-clicks': { kinds: ['steady', 'return-target', 'pacing'], buyers: 200, hasStandingBids: true },
} satisfies Record<string, Partial<World>>;

export interface ReactingAuction {
  id: string;
  signal: number;
  /** `quality` is the chance of a click, where bids are for clicks. */
  bids: { bidder: string; price: number; quality?: number }[];
}

interface Interest {
  buyer: Buyer;
  value: number;
  /** It bids if this is under its turnout. */
  whim: number;
}

interface Good {
  signal: number;
  quality: number | undefined;
  interests: Interest[];
}

const WARM_UP_DAYS = 20;
const CALIBRATION_DAYS = 5;
const rounded = (amount: number): number => Math.round(amount * 1e4) / 1e4;

/** Buyers who react, hour by hour. One seed gives the same goods and values whatever the seller does. */
export class ReactingMarket {
  /** Hours since the start, of the next auctions. */
  hour = -WARM_UP_DAYS * HOURS_PER_DAY;
  private readonly world: World;
  private readonly random: Random;
  private readonly buyers: Buyer[];
  private goods: Good[] = [];
  private dayPrices = 1;

  constructor(world: Partial<World>, seed: number) {
    this.world = { ...USUAL_WORLD, ...world };
    this.random = seededRandom(seed);
    const { kinds, buyers, hasStandingBids } = this.world;
    this.buyers = Array.from({ length: buyers }, (_, at) => ({
      name: `buyer-${at + 1}`,
      kind: kinds[at % kinds.length],
      taste: this.lognormal(hasStandingBids ? 0.45 : 0.2),
      usual: { spend: 0, value: 0 },
      dailyBudget: Infinity,
      multiplier: 1,
      turnout: 1,
      today: { spend: 0, value: 0 },
    }));
    this.setBudgets();
    // The buyers are used to a plain auction by the time that the seller starts.
    while (this.hour < 0) this.settle(this.nextAuctions().map((auction) => secondPrice(auction, 0)));
  }

  /** The auctions of the next hour. `settle` must follow. */
  nextAuctions(): ReactingAuction[] {
    const { auctionsPerDay, weeklySwing, hourlySwing, dailyNoise, dailyTrend } = this.world;
    const day = Math.floor(this.hour / HOURS_PER_DAY);
    const [weekly, hourly] = [day / 7, this.hour / HOURS_PER_DAY].map((turns) =>
      Math.cos(2 * Math.PI * turns),
    );
    if (this.hour % HOURS_PER_DAY === 0)
      this.dayPrices = this.lognormal(dailyNoise) * Math.exp(dailyTrend * day + (weeklySwing / 2) * weekly);
    const count = (auctionsPerDay / HOURS_PER_DAY) * (1 + weeklySwing * weekly) * (1 - hourlySwing * hourly);
    const prices = this.dayPrices * (1 - (hourlySwing / 4) * hourly);
    this.goods = Array.from({ length: Math.floor(count + this.random()) }, () => this.drawGood(prices));
    return this.goods.map(({ signal, quality, interests }, at) => ({
      id: `${this.hour}-${at}`,
      signal,
      bids: interests
        .filter(({ buyer, whim }) => whim < buyer.turnout && !hasStopped(buyer))
        .map(({ buyer, value }) => ({
          bidder: buyer.name,
          price: rounded(buyer.multiplier * value),
          quality,
        })),
    }));
  }

  /** Takes the winners of each of the hour's auctions, and returns what they are expected to be billed. */
  settle(outcomes: { winners: { bidder: string; payment: number }[] }[]): number {
    let revenue = 0;
    outcomes.forEach(({ winners }, at) => {
      const { interests, quality = 1 } = this.goods[at];
      for (const { bidder, payment } of winners) {
        const { buyer, value } = interests.find((interest) => interest.buyer.name === bidder)!;
        buyer.today.spend += quality * payment;
        buyer.today.value += quality * value;
        revenue += quality * payment;
      }
    });
    if (++this.hour % HOURS_PER_DAY !== 0) return revenue;
    for (const buyer of this.buyers) {
      BUYER_KINDS[buyer.kind].overnight?.(buyer, 1 - Math.exp(-1 / this.world.reactionDays));
      buyer.today = { spend: 0, value: 0 };
    }
    return revenue;
  }

  private lognormal(spread: number): number {
    return Math.exp(spread * randomNormal(this.random));
  }

  private drawGood(prices: number): Good {
    const { rivalsMax, hasStandingBids } = this.world;
    const signal = hasStandingBids ? 1 : rounded(this.lognormal(0.6));
    const suited = new Set<Buyer>();
    const count = Math.min(1 + randomIndex(this.random, rivalsMax), this.buyers.length);
    while (suited.size < count) suited.add(this.buyers[randomIndex(this.random, this.buyers.length)]);
    return {
      signal,
      quality: hasStandingBids ? rounded(0.02 + 0.2 * this.random()) : undefined,
      interests: [...suited].map((buyer) => ({
        buyer,
        value: buyer.taste * (hasStandingBids ? 1 : prices * signal * this.lognormal(0.35)),
        whim: this.random(),
      })),
    };
  }

  private setBudgets(): void {
    for (let drawn = 0; drawn < CALIBRATION_DAYS * this.world.auctionsPerDay; drawn++) {
      const { interests, quality = 1 } = this.drawGood(1);
      const [best, next] = interests.sort((one, other) => other.value - one.value);
      best.buyer.usual.value += (quality * best.value) / CALIBRATION_DAYS;
      best.buyer.usual.spend += (quality * (next?.value ?? 0)) / CALIBRATION_DAYS;
    }
    for (const buyer of this.buyers)
      buyer.dailyBudget = this.world.budget * buyer.usual.spend * this.lognormal(0.25);
  }
}

function hasStopped({ kind, today, dailyBudget }: Buyer): boolean {
  return BUYER_KINDS[kind].stopsAtBudget === true && today.spend >= dailyBudget;
}

/** Second price above a reserve, for one slot whose bids share a quality. */
export function secondPrice(
  { bids }: ReactingAuction,
  reserve: number,
): { winners: { bidder: string; payment: number }[]; gain: number; filled: number } {
  let best: ReactingAuction['bids'][number] | undefined;
  let payment = reserve;
  for (const bid of bids) {
    if (bid.price < reserve) continue;
    if (best) payment = Math.max(payment, Math.min(bid.price, best.price));
    if (!best || bid.price > best.price) best = bid;
  }
  if (!best) return { winners: [], gain: 0, filled: 0 };
  return { winners: [{ bidder: best.bidder, payment }], gain: (best.quality ?? 1) * payment, filled: 1 };
}
