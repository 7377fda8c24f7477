import { fromMicros, toMicros } from '../../base/money.js';
import { invalid, unlessRefused } from '../../base/problem.js';
import { sum } from '../../base/statistics.js';
import type { Clearing, ClearingContext, Explanation, Format, PastAuction } from '../../contracts/format.js';
import type { ColumnSpec, LogLayout } from '../../samples/layout.js';
import { COLUMN, type Samples, sliceAuctions } from '../../samples/table.js';
import { bidTable } from './bid-table.js';
import { TRUTHFUL_LEARNERS } from './learning/learners.js';
import { Counterfactuals } from './mechanisms/causes.js';
import { commitmentTo, drawLottery, periodAt, periodsAround, spanOf } from './mechanisms/draw.js';
import { bundleGame } from './mechanisms/game.js';
import { knownEntry, type Language, languageOf } from './mechanisms/language.js';
import { type Award, entryFloorMicros, meetsFloor } from './mechanisms/mechanism.js';
import { type BundleModel, loadBundleModel, modelInForce } from './mechanisms/model.js';
import { lotteryOf, type NetworkOutput, runNetwork } from './mechanisms/network.js';
import { BundleOutcome, BundleRequest, readBids } from './mechanisms/request.js';
import { type BundleSettings, BundleSettingsSchema, MarketShape } from './mechanisms/settings.js';
import { saleRules } from './sale.js';
import { networkLearners } from './networks/learners.js';

/** A game holds a value for every seat and entry, which may be thousands for each bid that was made. */
const VALUES_REPLAYED_AT_ONCE = 1_000_000;

interface BundleTrace {
  mechanism: string;
  /** By place in the request: the bids that won, and those that lost only in the draw. */
  won: number[];
  unlucky?: number[];
}

export const bundlesFormat: Format<
  BundleSettings,
  BundleRequest,
  BundleModel,
  BundleTrace,
  NetworkOutput | undefined
> = {
  names: ['bundles'],
  settingsSchema: BundleSettingsSchema,
  checkSettings(settings) {
    if (settings.priceStep !== undefined)
      throw invalid(
        'priceStep cannot be set in a bundles market: a payment depends on bids for other packages and is no single threshold, so rounding it would reward a false bid',
      );
    languageOf(settings);
  },
  fixedSettings: Object.keys(MarketShape.properties),
  obstacleToNetworks: ({ lotteries }) =>
    lotteries ? undefined : 'a network draws lotteries, which lotteries: false forbids',
  requestSchema: BundleRequest,
  outcomeSchema: BundleOutcome,

  infer,
  clear,
  explain,
  explainsByModel: 'in-detail',
  explainsByTrials: true,
  bidTable,
  sale: saleRules,
  fill: (_, winners: BundleOutcome['winners'], settings) => ({
    slots: settings.items.length,
    filled: sum(winners.map(({ items }) => items.length)),
  }),
  drawnAtMs: ({ draw }: BundleOutcome) => draw && spanOf(draw.period).startsAtMs,
  commitments({ settings, secret, nowMs }, asked) {
    const periods = asked ? [asked] : periodsAround(nowMs, settings.drawPeriodSeconds);
    return periods.map((period) => commitmentTo(secret, period, nowMs));
  },

  logLayout,
  addSamples({ request, settings }, builder, addRow) {
    const language = languageOf(settings);
    for (const [place, { bidder, values }] of request.bids.entries()) {
      addRow(bidder, place);
      for (const name in values) {
        builder.setNumber(language.entries[knownEntry(language, name)].name, toMicros(values[name]));
      }
    }
  },

  learners: {
    ...TRUTHFUL_LEARNERS,
    ...networkLearners({ loadModel: loadBundleModel, replay, game: bundleGame }),
  },
  defaultLearner: () => 'truthful',
  loadModel: loadBundleModel,
  replay,
  game: bundleGame,
};

async function replay(
  samples: Samples,
  settings: BundleSettings,
  model: BundleModel | null,
): Promise<Float64Array> {
  const { bidders, entries } = languageOf(settings);
  const size = Math.ceil(VALUES_REPLAYED_AT_ONCE / (bidders * entries.length));
  const gains = new Float64Array(samples.auctionCount);
  for (let first = 0; first < gains.length; first += size) {
    const game = bundleGame(
      sliceAuctions(samples, first, Math.min(gains.length, first + size)),
      settings,
      model,
    );
    gains.set(await game.gains(game.values), first);
  }
  return gains;
}

/** A request that cannot be read gets no output, and `clear` then refuses it alone. */
async function infer(
  requests: BundleRequest[],
  model: BundleModel,
  settings: BundleSettings,
): Promise<(NetworkOutput | undefined)[]> {
  const { language, network } = modelInForce(settings, model);
  if (!network) return requests.map(() => undefined);
  const auctions = requests.map((request) =>
    unlessRefused(() => readBids(request, language, settings.floor, network.namedSeats)),
  );
  const outputs = await runNetwork(
    language,
    network,
    auctions.filter((bids) => bids !== undefined),
  );
  let next = 0;
  return auctions.map((bids) => bids && outputs[next++]);
}

