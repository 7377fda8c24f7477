import { fromMicros } from '../../base/money.js';
import { mean } from '../../base/statistics.js';
import type { Curves, Sides } from '../../contracts/curves.js';
import type { ClearingContext, Format } from '../../contracts/format.js';
import type { BaseSettings } from '../../contracts/settings.js';
import type { SinglePriceModel } from './model/model.js';
import { signalledBy } from './model/signal-model.js';
import { BID_COLUMN, cell } from './terms/columns.js';
import { COLUMN, labelAt, type Samples } from '../../samples/table.js';

const BIDS_SHOWN_MAX = 1500;
const BIDDERS_SHOWN_MAX = 200;
const RESERVE_POINTS = 80;
const FLOOR_POINTS = 25;
/** The share of bids at each end that a chart's axis leaves out. */
const OUTLIER_SHARE = 0.01;

type Model = SinglePriceModel | null;

interface Quoting extends Pick<Format, 'replay'> {
  reserveMicros(
    auction: { id: string; signal?: number },
    bidder: string,
    context: ClearingContext<BaseSettings, SinglePriceModel, Float64Array>,
  ): number;
}

interface Side {
  quote(signal: number | undefined, bidder?: string): number;
  gainAt(floor: number): Promise<number>;
  samples: Samples;
}

export async function curvesOf(
  format: Quoting,
  settings: BaseSettings,
  samples: Samples,
  { model, against }: Sides<Model>,
): Promise<Curves> {
  const [own, other] = [
    await sideOf(format, settings, samples, model),
    await sideOf(format, settings, samples, against),
  ];
  const sharesSignals =
    against === null || !((model?.signalModel ?? against.signalModel) || dependsOnBidder(against));
  const bids = someBids(own.samples);
  const reserves = gridOver(
    bids.map(({ signal }) => signal),
    RESERVE_POINTS,
  ).map((signal) => ({
    signal,
    model: own.quote(signal),
    against: sharesSignals ? other.quote(signal) : undefined,
  }));
  const revenue = gridOver(samples.numbers.get(BID_COLUMN.price) ?? [], FLOOR_POINTS, 0)
    .map((micros) => fromMicros(Math.round(micros)))
    .map(async (floor) => ({ floor, model: await own.gainAt(floor), against: await other.gainAt(floor) }));
  return {
    signalIsLearned: model?.signalModel !== undefined,
    bids,
    reserves,
    dependsOnBidder: dependsOnBidder(model),
    bidders: frequentBidders(samples, model).map((bidder) => ({
      bidder,
      model: own.quote(undefined, bidder),
    })),
    revenue: await Promise.all(revenue),
  };
}

function dependsOnBidder(model: Model): boolean {
  const { bidders, ownedSignals, blindParts } = model?.parameters ?? {};
  return [bidders, ownedSignals, blindParts].some((parts) => parts?.length);
}

/** Of those that the model knows by name. */
function frequentBidders({ labels, rowCount }: Samples, model: Model): string[] {
  const counts = new Map(model?.parameters.bidders?.map(({ bidder }) => [bidder, 0]));
  for (let row = 0; counts.size > 0 && row < rowCount; row++) {
    const bidder = labelAt(labels.get(COLUMN.bidder), row) ?? '';
    if (counts.has(bidder)) counts.set(bidder, counts.get(bidder)! + 1);
  }
  return [...counts.keys()]
    .sort((one, other) => counts.get(other)! - counts.get(one)!)
    .slice(0, BIDDERS_SHOWN_MAX);
}

/** Runs a model's network once, and from then on asks only the rules that follow it. */
async function sideOf(format: Quoting, settings: BaseSettings, given: Samples, whole: Model): Promise<Side> {
  const samples = await signalledBy(whole?.signalModel, given);
  const model = whole && { ...whole, signalModel: undefined };
  const context = { settings, model, secret: '', nowMs: 0 };
  return {
    samples,
    quote: (signal, bidder = '') =>
      fromMicros(format.reserveMicros({ id: 'preview', signal }, bidder, context)),
    gainAt: async (floor) => fromMicros(mean(await format.replay(samples, { ...settings, floor }, model))),
  };
}

function someBids({ numbers, rowCount }: Samples): Curves['bids'] {
  const [prices, signals] = [numbers.get(BID_COLUMN.price), numbers.get(BID_COLUMN.signal)];
  const bids = Array.from({ length: rowCount }, (_, row) => ({
    signal: cell(signals, row, NaN),
    price: fromMicros(cell(prices, row, NaN)),
  })).filter(({ signal, price }) => !Number.isNaN(signal + price));
  // An irrational stride, because a whole one could pick the same seat of every auction.
  const share = BIDS_SHOWN_MAX / bids.length;
  return bids.filter((_, at) => (at * Math.SQRT2) % 1 < share).slice(0, BIDS_SHOWN_MAX);
}

/** Evenly spaced points over all but the outliers. */
function gridOver(values: Iterable<number>, count: number, from?: number): number[] {
  const ascending = Float64Array.from(values)
    .filter((value) => !Number.isNaN(value))
    .sort();
  if (ascending.length === 0) return [];
  const outliers = Math.floor(ascending.length * OUTLIER_SHARE);
  const [low, high] = [from ?? ascending[outliers], ascending[ascending.length - 1 - outliers]];
  if (low === high) return [low];
  const shares = Array.from({ length: count }, (_, at) => at / (count - 1));
  return shares.map((share) => low * (1 - share) + high * share);
}
