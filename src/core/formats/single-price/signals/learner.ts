// Model selection between the given signal and signals learned from features, by held-out revenue.
import { fromMicros } from '../../../base/money.js';
import { Problem } from '../../../base/problem.js';
import { type Estimate, estimateMean } from '../../../base/statistics.js';
import type { Fit, FitContext } from '../../../contracts/learner.js';
import { FEATURE_PREFIX, type Samples, sliceAuctions } from '../../../samples/table.js';
import { type AutoFit, fitAuto, judgeAuto, type ScreenedFit } from '../learning/auto.js';
import { gather, pricesOf, withoutBids } from '../learning/bids.js';
import { SECOND_PRICE } from '../learning/curves.js';
import { fairAuctions, gainsOf, underFloorsInForce, valueSamples } from '../learning/evidence.js';
import { featureColumns, GIVEN_SIGNAL } from '../model/cells.js';
import { chooseEncoding, Encoder } from '../model/encoding.js';
import { timeReaderOf } from '../model/local-time.js';
import type { SinglePriceModel } from '../model/model.js';
import { auctionsOf, replayModel } from '../model/replay.js';
import { signalledBy, SignalModel } from '../model/signal-model.js';
import { truthfulAuctions } from '../terms/columns.js';
import type { Settings } from '../terms/request.js';
import { knownAfterSale } from './after-sale.js';
import { type Candidate, CrossFitting, givenModel } from './candidates.js';
import { cycleColumns, evenInTime } from './cycles.js';
import { sharedCategories, standsForBidder } from './identity.js';
import { surveyOf } from './survey.js';
import { bidderColumnOf, withBiddersNamed } from './unnamed-bidders.js';

type Context = FitContext<Settings, SinglePriceModel>;

/** With fewer auctions, the first network of the cross-fitting would learn from under 30. */
const AUCTIONS_MIN = 100;
/** How clearly a signal model must be ahead. With two or three candidates, one standard error lets in too much luck. */
const STANDARD_ERRORS = 1.5;
/** Four for the typical bid, three for the best price and one for the winner. It only scales the progress shown. */
const NETWORKS_TRAINED = 8;

/** The default learner: reserves on the given signal, or on one made from features where that earns more. */
export async function fitWithFeatures(whole: Samples, context: Context): Promise<Fit> {
  if (context.upload)
    return fitUpload(
      await SignalModel.open(context.upload),
      whole,
      valueSamples(whole, context.settings),
      context,
    );
  const cycles = cycleColumns(truthfulAuctions(whole), context.settings.timeZone ?? 'UTC');
  const log = cycles.length > 0 ? evenInTime(whole) : whole;
  const columns = featureColumns(log);
  const leftOut =
    columns.length > 0 ? knownAfterSale(surveyOf(truthfulAuctions(log)), columns) : new Map<string, string>();
  const bidderColumn = bidderColumnOf(log, [...columns.filter((name) => !leftOut.has(name)), GIVEN_SIGNAL]);
  if (bidderColumn !== undefined && bidderColumn !== GIVEN_SIGNAL)
    leftOut.set(bidderColumn, "stands for the bidder's identity: each of its values keeps one price");
  const given = withBiddersNamed(log, bidderColumn);
  const samples = valueSamples(given, context.settings);
  const plain = fitAuto(given, context.settings);
  const uploaded = context.incumbent?.signalModel?.recipe ? undefined : context.incumbent?.signalModel;
  if (columns.length + cycles.length === 0 && !uploaded) return judged(plain, samples, context);

  const survey = surveyOf(truthfulAuctions(given));
  for (const [column, why] of standsForBidder(
    survey,
    columns.filter((name) => !leftOut.has(name)),
  ))
    leftOut.set(column, why);
  const candidates = await learnedCandidates(
    samples,
    [...columns.filter((name) => !leftOut.has(name)), ...cycles],
    plain,
    context,
  );
  if (uploaded) candidates.push(givenModel(uploaded, await signalledBy(uploaded, samples), context.settings));

  const leads = candidates.map((candidate) => ({
    candidate,
    ...leadOver(plain, candidate.fit, context.settings),
  }));
  // A model without the time takes a weekend for a change of prices, and is then judged on that weekend alone.
  const explainsChange = ({ notes }: AutoFit): boolean =>
    cycles.length > 0 &&
    notes.auctionsBeforePricesChanged === 0 &&
    plain.notes.auctionsBeforePricesChanged !== 0;
  const [best] = leads
    .filter((lead) => lead.mean > STANDARD_ERRORS * lead.standardError || explainsChange(lead.candidate.fit))
    .sort((a, b) => b.mean - a.mean);
  const finished = await best?.candidate.finish();
  const signals = {
    model: best?.candidate.name ?? 'none',
    inputs: finished?.signalModel.reader.columns.map(nameOf) ?? [],
    leftOut: Object.fromEntries([...leftOut].map(([column, why]) => [nameOf(column), why])),
    heldOutLeads: Object.fromEntries(
      leads.map(({ candidate, mean, standardError }) => [
        candidate.name,
        { mean: fromMicros(Math.round(mean)), standardError: fromMicros(Math.round(standardError)) },
      ]),
    ),
  };
  const fit = best ? { ...best.candidate.fit, parameters: finished.parameters } : plain;
  const notes = { ...fit.notes, losingBidsInferred: plain.notes.losingBidsInferred, signals };
  return judged({ ...fit, notes }, samples, context, finished?.signalModel);
}

