// CSV import against `psql \copy` of the same file into a table without indexes, on one Postgres server.
// Then the first layout in the other formats, against CSV.
// Usage: npx tsx bench/import.ts [rows]
import { execFileSync } from 'node:child_process';
import { createReadStream, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { request } from 'undici';
import writeWorkbook from 'write-excel-file/node';
import { formatNamed } from '../dist/core/formats/registry.js';
import { seededRandom } from '../dist/core/base/random.js';
import { Sql } from '../dist/platform/database/sql.js';
import { loadSamples } from '../dist/service/samples/load-samples.js';
import { startPostgres } from '../test/support/postgres.js';
import { removeDir, scratchDir } from '../test/support/processes.js';
import { startServer, TOKEN } from '../test/support/server.js';

const rowCount = Number(process.argv[2] ?? 1_000_000);
const random = seededRandom(1);
const pick = (count) => Math.floor(random() * count);
const bid = (row) =>
  `auction-${row >> 2},bidder-${pick(50)},${(9 * random()).toFixed(4)},${random().toFixed(5)}`;
const COLUMNS = 'auction_id text, bidder_id text, price numeric, signal float8';

const LOGS = {
  'four columns': { columns: COLUMNS, line: bid },
  'times and features': {
    columns: `${COLUMNS}, timestamp timestamptz, site text, size text, hour int`,
    line: (row) =>
      `${bid(row)},${new Date(1.7e12 + (row >> 2) * 1234).toISOString()},site-${pick(2000)}.example,${pick(2) ? '300x250' : '728x90'},${pick(24)}`,
  },
  'no ids': {
    columns: 'price numeric, signal float8',
    line: () => `${(9 * random()).toFixed(4)},${random().toFixed(5)}`,
  },
};

const NAMES = ['auction_id', 'bidder_id', 'price', 'signal'];
const FORMATS = {
  CSV: (rows) => [NAMES, ...rows].join('\n'),
  'JSON Lines': (rows) =>
    rows
      .map((row) => JSON.stringify(Object.fromEntries(NAMES.map((name, at) => [name, row[at]]))))
      .join('\n'),
  Parquet: (rows) =>
    Buffer.from(
      parquetWriteBuffer({
        columnData: NAMES.map((name, at) => ({ name, data: rows.map((row) => row[at]) })),
      }),
    ),
  workbook: (rows) => writeWorkbook([NAMES, ...rows]).toBuffer(),
};

async function secondsOf(work) {
  const startMs = performance.now();
  await work();
  return (performance.now() - startMs) / 1000;
}

const megabytes = (pid, field) =>
  Number(new RegExp(`${field}:\\s*(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, 'utf8'))![1]) / 1024;

/** Imports while asking for health, whose answers wait as long as the serving thread is held. */
async function timeImport(server, market, file, fileRowCount = rowCount) {
  const waitsMs: number[] = [];
  let isDone = false;
  const probing = (async () => {
    while (!isDone) {
      waitsMs.push(
        1000 * (await secondsOf(async () => (await request(`${server.url}/health/live`)).body.dump())),
      );
      await new Promise((resolve) => setTimeout(resolve, 10));
    }
  })();
  const seconds = await secondsOf(async () => {
    const headers = { authorization: `Bearer ${TOKEN}`, 'content-type': 'text/csv' };
    const answer: any = await (
      await request(`${server.url}${market}/samples`, {
        method: 'POST',
        headers,
        body: createReadStream(file),
      })
    ).body.json();
    if (answer.accepted + answer.duplicates !== fileRowCount) throw new Error(JSON.stringify(answer));
  });
  isDone = true;
  await probing;
  return { seconds, waitMs: waitsMs.sort((a, b) => a - b)[Math.floor(0.99 * waitsMs.length)] };
}

const [dir, postgres] = [scratchDir(), await startPostgres()];
const url = await postgres.createDatabase();
const server = await startServer({ DATABASE_URL: url });
const sql = new Sql({
  address: { connectionString: url },
  connections: 1,
  timeoutMs: 60_000,
  embedded: false,
});
const table = {};
try {
  const idleMegabytes = megabytes(server.pid, 'VmRSS');
  for (const [index, [name, { columns, line }]] of Object.entries(LOGS).entries()) {
    const file = join(dir, 'bids.csv');
    writeFileSync(file, `${columns.replace(/ \w+(, |$)/g, ',').slice(0, -1)}\n`);
    for (let from = 0; from < rowCount; from += 100_000) {
      const lines = Array.from({ length: Math.min(100_000, rowCount - from) }, (_, at) => line(from + at));
      writeFileSync(file, `${lines.join('\n')}\n`, { flag: 'a' });
    }
    await sql.query(`CREATE TABLE copied_${index} (${columns})`);
    const copySeconds = await secondsOf(() =>
      execFileSync('psql', [url, '-c', `\\copy copied_${index} FROM '${file}' CSV HEADER`]),
    );
    const market = await server.createMarket();
    const first = await timeImport(server, market, file);
    const again = await timeImport(server, market, file);
    const [{ id }] = await sql.query<any>('SELECT max(id) AS id FROM markets');
    table[name] = {
      'psql rows/s': Math.round(rowCount / copySeconds),
      'import rows/s': Math.round(rowCount / first.seconds),
      'share of psql': +(copySeconds / first.seconds).toFixed(2),
      'sent again': +(copySeconds / again.seconds).toFixed(2),
      'p99 wait ms': +first.waitMs.toFixed(1),
      'extra MB': Math.round(megabytes(server.pid, 'VmHWM') - idleMegabytes),
      'load for refit s': +(await secondsOf(() => loadSamples(sql, id, formatNamed('myerson')))).toFixed(2),
    };
  }
  console.table(table);

  // Writing a workbook of a million rows would take minutes.
  const rows = Array.from({ length: Math.ceil(rowCount / 5) }, (_, row) =>
    bid(row)
      .split(',')
      .map((cell, at) => (at < 2 ? cell : Number(cell))),
  );
  const formats = {};
  let csvSeconds;
  for (const [name, write] of Object.entries(FORMATS)) {
    const file = join(dir, 'bids');
    writeFileSync(file, await write(rows));
    const { seconds, waitMs } = await timeImport(server, await server.createMarket(), file, rows.length);
    csvSeconds ??= seconds;
    formats[name] = {
      'rows/s': Math.round(rows.length / seconds),
      'share of CSV': +(csvSeconds / seconds).toFixed(2),
      'p99 wait ms': +waitMs.toFixed(1),
    };
  }
  console.table(formats);
} finally {
  await Promise.all([sql.close(), server.stop()]);
  await postgres.stop();
  removeDir(dir);
}
