import { expect, test } from 'vitest';
import { seededRandom } from '../../../../src/core/base/random.js';
import { procurementFormat } from '../../../../src/core/formats/procurement/format.js';
import { audit } from '../../../../src/core/learning/audit/audit.js';
import { randomTenders, samplesOf, settingsFor } from './support.js';

const audited = (tenders, settings, claimWeight?) =>
  audit(procurementFormat, samplesOf(tenders), {
    settings,
    model: null,
    options: { effort: 0.1, shifts: false, claimWeight },
    random: seededRandom(1),
    reportProgress() {},
  });

test('finds the known gain of a false claim, for each weight of lying', async () => {
  // A claim of 2 days for 6 raises the winner's threshold by 0.8 on each of 10 units. The loser cannot gain.
  const bids = [
    { bidder: 'slow', price: 3, attributes: { time: 6, damage: 5 } },
    { bidder: 'quick', price: 8, attributes: { time: 2, damage: 5 } },
  ];
  const { regret, claims } = await audited(
    [{ id: 't', lots: [{ id: 'x', quantity: 10 }], bids }],
    settingsFor(),
    0.5,
  );
  expect(regret.max).toBe(0);
  expect(claims.map(({ weight, regret }) => [weight, regret.max])).toEqual([
    [0, 8],
    [-1, 0],
    [0.5, 12],
  ]);
  expect(claims[0].misreports[0].changes).toContainEqual({ entry: 'time', value: 6, report: 2 });
});

test('under capped VCG, no claim gains where the contract takes the shortfall back', async () => {
  const { claims } = await audited(randomTenders(20, 1), settingsFor());
  expect(claims.map(({ regret }) => regret.max > 0)).toEqual([true, false]);
});
