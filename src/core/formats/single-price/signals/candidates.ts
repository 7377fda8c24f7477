// Cross-fitting in time order: no bid gets its signal from a network that was trained on its price.
import { toMicros } from '../../../base/money.js';
import type { Random } from '../../../base/random.js';
import { byClearGain } from '../../../learning/gate.js';
import { COLUMN, labelAt, type Samples, sliceAuctions } from '../../../samples/table.js';
import { mean } from '../../../base/statistics.js';
import { BID_COLUMN, cell } from '../terms/columns.js';
import { type AutoFit, fitAuto, type ScreenedFit } from '../learning/auto.js';
import { bidsOf, censoringFloor, evenDraw, pricesOf, withoutBids } from '../learning/bids.js';
import { SECOND_PRICE } from '../learning/curves.js';
import {
  fairAuctions,
  firstOfNewest,
  replayOf,
  sellThroughGuard,
  underFloorsInForce,
} from '../learning/evidence.js';
import { withoutOutliers } from '../learning/outliers.js';
import { standingWeights } from '../learning/standing-bids.js';
import type { Bands, ModelParameters } from '../model/model.js';
import { auctionsOf } from '../model/replay.js';
import type { Settings } from '../terms/request.js';
import { type Encoder, quantiles } from '../model/encoding.js';
import { bestPrice, type PredictorDesign, typicalBid } from './predictors.js';
import { fitValues, optimalAuction } from '../learning/values.js';
import { type SignalModel, withSignals } from '../model/signal-model.js';
import { trainSignalModel } from './training.js';

/** A way to price from features, with what it gained on the newest auctions. */
export interface Candidate {
  name: string;
  fit: AutoFit;
  /** Trains on all the samples, which is worth doing only for the winner. */
  finish(): Promise<{ signalModel: SignalModel; parameters: ModelParameters }>;
}

/** The best price jumps between rungs with small errors in their chances, so its final model is an average. */
const FINAL_RUNS = 3;
/** The default learner holds out what follows this share, so each of those signals comes from earlier auctions. */
const FIRST_CUT = 0.3;
/** The last part is short, so that its network is nearly as fresh as the final one. */
const LAST_CUT = 0.8;
/** The default learner holds out no more than this many bids. */
const LAST_PART_BIDS_MAX = 45_000;

export function givenModel(signalModel: SignalModel, signalled: Samples, settings: Settings): Candidate {
  const fit = fitAuto(signalled, settings);
  return { name: 'uploaded', fit, finish: async () => ({ signalModel, parameters: fit.parameters }) };
}

/**
 * Cuts the log into four parts by time. Each part gets its signals from a network trained on the parts before it,
 * and the first from one trained on the rest.
 */
export class CrossFitting {
  private readonly cuts: number[];
  private readonly pricesMicros: Float64Array;
  /** Bidders stay silent below a floor that they were told, so networks learn from auctions without one. */
  private readonly fair: Uint32Array;

  constructor(
    private readonly samples: Samples,
    private readonly screening: Pick<ScreenedFit, 'biddersSetAside' | 'hasStandingBids'>,
    private readonly encoder: Encoder,
    private readonly settings: Settings,
    private readonly random: Random,
    private readonly onTrained: () => void,
  ) {
    const { auctionCount } = samples;
    const first = Math.ceil(FIRST_CUT * auctionCount);
    const last = Math.min(
      auctionCount - 1,
      Math.max(Math.floor(LAST_CUT * auctionCount), firstOfNewest(samples, LAST_PART_BIDS_MAX)),
    );
    this.cuts = [first, (first + last) >> 1, last, auctionCount];
    this.pricesMicros = pricesOf(samples);
    this.fair = fairAuctions(samples);
  }

  /** The default learner, on the typical bid as the signal. `trusted` are the samples without the bids that it set aside. */
  async typicalBid(): Promise<{ candidate: Candidate; trusted: Samples }> {
    const { samples, cuts } = this;
    const signals = await this.forwardSignals(typicalBid, 0);
    const backward = await this.trainIfPriced(
      typicalBid,
      this.fair.filter((auction) => auction >= cuts[0]).reverse(),
    );
    if (backward) signals.set(await backward.ofSamples(sliceAuctions(samples, 0, cuts[0])));
    const fit = fitAuto(withSignals(samples, signals), this.settings);
    const finish: Candidate['finish'] = async () => {
      const signalModel = await this.train(typicalBid, this.fair);
      // The reserves have made up for any drift that the last network missed, and the final one must not do so again.
      const level = (values: Float64Array): number =>
        mean(values.filter((signal) => signal > 0).map(Math.log));
      const final = await signalModel.ofSamples(sliceAuctions(samples, cuts[2]));
      const factor = Math.exp(level(final) - level(signals.subarray(samples.starts[cuts[2]]))) || 1;
      return { signalModel, parameters: withSignalsScaled(fit.parameters, factor) };
    };
    const older = pricesOf(withoutOutliers(withSignals(samples, signals)));
    const current = pricesOf(fit.learnedFrom);
    const first = samples.rowCount - current.length;
    const trusted = withoutBids(samples, (row) =>
      Number.isNaN(row < first ? older[row] : current[row - first]),
    );
    return { candidate: { name: 'typical bid', fit, finish }, trusted };
  }

