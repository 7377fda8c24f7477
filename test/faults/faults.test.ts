import { describe, expect, test } from 'vitest';
import { kcatPath } from '../support/kafka.js';
import { hasPostgres } from '../support/postgres.js';
import { lacks } from '../support/processes.js';
import { Ledger } from './ledger.js';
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
        const { violations, answered } = await simulateFaults(kind, count, 1);
        expect(violations).toEqual([]);
        expect(answered).toBeGreaterThan(0);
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
