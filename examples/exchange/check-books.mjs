// Compares a rehearsed day's books with what the mocks counted, and fails if any differ.
// The day must be the only one of its month with traffic.
// Usage: node examples/exchange/check-books.mjs MARKET DAY PARTNERS_URL SHOWN_FILE
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { marketApi, readJsonLines, toNanos } from './support.mjs';

const [market, day, partnersUrl, shownFile] = process.argv.slice(2);
const api = marketApi(market);
const month = day.slice(0, 'YYYY-MM'.length);
const NOTICE_WAIT_MS = 60_000;

async function reconciliationOnceSettled() {
  for (const deadline = Date.now() + NOTICE_WAIT_MS; Date.now() < deadline; await sleep(200)) {
    const { pendingWins, rows } = await api('GET', `/reconciliation?from=${day}`);
    if (pendingWins === 0) return rows.filter((row) => row.day === day);
  }
  throw new Error('Some billing notices are still pending');
}

/** Adds up the wins and the money of each party. `entryOf` gives a row's party, wins and billionths. */
function booksOf(rows, entryOf) {
  const books = {};
  for (const [party, wins, nanos] of rows.map(entryOf)) {
    if (wins === 0) continue;
    books[party] ??= { wins: 0, nanos: 0 };
    books[party].wins += wins;
    books[party].nanos += nanos;
  }
  return books;
}

function agree(what, ours, theirs) {
  assert.deepEqual(ours, theirs);
  console.log(`${what} agree`);
}

const reconciled = await reconciliationOnceSettled();
const invoices = await api('GET', `/statements?month=${month}`);
const { payouts, closed } = await api('GET', `/payouts?month=${month}`);
assert(invoices.closed && closed, 'The month is not closed');
assert(invoices.billedWins > 0, 'Nothing was billed');

const partnerCounts = await (await fetch(partnersUrl)).json();
const bought = booksOf(partnerCounts, ({ name, wins, nanos }) => [name, wins, nanos]);
agree(
  "The reconciliation and the partners' counts",
  booksOf(reconciled, (row) => [row.bidder, row.acknowledgedWins, toNanos(row.acknowledged)]),
  bought,
);
agree(
  "The statements and the partners' counts",
  booksOf(invoices.statements, (row) => [row.bidder, row.billedWins, toNanos(row.due)]),
  bought,
);
agree(
  "The payouts and the publishers' counts",
  booksOf(payouts, (row) => [row.publisher, row.billedWins, toNanos(row.payout)]),
  booksOf(readJsonLines(shownFile), ({ publisher, nanos }) => [publisher, 1, nanos]),
);
agree(
  'Payouts plus margin and the statements',
  payouts.reduce((sum, { payout, margin }) => sum + toNanos(payout) + toNanos(margin), 0),
  toNanos(invoices.due),
);