async function learnedCandidates(
  samples: Samples,
  columns: string[],
  plain: ScreenedFit,
  context: Context,
): Promise<Candidate[]> {
  const pricesMicros = pricesOf(samples);
  const fair = fairAuctions(samples);
  if (
    columns.length === 0 ||
    fair.filter((auction) => pricesMicros[samples.starts[auction]] > 0).length < AUCTIONS_MIN
  )
    return [];
  const everyValue = chooseEncoding(samples, pricesMicros, [GIVEN_SIGNAL, ...columns]);
  const encoding = plain.hasStandingBids ? sharedCategories(surveyOf(samples), everyValue) : everyValue;
  if (encoding.every(({ column }) => column === GIVEN_SIGNAL)) return [];
  let trained = 0;
  const onTrained = (): void =>
    context.reportProgress(++trained / NETWORKS_TRAINED, 'training signal models');
  const fittingTo = (bids: Samples): CrossFitting =>
    new CrossFitting(bids, plain, new Encoder(encoding), context.settings, context.random, onTrained);
  const { candidate, trusted } = await fittingTo(samples).typicalBid();
  // The best price sits on a price that was bid, which a standing bidder could lead down.
  if (plain.hasStandingBids) return [candidate];
  // The best price is drawn to absurd bids, which only the typical bid can tell from those for dear goods.
  const bestPrice = await fittingTo(trusted).bestPrice(plain.heldOut.gains.length);
  if (!bestPrice) return [candidate];
  const { bidsSetAside, biddersSetAside } = candidate.fit.notes;
  const notes = { ...bestPrice.fit.notes, bidsSetAside, biddersSetAside };
  return [candidate, { ...bestPrice, fit: { ...bestPrice.fit, notes } }];
}

async function fitUpload(
  signalModel: SignalModel,
  given: Samples,
  samples: Samples,
  context: Context,
): Promise<Fit> {
  const { columns } = signalModel.reader;
  const absent = columns.find(
    (column) => !timeReaderOf(column) && !samples.numbers.has(column) && !samples.labels.has(column),
  );
  const features = columns.filter((column) => column.startsWith(FEATURE_PREFIX));
  const [leak] = knownAfterSale(surveyOf(truthfulAuctions(given)), features);
  if (absent)
    throw new Problem('invalid-model', `the signal model reads ${nameOf(absent)}, which no sample has`);
  if (leak)
    throw new Problem('invalid-model', `the signal model reads ${nameOf(leak[0])}, which is ${leak[1]}`);
  const { fit } = givenModel(signalModel, await signalledBy(signalModel, samples), context.settings);
  const signals = { model: 'uploaded', inputs: columns.map(nameOf) };
  return judged({ ...fit, notes: { ...fit.notes, signals } }, samples, context, signalModel);
}

async function judged(
  fit: AutoFit,
  samples: Samples,
  context: Context,
  signalModel?: SignalModel,
): Promise<Fit> {
  // The model in service meets the same bids, but with the given signals: the fit's samples may hold new ones.
  const given = sliceAuctions(samples, samples.auctionCount - fit.heldOut.gains.length);
  const prices = pricesOf(fit.heldOut.samples);
  const heldOut = underFloorsInForce(withoutBids(given, (row) => Number.isNaN(prices[row])));
  const incumbent = await replayModel(heldOut, context.settings, context.incumbent);
  return {
    artifact: { parameters: fit.parameters, ...(signalModel && { network: signalModel.file }) },
    notes: fit.notes,
    verdict: judgeAuto(fit, incumbent, samples, context),
  };
}

/** On the newest auctions that both held out. Each set its own bids aside, so their gains over second price are compared. */
function leadOver(plain: AutoFit, fit: AutoFit, settings: Settings): Estimate {
  const count = Math.min(plain.heldOut.gains.length, fit.heldOut.gains.length);
  const [own, other] = [fit, plain].map(({ heldOut: { samples, gains } }) => {
    const without = gainsOf(auctionsOf(samples), SECOND_PRICE, settings);
    return gains.map((gain, auction) => gain - without[auction]).subarray(-count);
  });
  const fair = fairAuctions(sliceAuctions(plain.heldOut.samples, plain.heldOut.gains.length - count));
  return estimateMean(gather(fair, (auction) => own[auction] - other[auction]));
}

function nameOf(column: string): string {
  return column.replace(FEATURE_PREFIX, '');
}
