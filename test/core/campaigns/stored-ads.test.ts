import { expect, test } from 'vitest';
import { integersFrom } from '../../../src/core/base/groups.js';
import { AMOUNT_MAX_MICROS } from '../../../src/core/base/money.js';
import { randomIndex, seededRandom } from '../../../src/core/base/random.js';
import { storedJsonOf } from '../../../src/core/formats/single-price/terms/ad-writer.js';
import {
  namesJsonOf,
  parseStoredRequest,
  withAds,
} from '../../../src/core/formats/single-price/terms/ads.js';

test('a stored auction reads back with the very bids that it was cleared with', () => {
  const random = seededRandom(1);
  const pick = <Value>(...values: Value[]) => values[randomIndex(random, values.length)];
  const name = () => pick('a', 'say "hi"\\', 'café', '靴🥾', '\ud800').repeat(pick(1, 40));
  const decimals = (scale: number) => randomIndex(random, 1e6) / scale;
  const auctions = [0, 1, 50, 2000].map((count) => {
    const sent = { id: name(), bids: [], items: [{ id: name(), quality: 0.3 }, { id: 'boot' }] };
    const entries = integersFrom(0, count).map(() => {
      const [bidder, campaign] = [name(), name()];
      return {
        campaign: { bidder, name: campaign, namesJson: namesJsonOf(bidder, campaign) },
        item: pick<string | number>(0, 1, name()),
        offer: pick<number | 'paced'>(0, 9, 10, 1e6, 2 ** 31 - 1, 2 ** 31, AMOUNT_MAX_MICROS, 'paced'),
        quality: pick(undefined, 0, 1e-7, 1000, decimals(1e5), decimals(1e7), decimals(1e8), random()),
        pacedPercent: pick(undefined, 7, 100),
      };
    });
    return { stored: storedJsonOf({ ...sent, user: 'a-shopper' }, entries), cleared: withAds(sent, entries) };
  });
  for (const { stored, cleared } of auctions) expect(parseStoredRequest(stored.toString())).toEqual(cleared);
});
