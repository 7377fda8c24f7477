// What a backtest's gain would become if the buyers in the log held their spend, or their return on spend, fixed.
import { LIMITS } from '../../base/limits.js';
import { fromMicros } from '../../base/money.js';
import { seededRandom } from '../../base/random.js';
import { sum } from '../../base/statistics.js';
import type { BaseSettings } from '../../contracts/settings.js';
import { clearAuction } from '../../formats/single-price/clearing/clear.js';
import type { SinglePriceModel } from '../../formats/single-price/model/model.js';
import { auctionsOf, rankingInForce } from '../../formats/single-price/model/replay.js';
import { signalledBy } from '../../formats/single-price/model/signal-model.js';
import { BID_COLUMN, pricesOf } from '../../formats/single-price/terms/columns.js';
import type { Ranking } from '../../formats/single-price/terms/ranking.js';
import type { Auction, Settings } from '../../formats/single-price/terms/request.js';
import { COLUMN, filterAuctions, type Samples, sliceAuctions } from '../../samples/table.js';
import type { Backtest } from './backtest.js';
import {
  type Account,
  accountsOf,
  type BuyersLog,
  findEquilibrium,
  type Held,
  type Win,
} from './equilibrium.js';
import { asRun, winningRowsOf } from './evidence.js';

/** Where Outcry's auction ends up once buyers have adjusted. Each figure is a share. */
export interface Scenario {
  /** In revenue, over the same base as the gain at unchanged bids. */
  gain: number;
  /** In the bids of the buyers who react, weighted by what they spent. */
  bidChange: number;
  sold: number;
  /** How far buyers still are from their aims, as a share of the base. */
  miss: number;
}

export interface Reactions {
  /** Bidders who are named in more than one auction of the log, and their share of its bids. */
  recurringBuyers: number;
  recurringShare: number;
  /** The test auctions that were replayed, and the share of them that were sold without Outcry and with it. */
  auctions: number;
  soldBefore: number;
  soldAtUnchangedBids: number;
  fixedSpend: Scenario;
  fixedReturn: Scenario;
}

export interface ReactionsFound {
  reactions: Reactions | null;
  /** Why there are none. */
  reactionsNote?: string;
}

/** With fewer paid wins, a buyer's spend and return are mostly luck. Such buyers share one multiplier and one aim. */
const WINS_MIN = 10;
const [UNMOVED, POOLED] = [0, 1];

/** `log` is the one that the backtest ran on, and `market` has the model that it learned. */
export async function replayReactions(
  log: Samples,
  { trainingAuctions, gainOver, receipts }: Backtest,
  market: { settings: BaseSettings; model: unknown },
): Promise<ReactionsFound> {
  const none = (reactionsNote: string): ReactionsFound => ({ reactions: null, reactionsNote });
  const [settings, model] = [market.settings as Settings, market.model as SinglePriceModel | null];
  if (!gainOver) return none('the log cannot show a gain');
  const { names, share } = recurringBuyersOf(log);
  if (names.size === 0) return none('the log names no buyer who bids in more than one auction');

  const test = drawnFrom(sliceAuctions(log, trainingAuctions));
  const auctions = [...auctionsOf(await signalledBy(model?.signalModel, test))];
  const winsBefore =
    receipts === 'payments'
      ? loggedWins(test, auctions)
      : [...auctionsOf(receipts ? asRun(test) : test)].map((auction) => winsOf(auction, settings, null));
  const buyersLog = numberBuyers(auctions, winsBefore, names);
  const before = accountsOf(buyersLog, winsBefore);
  if (spendOf(before) === 0) return none('buyers paid nothing in the log');

  const learned = model && { ranking: rankingInForce(settings, model) };
  const clear = (auction: Auction): Win[] => winsOf(auction, settings, learned);
  const scenario = (held: Held): Scenario => {
    const { accounts, multipliers, wins, miss } = findEquilibrium(buyersLog, before, held, clear);
    const moved = sum(before.map(({ spend }, buyer) => spend * (multipliers[buyer] - 1)));
    return {
      gain: spendOf(accounts) / spendOf(before) - 1,
      bidChange: moved && moved / spendOf(before.slice(POOLED)),
      sold: soldShareOf(wins),
      miss,
    };
  };
  return {
    reactions: {
      recurringBuyers: names.size,
      recurringShare: share,
      auctions: auctions.length,
      soldBefore: soldShareOf(winsBefore),
      soldAtUnchangedBids: soldShareOf(auctions.map(clear)),
      fixedSpend: scenario('spend'),
      fixedReturn: scenario('return'),
    },
  };
}

