import { toMicros } from '../../../../../src/core/base/money.js';
import { randomNormal, seededRandom } from '../../../../../src/core/base/random.js';
import { mean } from '../../../../../src/core/base/statistics.js';
import { singlePriceFormat as format } from '../../../../../src/core/formats/single-price/format.js';
import { SampleBuilder } from '../../../../../src/core/samples/builder.js';
import { splitIntoAuctions } from '../../../../../src/core/samples/table.js';

/** `draw(random, auction)` gives one auction's bids. */
export function auctionsOf(count, seed, draw) {
  const random = seededRandom(seed);
  return Array.from({ length: count }, (_, auction) => draw(random, auction));
}

export function samplesOf(auctions) {
  const builder = new SampleBuilder();
  for (const [auction, bids] of auctions.entries()) {
    for (const { bidder, price, signal, features } of bids) {
      builder.addRow();
      builder.setNumber('auction_id', auction);
      builder.setLabel('bidder_id', bidder);
      builder.setNumber('price', toMicros(price));
      builder.setNumber('signal', signal);
      builder.setFeatures(features);
    }
  }
  return splitIntoAuctions(builder.finish());
}

/** Values that the device, an area in square millimetres and a weak signal all scale. */
export function scaledBids(random, count = 2) {
  const device = Math.floor(3 * random());
  const features = {
    device: ['phone', 'tablet', 'desktop'][device],
    area: Math.round(1e9 * Math.exp(randomNormal(random))),
    site: `site-${Math.floor(500 * random())}`,
  };
  return Array.from({ length: count }, (_, bidder) => {
    const signal = Number((1 + 0.2 * random()).toFixed(3));
    const value =
      signal * 2 ** device * Math.sqrt(features.area / 1e9) * Math.exp(0.15 * randomNormal(random));
    return { bidder: `bidder-${bidder}`, price: Number(value.toFixed(4)), signal, features };
  });
}

export const settings = { format: 'myerson', floor: 0 };

export async function learn(auctions) {
  const context = { settings, options: {}, random: seededRandom(1), incumbent: null, reportProgress() {} };
  const fit = await format.learners.auto.fit(samplesOf(auctions), context);
  const parameters = JSON.parse(JSON.stringify(fit.artifact.parameters));
  return { ...fit, model: await format.loadModel({ ...fit.artifact, parameters }) };
}

export const revenueOf = async (model, auctions) =>
  mean(await format.replay(samplesOf(auctions), settings, model)) / 1e6;
export const withoutFeatures = (auctions) =>
  auctions.map((bids) => bids.map((bid) => ({ ...bid, features: undefined })));
