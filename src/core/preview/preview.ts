import { type Static, Type } from '@sinclair/typebox';
import { liftInterval, meanInterval } from '../backtest/intervals.js';
import type { BaseSettings, Format } from '../format.js';
import { fromMicros } from '../money.js';
import type { Samples } from '../samples/table.js';
import { BID_COLUMN, cell, truthfulAuctions } from '../single-parameter/columns.js';
import { mean } from '../statistics.js';

const BIDS_SHOWN_MAX = 1500;
const CURVE_POINTS = 25;
/** The share of bids at each end that a chart's axis leaves out. */
const OUTLIER_SHARE = 0.01;

const Interval = Type.Object({ value: Type.Number(), low: Type.Number(), high: Type.Number() });
const Pair = { model: Type.Number(), against: Type.Number() };

export const Preview = Type.Object({
  earnings: Type.Optional(
    Type.Object(
      {
        auctions: Type.Integer(),
        ...Pair,
        difference: Interval,
        lift: Type.Union([Interval, Type.Null()], { description: 'The difference as a share.' }),
      },
      { description: 'Mean gains per auction, with 95% intervals. Absent where no bid is a true value.' },
    ),
  ),
  bids: Type.Array(Type.Object({ signal: Type.Number(), price: Type.Number() }), {
    description: 'An even sample of the bids that have a signal.',
  }),
  reserves: Type.Array(Type.Object({ signal: Type.Number(), ...Pair }), {
    description: 'The reserve that each side quotes, over the range of the signals.',
  }),
  revenueCurve: Type.Array(Type.Object({ floor: Type.Number(), ...Pair }), {
    description: "Each side's mean gain per auction, were this the market's floor.",
  }),
});
export type Preview = Static<typeof Preview>;

/** Two loaded models. Null is no model. */
export interface Sides {
  model: unknown;
  against: unknown;
}

type Measure = (model: unknown) => Promise<number>;

/** Replays the same auctions under two models. The lists are filled only where a bid is one price. */
export async function preview(
  format: Format,
  settings: BaseSettings,
  samples: Samples,
  sides: Sides,
): Promise<Preview> {
  const values = truthfulAuctions(samples);
  const isReplayable = values.auctionCount > 0 && settings.format !== 'first-price';
  const result: Preview = { bids: [], reserves: [], revenueCurve: [] };
  if (isReplayable) result.earnings = await earningsOf(format, settings, values, sides);
  if (!isReplayable || !format.quoteMicros) return result;

  const bothSides = async (measure: Measure): Promise<Record<keyof Sides, number>> => ({
    model: fromMicros(await measure(sides.model)),
    against: fromMicros(await measure(sides.against)),
  });
  result.bids = someBids(values);
  for (const signal of gridOver(result.bids.map((bid) => bid.signal))) {
    const quote: Measure = (model) =>
      format.quoteMicros!({ id: 'preview', signal }, { settings, model, secret: '', nowMs: 0 });
    result.reserves.push({ signal, ...(await bothSides(quote)) });
  }
  for (const floorMicros of gridOver(values.numbers.get(BID_COLUMN.price) ?? [], 0)) {
    const floor = fromMicros(Math.round(floorMicros));
    const gain: Measure = async (model) => mean(await format.replay(values, { ...settings, floor }, model));
    result.revenueCurve.push({ floor, ...(await bothSides(gain)) });
  }
  return result;
}

async function earningsOf(
  format: Format,
  settings: BaseSettings,
  samples: Samples,
  sides: Sides,
): Promise<Preview['earnings']> {
  const gains = (await format.replay(samples, settings, sides.model)).map(fromMicros);
  const baseGains = (await format.replay(samples, settings, sides.against)).map(fromMicros);
  return {
    auctions: gains.length,
    model: mean(gains),
    against: mean(baseGains),
    difference: meanInterval(gains.map((gain, auction) => gain - baseGains[auction])),
    lift: liftInterval(gains, baseGains),
  };
}

function someBids({ numbers, rowCount }: Samples): Preview['bids'] {
  const [prices, signals] = [numbers.get(BID_COLUMN.price), numbers.get(BID_COLUMN.signal)];
  const bids = Array.from({ length: rowCount }, (_, row) => ({
    signal: cell(signals, row, NaN),
    price: fromMicros(cell(prices, row, NaN)),
  })).filter(({ signal, price }) => !Number.isNaN(signal + price));
  // A whole stride could keep to one seat of every auction.
  const share = BIDS_SHOWN_MAX / bids.length;
  return bids.filter((_, at) => (at * Math.SQRT2) % 1 < share).slice(0, BIDS_SHOWN_MAX);
}

/** Evenly spaced points over all but the outliers. */
function gridOver(values: Iterable<number>, from?: number): number[] {
  const ascending = Float64Array.from(values)
    .filter((value) => !Number.isNaN(value))
    .sort();
  if (ascending.length === 0) return [];
  const outliers = Math.floor(ascending.length * OUTLIER_SHARE);
  const [low, high] = [from ?? ascending[outliers], ascending[ascending.length - 1 - outliers]];
  if (low === high) return [low];
  const shares = Array.from({ length: CURVE_POINTS }, (_, at) => at / (CURVE_POINTS - 1));
  return shares.map((share) => low * (1 - share) + high * share);
}
