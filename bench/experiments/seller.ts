import { secondPrice, type ReactingAuction } from '../../dist/core/analysis/simulation/reacting-market.js';
import { seededRandom } from '../../dist/core/base/random.js';
import { OfflineExperiment } from '../../dist/core/learning/experiments/offline.js';
import { addCharge, type Sums } from '../../dist/core/learning/experiments/totals.js';

const REFIT_EVERY_DAYS = 2;
const AUCTIONS_PER_REFIT = 5_000;
const MULTIPLES = Array.from({ length: 40 }, (_, at) => 0.05 * (at + 1));
const CLICK_DELAY_DAYS = 1;

/** The real experiment around a quick learner: the multiple of the signal that earns most on recent bids. */
export function experimentingSeller(seed: number) {
  const [experiment, random] = [new OfflineExperiment(seededRandom(seed + 1e6)), seededRandom(seed + 2e6)];
  let recent: ReactingAuction[] = [];
  let clicks: { at: number; delayDays: number; amount: number; sums: Sums }[] = [];
  let multiple = 0;

  function refit() {
    recent = recent.slice(-AUCTIONS_PER_REFIT);
    const gains = MULTIPLES.map((each) =>
      recent.reduce((total, auction) => total + secondPrice(auction, each * auction.signal).gain, 0),
    );
    multiple = MULTIPLES[gains.indexOf(Math.max(...gains))];
  }

  function sell(auctions: ReactingAuction[], day: number, hour: number) {
    const now = day + hour / 24;
    if (hour === 0) {
      if (day > 0 && day % REFIT_EVERY_DAYS === 0) refit();
      experiment.beginDay(day, multiple > 0);
    }
    recent.push(...auctions);
    const outcomes = auctions.map((auction) => {
      const { outcome, sums } = experiment.sell(day, auction, (strength) =>
        secondPrice(auction, strength * multiple * auction.signal),
      );
      const quality = auction.bids[0]?.quality;
      for (const { payment } of outcome.winners) {
        if (quality === undefined) addCharge(sums, payment, 0);
        else if (random() < quality) {
          const delayDays = -CLICK_DELAY_DAYS * Math.log(random());
          clicks.push({ at: now + delayDays, delayDays, amount: payment, sums });
        }
      }
      return outcome;
    });
    for (const { at, sums, amount, delayDays } of clicks)
      if (at <= now + 1 / 24) addCharge(sums, amount, delayDays);
    clicks = clicks.filter(({ at }) => at > now + 1 / 24);
    return outcomes;
  }

  return { sell, experiment };
}