function clear(
  request: BundleRequest,
  context: ClearingContext<BundleSettings, BundleModel, NetworkOutput | undefined>,
): Clearing<BundleTrace> {
  const { settings } = context;
  const model = modelInForce(settings, context.model);
  const { language } = model;
  const bids = readBids(request, language, settings.floor, model.network?.namedSeats);
  const tickets = model.network
    ? lotteryOf(language, bids, context.inference!)
    : [{ probability: 1, awards: model.mechanism(bids) }];
  const placeOf = ({ seat }: Award): number =>
    request.bids.findIndex(({ bidder }) => bidder === bids.names[seat]);
  const lottery = tickets.map(({ probability, awards }) => ({
    probability,
    winners: awards
      .map((award) => winnerOf(language, award, request.bids[placeOf(award)]))
      .sort((left, right) => (left.bidder < right.bidder ? -1 : 1)),
  }));
  const outcome =
    lottery.length === 1
      ? { winners: lottery[0].winners, lottery }
      : drawLottery(request.id, lottery, context.secret, periodAt(context.nowMs, settings.drawPeriodSeconds));
  const { awards } = tickets[lottery.findIndex(({ winners }) => winners === outcome.winners)];
  const trace: BundleTrace = { mechanism: model.name, won: awards.map(placeOf) };
  if (tickets.length > 1) {
    const inLottery = new Set(tickets.flatMap((ticket) => ticket.awards.map(placeOf)));
    trace.unlucky = [...inLottery].filter((place) => !trace.won.includes(place));
  }
  const revenueMicros = awards.reduce((total, award) => total + BigInt(award.paymentMicros), 0n);
  const itemsSold = outcome.winners.reduce((total, { items }) => total + items.length, 0);
  const gainMicros = Number(revenueMicros) - itemsSold * toMicros(request.cost ?? 0);
  return { outcome, trace, revenueMicros, gainMicros, signal: request.signal };
}

function winnerOf(
  language: Language,
  { entries, paymentMicros }: Award,
  { bidder, id }: BundleRequest['bids'][number],
): BundleOutcome['winners'][number] {
  const won = language.additive
    ? entries.sort((left, right) => left - right)
    : language.entries[entries[0]].items;
  const items = won.map((item) => language.shape.items[item]);
  const payment = fromMicros(paymentMicros);
  return id === undefined ? { bidder, items, payment } : { bidder, bid: id, items, payment };
}

type Past = PastAuction<BundleSettings, BundleRequest, BundleTrace>;

/** A network's lottery cannot be run again here, and the trace says all that is known of it. */
function counterfactualsOf({ request, trace, settings, clearedBy }: Past): Counterfactuals | undefined {
  const plain = modelInForce(settings, null);
  const model = [clearedBy?.model as BundleModel | undefined, plain].find(
    (one) => one?.name === trace.mechanism,
  );
  if (!model || model.network || plain.network) return undefined;
  const bids = readBids(request, model.language, settings.floor);
  return new Counterfactuals(model.language, bids, model.mechanism, plain.mechanism);
}

function explain(past: Past, inDetail = false): Explanation & { mechanism: string; floor: number } {
  const { request, trace, settings } = past;
  const counterfactuals = inDetail ? counterfactualsOf(past) : undefined;
  const language = languageOf(settings);
  const floor = Math.max(settings.floor, request.floor ?? 0);
  const reasonFor = (values: Record<string, number>, place: number): string => {
    if (trace.won.includes(place)) return 'won';
    if (trace.unlucky?.includes(place)) return 'not-drawn';
    const covers = (each: number): boolean =>
      Object.entries(values).some(([name, value]) =>
        meetsFloor(toMicros(value), entryFloorMicros(language, knownEntry(language, name), toMicros(each))),
      );
    if (!covers(floor)) return 'below-floor';
    if (!covers(request.cost ?? 0)) return 'below-cost';
    return trace.mechanism === 'vcg' ? 'outbid' : 'outbid-or-below-reserve';
  };
  return {
    mechanism: trace.mechanism,
    floor,
    bids: request.bids.map(({ bidder, values }, place) => ({
      bidder,
      won: trace.won.includes(place),
      reason: reasonFor(values, place),
      ...counterfactuals?.causeOf(bidder),
    })),
  };
}

/** A misspelt item would be read as one that nobody wants, so each must have its column. Bundles may be left out. */
function logLayout(settings: BundleSettings): LogLayout {
  const columns = languageOf(settings).entries.map(({ name }): ColumnSpec => ({
    name,
    kind: 'amount',
    expected: settings.valuation !== 'combinatorial',
    aliases: orderings(name.split('+')).slice(1),
  }));
  const anyOf = columns.map(({ name }) => name);
  if (settings.bidders > 1) columns.push({ name: COLUMN.auction, kind: 'label', required: true });
  return { columns, anyOf, otherColumns: 'ignored' };
}

/** The ways to write a bundle: all of them for up to four items, and beyond that the market's and the alphabet's. */
function orderings(items: string[]): string[] {
  if (items.length === 1) return items;
  if (items.length > 4) return [items.join('+'), items.toSorted().join('+')];
  return items.flatMap((item, at) => orderings(items.toSpliced(at, 1)).map((rest) => `${item}+${rest}`));
}
