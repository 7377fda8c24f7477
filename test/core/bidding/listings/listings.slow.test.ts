import { expect, test } from 'vitest';
import { earningsAfter, gapClosed, InProcess, scorePacing } from './support.js';

const WORLD = { sellers: 40, categories: 2, searchesPerDay: 5000, itemsPerSearch: 10, clickRate: 0.12 };

test.each([24, 288])(
  'budgets are spent, last, and buy nearly the most clicks, with %i updates a day',
  (updatesPerDay) => {
    const days = [1, 2, 3].flatMap((seed) =>
      new InProcess({ ...WORLD, budgetScale: 1.5 }, seed, { updatesPerDay, replicas: 2 }).run(6).pacedDays(),
    );
    const score = scorePacing(days);
    expect(score.days).toBeGreaterThan(50);
    expect(score.spent).toBeGreaterThan(0.97);
    expect(score.lasts).toBeGreaterThan(0.95);
    // The mean over many seeds is in the docs. This leaves room for the noise of three.
    expect(score.ofBestClicks).toBeGreaterThan(0.94);
    expect(score.free).toBeLessThan(0.02);
  },
);

test('campaigns with no prices meet their target returns', () => {
  const returns = [1, 2].flatMap((seed) =>
    new InProcess({ ...WORLD, targetShare: 0.5 }, seed).run(16).returns(),
  );
  expect(returns.length).toBeGreaterThan(8);
  expect(returns.filter(({ share }) => Math.abs(share - 1) <= 0.05).length / returns.length).toBeGreaterThan(
    0.75,
  );
});

test('where purchases take days, returns read on target, or above it for campaigns that already come first', () => {
  const returns = [1, 2].flatMap((seed) =>
    new InProcess({ ...WORLD, targetShare: 0.5, purchaseDelayDays: 2 }, seed).run(16).returns(),
  );
  const met = returns.filter(
    ({ share, firstShare }) => share >= 0.95 && (share <= 1.05 || firstShare >= 0.9),
  );
  expect(returns.length).toBeGreaterThan(8);
  expect(met.length / returns.length).toBeGreaterThanOrEqual(0.9);
});

test('after 20,000 clicks, learned rates earn nearly what the true ones do', () => {
  const earnings = [1, 2].map((seed) =>
    earningsAfter({ sellers: 100, categories: 4, clickRate: 0.12 }, seed),
  );
  expect(gapClosed(earnings, 'revenue')).toBeGreaterThan(0.9);
  expect(gapClosed(earnings, 'worth')).toBeGreaterThan(0.9);
});
