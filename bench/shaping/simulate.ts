import { randomNormal, seededRandom } from '../../src/core/base/random.js';
import { slotsOf } from '../../src/core/bidding/partners/bid-forecast.js';
import { TrafficShaper } from '../../src/core/bidding/partners/traffic-shaper.js';
import { requestOf, type World } from './worlds.js';

const CALL_SHARE = 1 / 3;
const PRICE_SPREAD = 0.5;
/** Requests are drawn from so many, so that each taste is worked out once. */
const KIND_COUNT = 30_000;

const POLICIES = ['all', 'random', 'learned', 'oracle'] as const;

/**
 * Caps every partner at a third of the mean traffic, and sells the same requests under each policy, from a cold start.
 * The oracle knows each partner's expected bid, sends it the best third, and is not held to any one second.
 */
export function simulate(world: World, seed: number, requestCount: number, partnerCount: number) {
  const random = seededRandom(seed);
  const { requestsPerSecond = 900, pace = () => 1 } = world;
  const kinds = Array.from({ length: Math.min(KIND_COUNT, requestCount) }, () => requestOf(random));
  const slots = kinds.map((kind) => [slotsOf(kind)]);
  const drawTastes = () =>
    Array.from({ length: partnerCount }, () => {
      const offers = kinds.map(world.tasteOf(random));
      const worths = offers.map(({ chance, price }) => chance * price + 1e-9 * random());
      const threshold = Float64Array.from(worths).sort()[Math.floor(kinds.length * (1 - CALL_SHARE))];
      return { offers, worths, threshold };
    });
  let tastes = drawTastes();
  const shapers = tastes.map((_, partner) => new TrafficShaper(seededRandom(-seed - partner)));
  const totals = POLICIES.map(() => ({ calls: 0, firstPrice: 0, secondPrice: 0, sold: 0 }));
  let earlier = totals;
  for (let count = 0, nowMs = 0; count < requestCount; count++) {
    if (count === Math.floor((requestCount * 2) / 3)) earlier = structuredClone(totals);
    if (world.changes && count === requestCount >> 1) tastes = drawTastes();
    nowMs -= (1000 * Math.log(random())) / (requestsPerSecond * pace(nowMs / 1000));
    const kind = Math.floor(random() * kinds.length);
    const { floor } = kinds[kind];
    const best = POLICIES.map(() => [0, 0]);
    tastes.forEach(({ offers, worths, threshold }, partner) => {
      const { chance, price } = offers[kind];
      const value = random() < chance ? price * Math.exp(PRICE_SPREAD * randomNormal(random)) : 0;
      const bid = value >= floor ? value : 0;
      const isAdmitted = shapers[partner].admits(slots[kind], requestsPerSecond * CALL_SHARE, nowMs);
      if (isAdmitted) shapers[partner].forecast.learn(slots[kind][0], bid);
      [true, random() < CALL_SHARE, isAdmitted, worths[kind] >= threshold].forEach((isAsked, policy) => {
        if (!isAsked) return;
        totals[policy].calls++;
        const top = best[policy];
        top[1] = Math.max(top[1], Math.min(top[0], bid));
        top[0] = Math.max(top[0], bid);
      });
    });
    best.forEach(([first, second], policy) => {
      if (first === 0) return;
      totals[policy].sold++;
      totals[policy].firstPrice += first;
      totals[policy].secondPrice += Math.max(second, floor);
    });
  }
  const [all, ...others] = totals;
  const [atRandom, learned, oracle] = others.map(({ calls, firstPrice, secondPrice }) => ({
    calls: calls / all.calls,
    firstPrice: firstPrice / all.firstPrice,
    secondPrice: secondPrice / all.secondPrice,
  }));
  const [allLately, , learnedLately] = totals.map(
    ({ firstPrice }, at) => firstPrice - earlier[at].firstPrice,
  );
  return {
    lastThird: learnedLately / allLately,
    sold: all.sold / requestCount,
    random: atRandom,
    learned,
    oracle,
  };
}
