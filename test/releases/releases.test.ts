import { execFile } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, describe, expect, test } from 'vitest';
import { hasPostgres, startPostgres } from '../support/postgres.js';
import { CLI, lacks, removeDir, scratchDir } from '../support/processes.js';
import { clientFor, startServer } from '../support/server.js';

const HERE = import.meta.dirname;
const releases = readdirSync(HERE).flatMap((name) => /^(.+)\.archive$/.exec(name)?.[1] ?? []);
const dir = scratchDir();
afterAll(() => removeDir(dir));

const outcry = (env: object, ...args: string[]) =>
  promisify(execFile)(process.execPath, [CLI, ...args], { env: { ...env } });

function dropWhatChangedSinceFirstRelease(answer: any) {
  // A loser's `minToWin` was the lowest price paid, and is now its threshold.
  for (const bid of answer.bids ?? []) if (bid.won === false) delete bid.minToWin;
  // Markup is no longer shown with a stored auction.
  for (const { bid } of answer.attachment?.openrtb.answer.seatbid ?? [])
    for (const won of bid) delete won.adm;
}

/** Later releases may add to an answer, but must not change or drop anything. */
async function expectRecordedAnswers(release: string, env: Record<string, string>) {
  const { token, calls } = JSON.parse(readFileSync(join(HERE, `${release}.json`), 'utf8'));
  const server = await startServer({ ...env, ROLES: 'api' });
  try {
    for (const { method, path, body, answer } of calls) {
      if (release === '0.1.0') dropWhatChangedSinceFirstRelease(answer);
      expect(await clientFor(server.url, token).call(method, path, body), path).toMatchObject(answer);
    }
    // New rows need sequences that have moved past the restored ones.
    await server.createMarket();
  } finally {
    await server.kill('SIGTERM');
  }
}

describe.each(releases)('what release %s stored', (release) => {
  const archive = join(HERE, `${release}.archive`);
  const embedded = { DATA_DIR: join(dir, release) };

  test('opens whole on the embedded database', async () => {
    await outcry(embedded, 'restore', archive);
    await expectRecordedAnswers(release, embedded);
    // A data folder opens only in the major version of Postgres that wrote it. A PGlite that moves on needs a migration.
    expect(readFileSync(join(embedded.DATA_DIR, 'postgres', 'PG_VERSION'), 'utf8').trim()).toBe('19');
    await expect(outcry(embedded, 'restore', archive)).rejects.toThrow('already in use');
  });

  test.skipIf(lacks('a Postgres server', hasPostgres))(
    'moves from there to a Postgres server, all or nothing',
    async () => {
      const postgres = await startPostgres();
      try {
        const server = { DATABASE_URL: await postgres.createDatabase(), DATA_DIR: dir };
        const [moved, cut] = [join(dir, 'moved'), join(dir, 'cut')];
        const exported = await outcry(embedded, 'export', moved, '--json');
        writeFileSync(cut, readFileSync(moved).subarray(0, -2000));
        await expect(outcry(server, 'restore', cut)).rejects.toThrow('nothing was restored');
        expect((await outcry(server, 'restore', moved, '--json')).stdout).toBe(exported.stdout);
        await expectRecordedAnswers(release, server);
      } finally {
        await postgres.stop();
      }
    },
  );
});

test('an export from a folder with no database names it, and makes none', async () => {
  const DATA_DIR = join(dir, 'mistyped');
  await expect(outcry({ DATA_DIR }, 'export', `${DATA_DIR}.archive`)).rejects.toThrow(
    `no database in ${DATA_DIR}`,
  );
  expect(existsSync(DATA_DIR)).toBe(false);
});
