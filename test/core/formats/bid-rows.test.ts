import { expect, test } from 'vitest';
import { bidColumnsOf, bidRowsOf } from '../../../src/core/formats/bid-rows.js';
import { checkedOwnSettings, formatNamed } from '../../../src/core/formats/registry.js';

test("losers' thresholds are worked out for the operator, and not for a bidder", () => {
  const format = formatNamed('myerson');
  const settings: any = { ...checkedOwnSettings(format, {}), format: 'myerson', floor: 0 };
  const request = { id: 'a', bids: [3, 1].map((price) => ({ bidder: `b${price}`, price })) };
  const { trace, outcome } = format.clear(request, { settings, model: null, secret: '', nowMs: 0 });
  const past = { request, trace, settings, holdout: false, quotedReserveMicros: null, clearedBy: null };
  const columns = bidColumnsOf(format, undefined).filter(({ name }) => name === 'minToWin');
  const lastRowFor = (side) => bidRowsOf(format, past, outcome.winners, columns, side).at(-1);
  expect(lastRowFor(undefined)![0]).toBeCloseTo(3, 5);
  expect(lastRowFor({ party: 'bidders', names: new Set(['b1']) })).toEqual([null]);
});
