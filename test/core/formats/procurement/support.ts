import { addSamples } from '../../../../src/core/formats/procurement/mechanisms/bid-log.js';
import { procurementFormat } from '../../../../src/core/formats/procurement/format.js';
import { randomIndex, seededRandom } from '../../../../src/core/base/random.js';
import { SampleBuilder } from '../../../../src/core/samples/builder.js';
import { splitIntoAuctions } from '../../../../src/core/samples/table.js';

export const settingsFor = (timeWeight = 0.2, damageWeight = 0.1, more = {}) => ({
  format: 'procurement',
  mechanism: 'auto',
  maxUnitPrice: 10,
  attributes: {
    time: { target: 5, weight: timeWeight, curve: 'linear' },
    damage: { target: 5, weight: damageWeight, curve: 'linear' },
  },
  ...more,
});

/** Table 1 of "Optimal Multi-Attribute Auctions Based on Multi-Scale Loss Network". */
export const DAIRY = {
  id: 'dairy',
  lots: [{ id: 'milk', quantity: 100 }],
  bids: [
    [9.5, 5, 5, 30],
    [9, 4, 6, 25],
    [10, 2, 4, 20],
    [10, 3, 2, 30],
    [7, 6, 7, 35],
    [8, 8, 6, 20],
    [9.5, 6, 3, 25],
    [9, 4, 1, 30],
    [8.5, 7, 7, 30],
  ].map(([price, time, damage, capacity], at) => ({
    bidder: `a${at + 1}`,
    lot: 'milk',
    price,
    capacity,
    attributes: { time, damage },
  })),
};

export function randomTenders(count, seed, costOf = (random) => 7 + 3 * random(), lots = DAIRY.lots) {
  const random = seededRandom(seed);
  const bidFor = (lot, bidder) => {
    const attributes = { time: 2 + randomIndex(random, 7), damage: 1 + randomIndex(random, 7) };
    const price = Number(costOf(random, attributes, lot).toFixed(4));
    return { bidder, lot, price, capacity: 16 + 4 * randomIndex(random, 5), attributes };
  };
  return Array.from({ length: count }, (_, at) => ({
    id: `t${seed}-${at}`,
    lots,
    bids: lots.flatMap(({ id }) => DAIRY.bids.map(({ bidder }) => bidFor(id, bidder))),
  }));
}

export function samplesOf(requests) {
  const builder = new SampleBuilder();
  for (const [auction, request] of requests.entries()) {
    addSamples({ request }, builder, (bidder) => {
      builder.addRow();
      builder.setNumber('auction_id', auction);
      builder.setLabel('bidder_id', bidder);
    });
  }
  return splitIntoAuctions(builder.finish());
}

export async function learn(learner, requests, settings, more = {}) {
  const context = { settings, options: {}, random: seededRandom(1), incumbent: null, reportProgress() {} };
  const fit = await procurementFormat.learners[learner].fit(samplesOf(requests), {
    ...context,
    async saveCheckpoint() {},
    ...more,
  });
  const parameters = JSON.parse(JSON.stringify(fit.artifact.parameters));
  return { ...fit, model: await procurementFormat.loadModel({ ...fit.artifact, parameters }) };
}

export const clear = (request, settings, model = null, inference?) =>
  procurementFormat.clear(request, { settings, model, inference, secret: 'secret' });
