import { hashText } from '../../base/hash.js';
import { toMicros } from '../../base/money.js';
import type { ClearingContext, Format, PastAuction, QuoteRequest } from '../../contracts/format.js';
import { addBidSamples, BID_LOG, SAMPLE_MESSAGE } from './bid-log.js';
import { bidTable } from './bid-table.js';
import {
  clearAuction,
  drawnFloorMicros,
  type Learned,
  reserveToTellMicros,
  type Trace,
} from './clearing/clear.js';
import { explainAuction } from './clearing/explain.js';
import { mayDifferFromQuote, publishedAt, publishedIn } from './clearing/published.js';
import { curvesOf } from './curves.js';
import { withFloors, type WithFloors } from './first-price/learners.js';
import { singlePriceGame } from './game.js';
import { DEFAULT_LEARNER, LEARNERS, learningOnStep } from './learners.js';
import { loadModel, type SinglePriceModel } from './model/model.js';
import { replay } from './model/replay.js';
import { signalledBy } from './model/signal-model.js';
import { saleRules } from './sale.js';
import { checkCallForAds } from './terms/ads.js';
import { BID_COLUMN, truthfulAuctions, withoutPricesPaid } from './terms/columns.js';
import { slotsOf } from './terms/constraints.js';
import {
  checkSettings,
  type Auction,
  AuctionSchema,
  OutcomeSchema,
  PRICING_RULES,
  pricingOf,
  type Settings,
  SettingsSchema,
} from './terms/request.js';
import { ReserveRule, softened } from './terms/rules.js';

export type Model = SinglePriceModel & WithFloors;
type Context = ClearingContext<Settings, Model, Float64Array>;

function learnedFor(auction: Omit<Auction, 'bids'>, context: Context): Learned | null {
  const { model, settings, inference, strength = 1 } = context;
  const pricing = pricingOf(auction, settings);
  if (!model) return null;
  if (pricing !== 'first-price') {
    const ranking = pricing === 'myerson' ? model.ranking : model.reserves;
    return { ranking: softened(ranking, strength), signals: inference };
  }
  if (!model.floors) return null;
  const { floorMicros, lottery } = model.floors.draw(auction, context.secret);
  const rule = new ReserveRule(floorMicros);
  // Floors are compared only within a lottery, and each strength has its own days.
  const ownLottery = strength === 1 ? lottery : hashText(String(strength), lottery);
  return { ranking: softened({ ruleFor: () => rule }, strength), lottery: ownLottery };
}

/** A first-price floor earns only from bidders who answer it. One that they were not told could only lose sales. */
export function learnedInForce(auction: Auction, context: Context): Learned | null {
  const learned = learnedFor(auction, context);
  const { settings, quotedReserveMicros, model, inference } = context;
  // Another thread has the network's answer, and not the network.
  const readsFeatures = Boolean(model?.signalModel ?? inference);
  const published = publishedIn(auction, settings, learned, quotedReserveMicros, readsFeatures);
  if (published) return published;
  if (learned?.lottery === undefined) return learned;
  const toldMicros =
    auction.toldFloor === undefined ? context.quotedReserveMicros : toMicros(auction.toldFloor);
  return toldMicros !== undefined && toldMicros >= drawnFloorMicros(learned, context.settings)
    ? learned
    : null;
}

/** The floor that `clear` will hold a bidder to. The context's inference is that of the auction with one bid. */
export function floorToTellMicros(auction: Omit<Auction, 'bids'>, bidder: string, context: Context): number {
  return reserveToTellMicros(auction, bidder, context.settings, learnedFor(auction, context));
}

async function quoteMicros(request: QuoteRequest, context: Context): Promise<number> {
  const signals = await context.model?.signalModel?.ofAuctions([{ ...request, bids: [{}] }]);
  return floorToTellMicros(request, '', { ...context, inference: signals?.[0] });
}

