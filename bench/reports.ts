// How long a month's report and statements take on a Postgres server, with 10,000 bidders and ten million auctions.
// No auction is run. `party_totals` is filled as ten million ten-bid auctions over 31 days would fill it, and likewise
// for the month before, which the report reads to find who came and left. The hourly totals are filled to match.
// Usage: npx tsx bench/reports.ts [publishers for each bidder]
import { queryOnce, startPostgres } from '../test/support/postgres.js';
import { startServer, TOKEN } from '../test/support/server.js';

const [BIDDERS, AUCTIONS, DAYS, SIGNAL_BANDS] = [10_000, 10_000_000, 31, 20];
const PUBLISHERS = Number(process.argv[2] ?? 1);
const RUNS = 5;
const WINS_PER_ROW = AUCTIONS / (BIDDERS * DAYS * PUBLISHERS);
const JANUARY = 'from=2031-01-01&to=2031-02-01';

// Every bidder bids on every day, which makes the most rows. One in a hundred is replaced at the new year.
const FILL = `
  SELECT setseed(0);
  INSERT INTO party_totals (market_id, day, others, bids, wins, billed_wins, bidder, seat, publisher, deal, auctions, slots,
    slots_filled, payment_micros, cleared_nanos, charged_nanos, voided_nanos, refunded_nanos)
  SELECT (SELECT id FROM markets), date '2031-01-01' - date '1970-01-01' + day, publisher, ${Math.round(10 * WINS_PER_ROW)}, wins, wins,
    '"seller-' || bidder || CASE WHEN day < 0 AND bidder % 100 = 0 THEN '-old"' ELSE '"' END, '', '"publisher-' || publisher || '"', '',
    0, 0, 0, wins * price, wins * price * 1000, wins * price * 1000, (wins / 60) * price * 1000, 0
  FROM (
    SELECT *, round(random() * ${2 * WINS_PER_ROW})::bigint AS wins, (random() * 3e6)::bigint AS price
    FROM generate_series(-${DAYS}, ${DAYS - 1}) day, generate_series(1, ${BIDDERS}) bidder, generate_series(1, ${PUBLISHERS}) publisher
    ORDER BY day, random()) drawn;
  INSERT INTO tallies (market_id, at, settings_version, model, arm, signal_band, auctions, sold, cleared_nanos, billed_nanos,
    samples, gain_micros, gain_squares, shadow_lift_micros, shadow_lift_squares)
  SELECT (SELECT id FROM markets), timestamptz '2031-01-01Z' + hour * interval '1 hour', 1, 1, arm, band, n, n, n * 1.5e9, n * 1.5e9, 10 * n, n * 1.5e6, n * 3e12, 0, 0
  FROM generate_series(0, ${24 * DAYS - 1}) hour, generate_series(1, 2) arm, generate_series(1, ${SIGNAL_BANDS}) band,
    round(${AUCTIONS / (24 * DAYS * 2 * SIGNAL_BANDS)}) n`;

const postgres = await startPostgres();
try {
  const url = await postgres.createDatabase();
  const server = await startServer({ DATABASE_URL: url });
  try {
    const market = await server.createMarket({ clock: '2031-02-01T00:00:00Z' });
    await queryOnce(url, FILL);
    await queryOnce(url, 'VACUUM ANALYZE');
    const [{ bytes, rows }] = await queryOnce(
      url,
      `SELECT pg_total_relation_size('party_totals') AS bytes, count(*) AS rows FROM party_totals`,
    );
    const perAuction = (bytes / (2 * AUCTIONS)).toFixed(1);
    console.log(
      `${rows / 2} rows a month, of ${Math.round(bytes / rows)} bytes: ${perAuction} bytes an auction`,
    );
    for (const path of [
      `report?${JANUARY}`,
      `report?by=bidder&${JANUARY}`,
      `report?by=bidder&${JANUARY}&format=csv`,
      'statements?month=2031-01',
      'statements/seller-1?month=2031-01',
    ]) {
      const timesMs: number[] = [];
      let size = 0;
      for (let run = 0; run < RUNS; run++) {
        const startMs = performance.now();
        const response = await fetch(`${server.url}${market}/${path}`, {
          headers: { authorization: `Bearer ${TOKEN}` },
        });
        const text = await response.text();
        if (!response.ok) throw new Error(text);
        size = text.length;
        timesMs.push(Math.round(performance.now() - startMs));
      }
      const sorted = timesMs.toSorted((one, other) => one - other);
      console.log(`${path}: median ${sorted[RUNS >> 1]} ms, slowest ${sorted.at(-1)} ms, ${size} characters`);
    }
  } finally {
    await server.stop();
  }
} finally {
  await postgres.stop();
}
