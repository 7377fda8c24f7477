import { bundlesFormat } from '../../../../src/core/formats/bundles/format.js';
import { languageOf } from '../../../../src/core/formats/bundles/mechanisms/language.js';
import { toMicros } from '../../../../src/core/base/money.js';
import { seededRandom } from '../../../../src/core/base/random.js';
import { SampleBuilder } from '../../../../src/core/samples/builder.js';
import { splitIntoAuctions } from '../../../../src/core/samples/table.js';

export function market(bidders, itemCount, more = {}) {
  const items = Array.from({ length: itemCount }, (_, item) => String.fromCharCode(97 + item));
  const common = { format: 'bundles', floor: 0, lotteries: true, drawPeriodSeconds: 3600 };
  return { ...common, items, bidders, valuation: 'additive', ...more };
}

/** `draw(random, seat)` gives one bidder's values in the order of the market's entries. By default they are U[0,1]. */
export function samplesOf(settings, auctions, seed, draw?) {
  const { entries } = languageOf(settings);
  const random = seededRandom(seed);
  const builder = new SampleBuilder();
  for (let auction = 0; auction < auctions; auction++) {
    for (let seat = 0; seat < settings.bidders; seat++) {
      const values = draw ? draw(random, seat) : entries.map(random);
      builder.addRow();
      builder.setNumber('auction_id', auction);
      builder.setLabel('bidder_id', `bidder-${seat}`);
      entries.forEach(({ name }, entry) => builder.setNumber(name, toMicros(values[entry])));
    }
  }
  return splitIntoAuctions(builder.finish());
}

export function fitContext(settings, more = {}) {
  const quiet = { reportProgress() {}, async saveCheckpoint() {} };
  return { settings, options: {}, random: seededRandom(1), incumbent: null, ...quiet, ...more };
}

export async function learn(settings, samples, learner = 'truthful', more = {}) {
  const fit = await bundlesFormat.learners[learner].fit(samples, fitContext(settings, more));
  const parameters = JSON.parse(JSON.stringify(fit.artifact.parameters));
  return { ...fit, model: await bundlesFormat.loadModel({ ...fit.artifact, parameters }) };
}

export async function serve(settings, model, request, more = {}) {
  const [inference] = model?.network ? await bundlesFormat.infer([request], model, settings) : [];
  return bundlesFormat.clear(request, { settings, model, inference, secret: 'secret', nowMs: 0, ...more });
}