/** The model's part in a stored auction. Null if it had none, and undefined if it cannot be told. */
function learnedThen(past: PastAuction<Settings, Auction, Trace>): Learned | null | undefined {
  const {
    request,
    trace: { signal },
    clearedBy,
  } = past;
  if (request.reserve !== undefined) return publishedAt(toMicros(request.reserve));
  if (!clearedBy) return clearedBy;
  // The first release did not store what a signal model had said.
  if (clearedBy.hasNetwork && signal === undefined && pricingOf(request, past.settings) === 'myerson')
    return undefined;
  const signalOf = (_: unknown, index: number): number =>
    (Array.isArray(signal) ? signal[index] : signal) ?? NaN;
  const learned = {
    ranking: softened((clearedBy.model as Model).ranking, clearedBy.strength),
    signals: signal === undefined ? undefined : Float64Array.from(request.bids, signalOf),
  };
  const quotedMicros = past.quotedReserveMicros ?? undefined;
  return publishedIn(request, past.settings, learned, quotedMicros, clearedBy.hasNetwork) ?? learned;
}

const learningFromValues: Format<Settings, Auction, Model, Trace, Float64Array> = {
  names: PRICING_RULES,
  settingsSchema: SettingsSchema,
  checkSettings,
  takesSignalModel: ({ format }) => format !== 'first-price',
  requestSchema: AuctionSchema,
  checkRequest: checkCallForAds,
  outcomeSchema: OutcomeSchema,
  infer: (auctions, model) => model.signalModel!.ofAuctions(auctions),
  followsTime: ({ signalModel }) => signalModel?.reader.readsTime ?? false,
  clear: (auction, context) =>
    clearAuction(auction, context.settings, learnedInForce(auction, context), context.isHurried),
  quoteMicros,
  needsQuote: (auction, { floors }, settings) =>
    floors !== undefined && auction.toldFloor === undefined && pricingOf(auction, settings) === 'first-price',
  mayDifferFromQuote: (auction, { signalModel }, settings) =>
    mayDifferFromQuote(auction, settings, !!signalModel),
  sale: saleRules,
  softens: ({ format }) => format !== 'first-price',
  bidsAnswerModel: (auction, settings) =>
    auction.reserve !== undefined || pricingOf(auction, settings) === 'first-price',
  explain(past, inDetail) {
    const { pricing, bids } = explainAuction(past, learnedThen(past), inDetail);
    return { pricing, bids: [...bids, ...(past.request.idleAds ?? []).map((ad) => ({ ...ad, won: false }))] };
  },
  explainsByModel: 'always',
  bidTable,
  // A pod with no count of slots has as many as it fills.
  fill: (auction, { length }) => ({
    slots: slotsOf(auction) === Infinity ? Math.max(1, length) : slotsOf(auction),
    filled: length,
  }),
  winningBids: ({ won }) => won,
  clickChance: ({ request: { bids, positions }, trace }, winner) =>
    (bids[trace.won[winner]].quality ?? 1) * (positions?.[winner] ?? 1),
  priceColumn: BID_COLUMN.price,
  // At first price, what was paid is a bid.
  logLayout: ({ format }) => (format === 'first-price' ? { ...BID_LOG, columnsOfSales: undefined } : BID_LOG),
  sampleMessage: SAMPLE_MESSAGE,
  addSamples: addBidSamples,
  learners: LEARNERS,
  defaultLearner: () => DEFAULT_LEARNER,
  loadModel,
  replay,
  // Bidders at first price would have bid otherwise under another floor.
  replayable: (samples, { format }) =>
    format === 'first-price' ? undefined : withoutPricesPaid(truthfulAuctions(samples)),
  curves: (samples, settings, models) =>
    curvesOf({ reserveMicros: floorToTellMicros, replay }, settings, samples, models),
  async game(samples, settings, model) {
    // Bidders are taken to have been told the chosen first-price floor, or it would not bind.
    const chosen = model && singlePriceFormat.withoutExperiment!(model);
    const context = { settings, model: chosen, quotedReserveMicros: Infinity, secret: '', nowMs: 0 };
    return singlePriceGame(await signalledBy(model?.signalModel, samples), settings.format, (auction) =>
      singlePriceFormat.clear(auction, context),
    );
  },
};

const learningFloorsToo = withFloors(learningFromValues, DEFAULT_LEARNER);

/** Auctions in which each bid is one price. */
export const singlePriceFormat: typeof learningFloorsToo = {
  ...learningFloorsToo,
  learners: learningOnStep(learningFloorsToo.learners),
};
