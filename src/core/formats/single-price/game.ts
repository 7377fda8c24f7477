import { fromMicros } from '../../base/money.js';
import type { Clearing } from '../../contracts/format.js';
import { type Game, playedOneByOne } from '../../contracts/game.js';
import { COLUMN, featuresAt, labelAt, numberAt, type Samples } from '../../samples/table.js';
import type { Trace } from './clearing/clear.js';
import { BID_COLUMN, cell } from './terms/columns.js';
import type { Auction, Bid } from './terms/request.js';

/** Lower bids than these seldom win or set a price. */
const SEATS_MAX = 32;

/** Each bid is a bidder of its own, and its price its value. `clear` is the format's own, with the model in place. */
export function singlePriceGame(
  samples: Samples,
  pricing: string,
  clear: (auction: Auction) => Clearing<Trace>,
): Game {
  const auctions = Array.from({ length: samples.auctionCount }, (_, at) => auctionAt(samples, at));
  const seatCount = auctions.reduce((most, { bids }) => Math.max(most, bids.length), 1);
  const seated = auctions.flatMap(({ bids }) =>
    Array.from({ length: seatCount }, (_, seat) => bids.at(seat)),
  );
  return {
    description: `A ${pricing} auction. A bid is one price, and a bidder wins at most one slot.`,
    entryNames: ['price'],
    auctionCount: auctions.length,
    seatCount,
    values: Float64Array.from(seated, (bid) => bid?.price ?? 0),
    bidders: seated.map((bid) => bid?.bidder),
    ...playedOneByOne(seatCount, 1, (at, reports) => {
      const { bids } = auctions[at];
      for (let seat = 0; seat < bids.length; seat++) bids[seat].price = fromMicros(reports[seat]);
      const { trace, gainMicros } = clear(auctions[at]);
      return {
        gainMicros,
        utilityOf(seat, [valueMicros]) {
          const place = trace.won.indexOf(seat);
          return place < 0 ? 0 : (bids[seat].quality ?? 1) * (valueMicros - trace.paid[place]);
        },
      };
    }),
  };
}

/** Its prices are in micros, and are replaced by the reported prices before it is cleared. */
function auctionAt({ numbers, labels, starts }: Samples, auction: number): Auction {
  const first = starts[auction];
  const read = (name: string, row: number, fallback: number): number =>
    cell(numbers.get(name), row, fallback);
  const bids: Bid[] = [];
  for (let row = first; row < starts[auction + 1]; row++) {
    bids.push({
      bidder: labelAt(labels.get(COLUMN.bidder), row) ?? '',
      seat: String(row - first),
      price: read(BID_COLUMN.price, row, NaN),
      quality: read(BID_COLUMN.quality, row, 1),
      signal: numberAt({ numbers }, BID_COLUMN.signal, row),
      features: featuresAt({ numbers, labels }, row),
      floor: fromMicros(read(BID_COLUMN.sellerFloor, row, 0)),
    });
  }
  const highest = bids.filter(({ price }) => price >= 0).sort((left, right) => right.price - left.price);
  const kept = new Set(highest.slice(0, SEATS_MAX));
  return {
    id: String(auction),
    bids: bids.filter((bid) => kept.has(bid)),
    features: bids[0]?.features,
    slots: read(BID_COLUMN.slots, first, 1),
    cost: fromMicros(read(BID_COLUMN.cost, first, 0)),
  };
}
