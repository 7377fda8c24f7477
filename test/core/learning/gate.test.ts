import { expect, test } from 'vitest';
import {
  byClearGain,
  byFloorExperiment,
  byGainOnUnseen,
  byGainWithinRegret,
  byNonInferiority,
  byReshuffledGain,
  bySelection,
  bySellThrough,
  jointVerdict,
} from '../../../src/core/learning/gate.js';

/** Ten gains with the mean 10 + `lead` and a standard error of exactly 1, in the market's currency. */
const ahead = (lead: number) =>
  Float64Array.from({ length: 10 }, (_, at) => 1e6 * (10 + lead + (at % 2 ? 3 : -3)));
const steady = (count = 10) => new Float64Array(count).fill(10e6);
const [PASSED, FAILED] = [2, -1].map((lead) => byClearGain(ahead(lead), steady()));

test('a clear gain is a lead of more than one standard error, on ten auctions or more', () => {
  expect(PASSED).toEqual({
    passed: true,
    reason: 'it beat what is in service on held-out auctions',
    heldOutAuctions: 10,
    candidateGain: 12,
    incumbentGain: 10,
    standardError: 1,
  });
  expect([1, 1.01].map((lead) => byClearGain(ahead(lead), steady()).passed)).toEqual([false, true]);
  expect(byClearGain(ahead(50).subarray(1), steady(9))).toMatchObject({
    passed: false,
    reason: 'it takes 10 held-out auctions to judge a model',
  });
});

test('a successor is judged on the auctions that the model in service has not seen, if there are ten', () => {
  const gains = Float64Array.of(...ahead(-9), ...ahead(2));
  expect(byGainOnUnseen(gains, steady(20), 10, FAILED)).toEqual(PASSED);
  expect(byGainOnUnseen(gains, steady(20), 9, FAILED)).toMatchObject({
    passed: false,
    heldOutAuctions: 20,
    reason: expect.stringContaining('which the model in service was fitted to'),
  });
});

test('a successor needs no margin if it has beaten having no model', () => {
  const passes = (lead: number, overNoModel = PASSED) =>
    byGainOnUnseen(ahead(lead), steady(), 10, overNoModel).passed;
  expect([passes(0.5), passes(0.5, FAILED), passes(0)]).toEqual([true, false, false]);
});

test('the winner of a selection need only be ahead of second price', () => {
  expect(bySelection(ahead(0.1), steady()).passed).toBe(true);
  expect(bySelection(steady(), steady())).toMatchObject({
    passed: false,
    reason: expect.stringContaining('no reserve or ranking'),
  });
});

test('a failed model passes if it is ahead on reshuffled auctions, and reports those gains', () => {
  expect(byReshuffledGain(FAILED, 8e6, 7e6)).toMatchObject({
    passed: true,
    candidateGain: 8,
    incumbentGain: 7,
  });
  expect(byReshuffledGain(FAILED, 7e6, 7e6)).toEqual(FAILED);
});

test('under censoring, a candidate passes unless it trails by more than two standard errors', () => {
  const judged = (lead: number) => byNonInferiority(byClearGain(ahead(lead), steady()));
  expect(judged(-2)).toMatchObject({ passed: true, reason: expect.stringContaining('not clearly worse') });
  expect(judged(-2.01).passed).toBe(false);
  expect(judged(2)).toEqual(PASSED);
});

test('a candidate that earns less passes only if it meets minSellThrough and the model in service clearly does not', () => {
  const selling = (mean: number, gains: Float64Array) => ({
    gains,
    soldShare: { mean, standardError: 0.01 },
  });
  const judged = (candidate: number, incumbent: number) =>
    bySellThrough(selling(candidate, ahead(-5)), selling(incumbent, steady()), 0.8);
  expect(judged(0.79, 0.77)).toMatchObject({ passed: true, candidateGain: 5, incumbentGain: 10 });
  expect([judged(0.9, 0.79).passed, judged(0.77, 0.5).passed]).toEqual([false, false]);
});

test('a network needs both a gain and regret within the budget', () => {
  const audit = (worstBidder: number) => ({
    regret: { worstBidder },
    regretBudget: 2,
    withinBudget: worstBidder <= 2,
  });
  expect(byGainWithinRegret(PASSED, audit(1)).passed).toBe(true);
  expect(byGainWithinRegret(FAILED, audit(1)).passed).toBe(false);
  expect(byGainWithinRegret(PASSED, audit(3))).toMatchObject({
    passed: false,
    reason: `${PASSED.reason}; a bidder can gain 3 an auction by lying, which is above the budget of 2`,
  });
});

test('new floors are served only after a significant lift, and the experiment goes on either way', () => {
  const judged = (mean: number) =>
    byFloorExperiment({ mean, standardError: 1 }, (areNew) => ({
      heldOutAuctions: 500,
      candidateGain: areNew ? 12 : 10,
      incumbentGain: 10,
      standardError: 1,
    }));
  expect(judged(1.7)).toMatchObject({ servesNewFloors: true, verdict: { passed: true, candidateGain: 12 } });
  expect(judged(1.6)).toMatchObject({
    servesNewFloors: false,
    verdict: {
      passed: true,
      candidateGain: 10,
      reason: expect.stringContaining('only on a share of auctions'),
    },
  });
});

test('a model with floors and reserves takes the verdict on its floors, and gives both reasons', () => {
  expect(jointVerdict(PASSED, FAILED)).toEqual({
    ...PASSED,
    reason: `first price: ${PASSED.reason}; other rules: ${FAILED.reason}`,
  });
});