const soldShareOf = (wins: Win[][]): number => wins.filter(({ length }) => length > 0).length / wins.length;
const spendOf = (accounts: Account[]): number => sum(accounts.map(({ spend }) => spend));

function recurringBuyersOf({ labels, starts, auctionCount, rowCount }: Samples): {
  names: Set<string>;
  share: number;
} {
  const bidders = labels.get(COLUMN.bidder);
  if (!bidders) return { names: new Set(), share: 0 };
  const { codes, values } = bidders;
  const lastAuctions = new Int32Array(values.length + 1).fill(-1);
  const recurs = new Uint8Array(values.length + 1);
  for (let auction = 0; auction < auctionCount; auction++) {
    for (const code of codes.subarray(starts[auction], starts[auction + 1])) {
      if (code > 0 && lastAuctions[code] >= 0 && lastAuctions[code] < auction) recurs[code] = 1;
      lastAuctions[code] = auction;
    }
  }
  return {
    names: new Set(values.filter((_, at) => recurs[at + 1])),
    share: codes.reduce((count, code) => count + recurs[code], 0) / rowCount,
  };
}

/** The search replays its auctions many times, so of a large log it takes a random part. */
function drawnFrom(test: Samples): Samples {
  const [random, share] = [seededRandom(1), LIMITS.bidsPerEquilibriumMax / test.rowCount];
  return filterAuctions(test, () => random() < share);
}

function winsOf(auction: Auction, settings: Settings, learned: { ranking: Ranking } | null): Win[] {
  const { won, paid } = clearAuction(auction, settings, learned).trace;
  return won.map((bid, slot) => ({ bid, payment: fromMicros(paid[slot]) }));
}

function loggedWins(test: Samples, auctions: Auction[]): Win[][] {
  const [payments, prices] = [test.numbers.get(BID_COLUMN.payment)!, pricesOf(test)];
  const winningRows = winningRowsOf(test, payments);
  // A row without a price is no bid.
  const placeOf = (auction: number, row: number): number =>
    prices.subarray(test.starts[auction], row).filter((price) => price >= 0).length;
  return auctions.map(({ slots = 1 }, auction) =>
    winningRows(auction, slots)
      .filter((row) => payments[row] > 0 && prices[row] > 0)
      .map((row) => ({ bid: placeOf(auction, row), payment: fromMicros(payments[row]) })),
  );
}

function numberBuyers(auctions: Auction[], wins: Win[][], recurring: Set<string>): BuyersLog {
  const winCounts = new Map<string, number>();
  auctions.forEach(({ bids }, auction) => {
    for (const { bid, payment } of wins[auction])
      if (payment > 0) winCounts.set(bids[bid].bidder, (winCounts.get(bids[bid].bidder) ?? 0) + 1);
  });
  const frequent = [...winCounts].filter(([name, count]) => count >= WINS_MIN && recurring.has(name));
  const numbers = new Map(frequent.map(([name], at) => [name, POOLED + 1 + at]));
  return {
    auctions,
    buyers: auctions.map(({ bids }) =>
      bids.map(({ bidder }) => numbers.get(bidder) ?? (recurring.has(bidder) ? POOLED : UNMOVED)),
    ),
    buyerCount: POOLED + 1 + numbers.size,
  };
}