  /** Second price, with each bid's signal as its reserve. It is not offered if every auction had a floor in force. */
  async bestPrice(heldOutCount: number): Promise<Candidate | undefined> {
    const { samples, settings } = this;
    if (this.fair.some((auction) => this.isCensored(samples.starts[auction]))) return undefined;
    const from = Math.max(this.cuts[0], samples.auctionCount - heldOutCount);
    const signals = await this.forwardSignals(bestPrice, from);
    const signalled = sliceAuctions(withSignals(samples, signals), from);
    const [, usual = 1] = quantiles(
      signals.subarray(samples.starts[from]).filter((signal) => signal > 0),
      2,
    );
    const reserves = { signals: [usual], rules: [toMicros(usual)], growths: [1 / usual], unsignalled: 0 };
    const parameters = sellThroughGuard(signalled, settings)({ reserves });
    const heldOut = underFloorsInForce(signalled);
    const [own, plain] = [parameters, SECOND_PRICE].map((model) =>
      replayOf(auctionsOf(heldOut), model, settings),
    );
    const notes = { chosen: 'the signal as the reserve' };
    return {
      name: 'best price',
      fit: {
        parameters,
        notes,
        verdict: byClearGain(own.gains, plain.gains),
        heldOut: { samples: heldOut, ...own },
      },
      finish: async () => ({
        signalModel: await this.train(bestPrice, this.fair, FINAL_RUNS),
        parameters: { ...parameters, virtualValues: optimalAuction(fitValues(bidsOf(signalled))).ranking },
      }),
    };
  }

  /** By row. It is NaN in the first part, and in parts that end before the auction `from`. */
  private async forwardSignals(design: PredictorDesign, from: number): Promise<Float64Array> {
    const { samples, cuts } = this;
    const signals = new Float64Array(samples.rowCount).fill(NaN);
    for (let part = 0; part + 1 < cuts.length; part++) {
      if (cuts[part + 1] <= from) continue;
      const model = await this.trainIfPriced(
        design,
        this.fair.filter((auction) => auction < cuts[part]),
      );
      if (model)
        signals.set(
          await model.ofSamples(sliceAuctions(samples, cuts[part], cuts[part + 1])),
          samples.starts[cuts[part]],
        );
    }
    return signals;
  }

  /** There is no model of auctions in which nobody bid above zero. */
  private async trainIfPriced(
    design: PredictorDesign,
    auctions: Uint32Array,
  ): Promise<SignalModel | undefined> {
    const isPriced = this.rowsOf(auctions).some((row) => this.pricesMicros[row] > 0);
    return isPriced ? this.train(design, auctions) : undefined;
  }

  /** The bids to learn from, in the order of their auctions. A standing bid comes once. */
  private rowsOf(auctions: Uint32Array): Uint32Array {
    const { samples, pricesMicros, screening } = this;
    const bidders = samples.labels.get(COLUMN.bidder);
    const isSetAside = (row: number): boolean =>
      screening.biddersSetAside.includes(labelAt(bidders, row) ?? '');
    const rows: number[] = [];
    for (const auction of auctions) {
      for (let row = samples.starts[auction]; row < samples.starts[auction + 1]; row++)
        if (pricesMicros[row] >= 0 && !isSetAside(row)) rows.push(row);
    }
    if (!screening.hasStandingBids) return new Uint32Array(rows);
    const isAmong = new Uint8Array(samples.rowCount);
    for (const row of rows) isAmong[row] = 1;
    const weights = standingWeights(withoutBids(samples, (row) => isAmong[row] === 0));
    return new Uint32Array(rows.filter((row) => evenDraw(row) < weights[row]));
  }

  private async train(design: PredictorDesign, auctions: Uint32Array, runs = 1): Promise<SignalModel> {
    const { samples, pricesMicros } = this;
    const rows = this.rowsOf(auctions);
    const training = {
      samples,
      pricesMicros,
      rows,
      auctionCount: Math.min(auctions.length, rows.length),
      runs,
    };
    const model = await trainSignalModel(design, this.encoder, training, this.random);
    this.onTrained();
    return model;
  }

  private isCensored(row: number): boolean {
    const { numbers } = this.samples;
    const sellerFloorMicros = Math.max(
      cell(numbers.get(BID_COLUMN.sellerFloor), row, 0),
      toMicros(this.settings.floor),
    );
    return censoringFloor(numbers.get(BID_COLUMN.floorInForce), this.pricesMicros, row) > sellerFloorMicros;
  }
}

/** The same model, for signals that are `factor` times as large. */
function withSignalsScaled(
  { reserves, ranking, virtualValues }: ModelParameters,
  factor: number,
): ModelParameters {
  const scaled = <Rule>(bands: Bands<Rule>): Bands<Rule> => ({
    ...bands,
    signals: bands.signals.map((signal) => signal * factor),
    growths: bands.growths.map((growth) => growth / factor),
  });
  return {
    reserves: scaled(reserves),
    ...(ranking && { ranking: scaled(ranking) }),
    ...(virtualValues && { virtualValues: scaled(virtualValues) }),
  };
}
