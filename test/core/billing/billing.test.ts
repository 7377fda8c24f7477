import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Problem } from '../../../src/core/base/problem.js';
import { afterEvent, PRICE_UNITS, priceNanos, stateAtAuction } from '../../../src/core/billing/billing.js';
import { EVENT_TYPES } from '../../../src/core/billing/events.js';
import { claimOf, tokenFor } from '../../../src/core/billing/tokens.js';

const win = { bidder: 'acme', paymentMicros: 5_000_000 };

test.each([
  ['sale', 40, 5_000_000_000n],
  ['click', 1, 5_000_000_000n],
  ['thousand', 1, 5_000_000n],
  ['thousand', 40, 200_000_000n],
  ['thousand', 14.2, 71_000_000n],
] as const)('a price of 5 by the %s, for %d impressions, costs %s nanos', (priceUnit, impressions, nanos) => {
  expect(priceNanos(win, { priceUnit, impressions })).toBe(nanos);
});

test('whatever the events, a win is billed at most once, is never owed money, and a void one ends at nothing', () => {
  const event = fc.record({
    type: fc.constantFrom(...EVENT_TYPES),
    amount: fc.constantFrom(undefined, 0.001, 0.004, 2),
  });
  const property = fc.property(fc.constantFrom(...PRICE_UNITS), fc.array(event), (priceUnit, events) => {
    const billing = { priceUnit, impressions: 1 };
    let state = stateAtAuction(win, billing);
    const charges = priceUnit === 'sale' ? [state.balanceNanos] : [];
    for (const event of events) {
      try {
        const after = afterEvent(state, event, win, billing);
        if (after.chargeNanos !== undefined) charges.push(after.chargeNanos);
        state = after;
      } catch (error) {
        expect([event.type, error instanceof Problem]).toEqual(['refund', true]);
      }
      expect(state.balanceNanos).toBeGreaterThanOrEqual(0n);
    }
    const types = events.map(({ type }) => type);
    const first = types.find(
      (type) => type === 'void' || type === { click: 'click', thousand: 'impression' }[priceUnit],
    );
    const isBilled = priceUnit === 'sale' || (first !== undefined && first !== 'void');
    expect(charges.filter((nanos) => nanos > 0n)).toEqual(isBilled ? [priceNanos(win, billing)] : []);
    expect(charges.reduce((total, nanos) => total + nanos, 0n)).toBe(
      types.includes('void') ? 0n : state.balanceNanos,
    );
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test("a token gives back its claim, and is refused with any character changed or another market's secret", () => {
  const claim = { auction: 'a 1/é', winner: 12, expiryMinute: 30_000_000 };
  const token = tokenFor(claim, 'secret');
  expect(claimOf(token, 'secret')).toEqual(claim);
  const altered = token
    .split('')
    .map((letter, at) => token.slice(0, at) + (letter === 'A' ? 'B' : 'A') + token.slice(at + 1));
  for (const forged of [
    ...altered,
    '',
    token.slice(1),
    `${token}=`,
    `${token.slice(0, -1)}é`,
    tokenFor(claim, 'other'),
  ])
    expect(() => claimOf(forged, 'secret')).toThrow('not one that this market gave');
});
