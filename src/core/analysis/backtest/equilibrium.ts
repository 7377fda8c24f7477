// Finds where buyers settle when each scales all of its bids to keep its spend, or its return on spend, as it was.
// This is a pacing equilibrium, reached by tâtonnement: replay, move each multiplier towards its aim, and repeat.
import { AMOUNT_MAX_MICROS, fromMicros } from '../../base/money.js';
import { seededRandom } from '../../base/random.js';
import { clamp, sum } from '../../base/statistics.js';
import type { Auction } from '../../formats/single-price/terms/request.js';

export type Held = 'spend' | 'return';

/** A winning bid, by its place in the auction. */
export interface Win {
  bid: number;
  payment: number;
}

/** What a buyer got. `value` is the sum of its winning bids as they were logged. Both are weighted by quality. */
export interface Account {
  spend: number;
  value: number;
}

/** Auctions, and the buyer behind each of their bids. Buyer 0 stands for all who do not react. */
export interface BuyersLog {
  auctions: Auction[];
  buyers: number[][];
  buyerCount: number;
}

export interface Equilibrium {
  multipliers: number[];
  accounts: Account[];
  wins: Win[][];
  /** How far buyers still are from their aims, as a share of what all spent before. */
  miss: number;
}

const ROUNDS_MAX = 40;
const MISS_SETTLED = 0.001;
const MULTIPLIER = { min: 0.01, max: 4 };
/** A buyer's step is its pace times its gap. The pace grows while the gap keeps its sign, and shrinks when it turns. */
const PACE = { first: 0.4, max: 3, growth: 1.3, shrinkage: 0.5 };
const STEP_MAX = 0.3;
/**
 * A buyer whose bids are all alike would win everything or nothing at a reserve, and never meet its aim.
 * So each bid also varies by up to this share, which lets a buyer win a part of such auctions.
 */
const DITHER = 0.02;

export function accountsOf({ auctions, buyers, buyerCount }: BuyersLog, wins: Win[][]): Account[] {
  const accounts = Array.from({ length: buyerCount }, () => ({ spend: 0, value: 0 }));
  auctions.forEach(({ bids }, auction) => {
    for (const { bid, payment } of wins[auction]) {
      const [account, { price, quality = 1 }] = [accounts[buyers[auction][bid]], bids[bid]];
      account.spend += quality * payment;
      account.value += quality * price;
    }
  });
  return accounts;
}

/**
 * The spend that would meet a buyer's aim. Its true values are an unknown multiple of its logged bids, and that
 * multiple cancels when two returns are compared.
 */
function spendWanted(held: Held, before: Account, now: Account): number {
  return held === 'spend' || before.spend === 0 ? before.spend : (now.value * before.spend) / before.value;
}

/** From -1 to 1, and above 0 where the buyer would bid more. One who is priced out tries a higher bid. */
function gapOf(wanted: number, before: Account, now: Account): number {
  const larger = Math.max(wanted, now.spend);
  return larger > 0 ? (wanted - now.spend) / larger : Math.sign(before.spend);
}

export function findEquilibrium(
  log: BuyersLog,
  before: Account[],
  held: Held,
  clear: (auction: Auction) => Win[],
): Equilibrium {
  const spentBefore = sum(before.map(({ spend }) => spend));
  const multipliers = before.map(() => 1);
  const [paces, lastGaps] = [before.map(() => PACE.first), before.map(() => 0)];
  const replay = replayerOf(log, clear);
  for (let round = 1; ; round++) {
    const wins = replay(multipliers, round === 1 ? 0 : DITHER);
    const accounts = accountsOf(log, wins);
    let [miss, isTrying] = [0, false];
    const tried = [...multipliers];
    for (let buyer = 1; buyer < log.buyerCount; buyer++) {
      const wanted = spendWanted(held, before[buyer], accounts[buyer]);
      const gap = gapOf(wanted, before[buyer], accounts[buyer]);
      miss += Math.abs(wanted - accounts[buyer].spend);
      isTrying ||= gap > 0 && wanted === 0;
      const turn = gap * lastGaps[buyer];
      if (turn !== 0)
        paces[buyer] = Math.min(PACE.max, paces[buyer] * (turn > 0 ? PACE.growth : PACE.shrinkage));
      lastGaps[buyer] = gap;
      const step = clamp(paces[buyer] * gap, -STEP_MAX, STEP_MAX);
      multipliers[buyer] = clamp(multipliers[buyer] * Math.exp(step), MULTIPLIER.min, MULTIPLIER.max);
    }
    miss /= spentBefore;
    // Winning nothing meets any return, so a buyer who is priced out goes on trying until the last round.
    if ((miss < MISS_SETTLED && !isTrying) || round === ROUNDS_MAX)
      return { multipliers: tried, accounts, wins, miss };
  }
}

/** Clears every auction with scaled bids. Each bid has the same dither in every round. */
function replayerOf(
  { auctions, buyers }: BuyersLog,
  clear: (auction: Auction) => Win[],
): (multipliers: number[], dither: number) => Win[][] {
  const random = seededRandom(1);
  const draws = auctions.map(({ bids }) => bids.map(() => 2 * random() - 1));
  const copies = auctions.map((auction) => ({ ...auction, bids: auction.bids.map((bid) => ({ ...bid })) }));
  const priceMax = fromMicros(AMOUNT_MAX_MICROS);
  return (multipliers, dither) =>
    copies.map((copy, auction) => {
      buyers[auction].forEach((buyer, bid) => {
        if (buyer === 0) return;
        const scale = multipliers[buyer] * (1 + dither * draws[auction][bid]);
        copy.bids[bid].price = Math.min(scale * auctions[auction].bids[bid].price, priceMax);
      });
      return clear(copy);
    });
}
