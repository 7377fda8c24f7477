import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { TWO_BIDS as bids } from '../../support/bids.js';
import { findProgram, freePort, lacks, removeDir, scratchDir } from '../../support/processes.js';
import { clientFor, type Server, startServer } from '../../support/server.js';

const env = { DATA_DIR: join(scratchDir(), 'new'), ADMIN_TOKEN: '' };
const tokenPath = join(env.DATA_DIR, 'admin-token');
const token = () => readFileSync(tokenPath, 'utf8').trim();
let server: Server;
const client = () => clientFor(server.url, token());

beforeAll(async () => void (server = await startServer(env)));
afterAll(() => server.stop());

test.skipIf(lacks('curl', findProgram('curl')))(
  'a first start makes a private token and prints a request that works',
  () => {
    expect(statSync(tokenPath).mode & 0o077).toBe(0);
    expect(server.output.stdout).toContain(token());
    const commands = server.output.stdout.split('\n').filter((line) => line.startsWith('  '));
    expect(execFileSync('sh', ['-c', commands.join('\n')], { encoding: 'utf8', stdio: 'pipe' })).toContain(
      '"payment":2.1',
    );
  },
);

test('a second process on the same folder is refused', async () => {
  await expect(startServer(env)).rejects.toThrow('another process is using');
  expect((await server.send('GET', '/health/ready')).status).toBe(200);
});

test('a database that cannot be opened leaves no temporary folder', async () => {
  const [DATA_DIR, TMPDIR] = [scratchDir(), scratchDir()];
  writeFileSync(join(DATA_DIR, 'postgres'), 'not a folder');
  await expect(startServer({ DATA_DIR, TMPDIR })).rejects.toThrow('could not be opened');
  expect(readdirSync(TMPDIR)).toEqual([]);
  [DATA_DIR, TMPDIR].forEach(removeDir);
});

test.each(['SIGKILL', 'SIGTERM'] as const)(
  'every answered auction survives %s under load',
  async (signal) => {
    const api = client();
    const market = await api.createMarket();
    const answered: string[] = [];
    const load = Array.from({ length: 20 }, async (_, sender) => {
      for (let n = 0; n < 10_000; n++)
        answered.push((await api.call('POST', `${market}/auctions`, { id: `${sender}-${n}`, bids })).id);
    });
    await expect.poll(() => answered.length).toBeGreaterThan(100);
    const [exitCode] = await Promise.all([server.kill(signal), Promise.allSettled(load)]);
    expect(exitCode).toBe(signal === 'SIGTERM' ? 0 : null);
    server = await startServer(env);
    expect(server.output.stdout).not.toContain(token());
    const stored = await Promise.all(answered.map((id) => client().send('GET', `${market}/auctions/${id}`)));
    expect(stored.filter(({ status }) => status !== 200)).toEqual([]);
    // A graceful stop leaves nothing stored but unanswered.
    if (signal === 'SIGTERM') expect((await client().call('GET', market)).samples).toBe(2 * answered.length);
  },
);

test('a bad setting stops the start and is named', async () => {
  await expect(startServer({ ...env, PORT: 'eighty' })).rejects.toThrow('PORT must be an integer');
  const nowhere = `postgres://nobody:secret@127.0.0.1:${await freePort()}/none`;
  await expect(startServer({ DATABASE_URL: nowhere })).rejects.toThrow(
    'cannot be used: connect ECONNREFUSED',
  );
});
