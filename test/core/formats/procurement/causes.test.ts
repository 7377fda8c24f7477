import { expect, test } from 'vitest';
import { procurementFormat } from '../../../../src/core/formats/procurement/format.js';
import { clear, learn, randomTenders, settingsFor } from './support.js';

const POINTS = { time: { target: 0, weight: 0, curve: 'linear', percent: 30, better: 'less' } };

test.each([
  ['the default', settingsFor(), false],
  ['a learned curve', settingsFor(), true],
  ['price alone', settingsFor(0.2, 0.1, { mechanism: 'price-vcg' }), false],
  [
    'points against the lowest price',
    settingsFor(0, 0, {
      mechanism: 'first-best',
      attributes: { ...settingsFor(0, 0).attributes, ...POINTS },
    }),
    false,
  ],
])(
  'under %s, a loser is told whom it lost to, and the highest price that wins',
  async (_, settings, learns) => {
    const costOf = (random) => 6 + 5 * random();
    const model = learns ? (await learn('virtual-costs', randomTenders(200, 1), settings)).model : null;
    for (const request of randomTenders(15, 2, costOf)) {
      const past = {
        request,
        settings,
        trace: clear(request, settings, model).trace,
        clearedBy: model && { model },
      };
      const { bids } = procurementFormat.explain(past, true);
      for (const [at, { bidder, won, cause, lostTo, winsUpTo }] of bids.entries()) {
        if (won) continue;
        const winsAt = (price) =>
          clear(
            { ...request, bids: request.bids.with(at, { ...request.bids[at], price }) },
            settings,
            model,
          ).outcome.winners.some((winner) => winner.bidder === bidder);
        expect([winsAt(winsUpTo ?? 0), winsAt(winsUpTo + 1e-6)]).toEqual([winsUpTo !== null, false]);
        if (!cause) continue;
        expect(bids[lostTo].won).toBe(true);
        if (cause === 'ranking') expect(learns).toBe(true);
        else expect(request.bids[lostTo].price < request.bids[at].price).toBe(cause === 'price');
      }
    }
  },
);
