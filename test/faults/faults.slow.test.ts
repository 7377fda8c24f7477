import { describe, expect, test } from 'vitest';
import { overspending } from '../support/budgets.js';
import { kcatPath } from '../support/kafka.js';
import { hasPostgres } from '../support/postgres.js';
import { lacks } from '../support/processes.js';
import { BOOK_MARKETS, Books } from './books.js';
import { Ledger } from './ledger.js';
import { wrongBids } from './sale-traffic.js';
import { simulateFaults } from './simulate.js';

describe.skipIf(lacks('kcat', kcatPath) || lacks('a Postgres server', hasPostgres))(
  'under load and faults',
  () => {
    test.each([
      ['server', 16],
      ['embedded', 8],
    ] as const)(
      'nothing is lost or counted twice on the %s database',
      { timeout: 300_000 },
      async (kind, count) => {
        const { violations, answered, checked } = await simulateFaults(kind, count, 1);
        expect(violations).toEqual([]);
        expect(answered).toBeGreaterThan(0);
        expect(checked.filter(({ charges }) => charges === 0)).toEqual([]);
      },
    );
  },
);

test('the ledger notices an auction that is lost, unpublished or counted twice', () => {
  const ledger = new Ledger(() => 0);
  const [lost, unpublished] = [ledger.newAuction(), ledger.newAuction()];
  const answerTo = ({ id }: { id: string }) => ({ id, winners: [{ bidder: 'high', payment: 1 }] });
  ledger.noteAnswer(lost, answerTo(lost));
  const row = {
    id: unpublished.id,
    request: JSON.stringify(unpublished),
    answer: JSON.stringify(answerTo(unpublished)),
  };
  ledger.audit([row], { samples: 4, total: { auctions: 1, clearedRevenue: '1', billedRevenue: '1' } });
  expect(ledger.violations).toEqual([
    'a0 was answered, and is lost or changed',
    'a1 did not reach the results topic',
    expect.stringContaining('totals are'),
  ]);
});

test('the audit of sales notices a bid that is lost, and one that came late', () => {
  const possible = new Map([
    ['a ash', new Set([2])],
    ['a elm', new Set([3, undefined])],
  ]);
  expect(wrongBids(possible, new Map([['a oak', 4]]))).toEqual([
    'a ash was cleared with no bid',
    'a oak was cleared with 4',
  ]);
});

test('the audit of budgets notices each kind of overspending', () => {
  const charges = [{ at: '2031-01-01T00:00:00Z', campaign: 'one', bidder: 'ash', amount: '2' }];
  const campaigns = [{ name: 'one', budget: 1, dailyBudget: 1, spent: '1' }];
  const balances = [{ bidder: 'ash', toppedUp: '1', balance: '0' }];
  expect([...overspending(charges, { timeZone: 'UTC', campaigns, balances })]).toHaveLength(5);
});

test('the books notice a win billed twice, a charge that is lost, and a closed month that changes', () => {
  const books = new Books(BOOK_MARKETS[1]);
  const win = { auction: 'a', bidder: 'ash' };
  books.prices.set('a', 2);
  for (const id of ['first', 'second', 'lost']) books.sent.set(id, { id, type: 'click', win });
  books.noteCharged('lost', '2');
  const month = { month: '2031-01', closed: true, statements: [] };
  books.noteStatements(month);
  const charges = ['first', 'second'].map((event) => ({
    id: event,
    event,
    type: 'click',
    amount: '2',
    ...win,
  }));
  const statements = new Map([['2031-01', { ...month, total: '4' }]]);
  expect(books.violations({ charges, statements, report: { total: {}, rows: [] } }).slice(0, 4)).toEqual([
    'clicks: 2031-01 changed after it was read as closed',
    'clicks: lost was answered as 2, and the books have 0',
    'clicks: a ash is billed twice',
    'clicks: the number of charges is 2, and the topics have 0',
  ]);
});
