import { getOrCreate } from '../../../../src/core/base/groups.js';
import { mean } from '../../../../src/core/base/statistics.js';
import type { InProcess } from './support.js';

/** The simulator's factors for sellers and items are lognormal, with a log deviation of 0.4. */
const GRID = Array.from({ length: 17 }, (_, at) => (at - 8) / 2).map((deviations) => ({
  factor: Math.exp(0.4 * deviations),
  prior: Math.exp(-(deviations ** 2) / 2),
}));

/**
 * Has a run rank by the exact posterior's mean and two deviations, for a learner that is told every category's rate,
 * the slots' weights and the true priors. No learner can know more from the same clicks.
 */
export function makeOracle({ models: [{ rates }], world }: InProcess) {
  const shelves = new Map<string, number[]>();
  for (const { ads } of world.campaigns.values())
    for (const { item, categories } of ads)
      getOrCreate(shelves, categories[0], () => []).push(Math.log(world.chanceOf(item, 0)));
  const sellers = new Map(
    [...world.campaigns.values()].map(({ bidder, ads }) => [
      bidder,
      ads.map(({ item, categories }) => ({
        item,
        rate: Math.exp(mean(shelves.get(categories[0])!)),
        clicks: 0,
        exposure: 0,
        quality: NaN,
      })),
    ]),
  );
  const merge = rates.merge.bind(rates);
  rates.merge = (row) => {
    merge(row);
    const [key, , clicks, ...shown] = row;
    const [bidder, item] = key.split('\n');
    for (const ad of sellers.get(bidder)!) {
      ad.quality = NaN;
      if (ad.item !== item) continue;
      ad.clicks += clicks;
      for (const exposure of shown) ad.exposure += exposure;
    }
  };
  rates.qualityOf = (bidder, item) => {
    const ads = sellers.get(bidder)!;
    const own = ads.find((ad) => ad.item === item)!;
    if (own.quality > 0) return own.quality;
    const moments = [0, 0, 0];
    for (const seller of GRID) {
      const integral = ({ rate, clicks, exposure }: typeof own, power: number) => {
        let total = 0;
        for (const { factor, prior } of GRID) {
          const chance = rate * seller.factor * factor;
          // Against the likelihood's peak, so that it cannot underflow.
          const logRatio = clicks && clicks * (1 + Math.log((chance * (exposure || 1)) / clicks));
          total += prior * chance ** power * Math.exp(logRatio - chance * exposure);
        }
        return total;
      };
      const others = ads.reduce((weight, ad) => weight * (ad === own ? 1 : integral(ad, 0)), seller.prior);
      for (const power of [0, 1, 2]) moments[power] += others * integral(own, power);
    }
    const [expected, square] = [moments[1] / moments[0], moments[2] / moments[0]];
    return (own.quality = expected + 2 * Math.sqrt(Math.max(0, square - expected ** 2)));
  };
}
