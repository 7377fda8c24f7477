import { execFileSync, spawnSync } from 'node:child_process';
import { rmSync, statfsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, describe, expect, test } from 'vitest';
import { hasPostgres, startPostgres } from '../../support/postgres.js';
import { lacks, removeDir, scratchDir, until } from '../../support/processes.js';
import { type Server, startServer } from '../../support/server.js';

const MEBIBYTE = 2 ** 20;
const disk = scratchDir();
const ballast = join(disk, 'ballast');
const isMounted =
  spawnSync('mount', ['-t', 'tmpfs', '-o', 'size=200m,mode=1777', 'tmpfs', disk]).status === 0;
if (!isMounted) {
  removeDir(disk);
  console.warn('Skipping tests of a full disk, which need the right to mount a tmpfs.');
}

function fillDisk(leftBytes: number) {
  const { bavail, bsize } = statfsSync(disk);
  writeFileSync(ballast, Buffer.alloc(bavail * bsize - leftBytes));
}

/** Sends numbered batches of 5,000 bids. */
async function seller(server: Server) {
  const market = await server.createMarket();
  // Names that repeat would be compressed, and fill nothing.
  const bids = Array.from({ length: 50 }, (_, price) => ({ bidder: String(Math.sin(price)), price }));
  let batches = 0;
  const send = () =>
    server.send('POST', `${market}/auctions/batch`, {
      auctions: Array.from({ length: 100 }, (_, n) => ({ id: `${batches}-${n}`, bids })),
    });
  return {
    sellUntilRefused: async () => {
      for (; ; batches++) {
        const { status, body } = await send();
        if (status !== 200) return body;
      }
    },
    /** Sends the refused batch again, and gives the bids that are stored beyond those that were answered. */
    surplusAfterRetry: async () => {
      await until('the retry to be stored', async () => (await send()).status === 200);
      return (await server.call('GET', market)).samples - 5000 * ++batches;
    },
  };
}

describe.skipIf(!isMounted)('on a disk that fills up', () => {
  afterEach(() => rmSync(ballast, { force: true }));
  afterAll(() => {
    execFileSync('umount', ['--lazy', disk]);
    removeDir(disk);
  });

  test('the embedded database refuses, loses nothing, and goes on by itself once there is room', async (context) => {
    const server = await startServer({ DATA_DIR: join(disk, 'embedded') });
    context.onTestFinished(() => server.stop());
    const { sellUntilRefused, surplusAfterRetry } = await seller(server);
    fillDisk(MEBIBYTE);
    expect(await sellUntilRefused()).toMatchObject({ status: 503, code: 'storage-full' });
    rmSync(ballast);
    expect(await surplusAfterRetry()).toBe(0);

    // With room for tables but not for the next log file, Postgres panics.
    fillDisk(15 * MEBIBYTE);
    const refusals = new Set<number>();
    await until('a panic', async () => {
      refusals.add((await sellUntilRefused()).status);
      return server.output.stderr.includes('the embedded database stopped');
    });
    expect([...refusals]).toEqual([503]);
    rmSync(ballast);
    expect(await surplusAfterRetry()).toBe(0);
  });

  test('a start without room says so', async () => {
    fillDisk(MEBIBYTE);
    const env = { DATA_DIR: join(disk, 'new') };
    await expect(startServer(env)).rejects.toThrow('its disk is full');
  });

  test.skipIf(lacks('a Postgres server', hasPostgres))(
    'a Postgres server refuses, and loses nothing',
    async (context) => {
      const postgres = await startPostgres({}, disk);
      const server = await startServer({ DATABASE_URL: await postgres.createDatabase() });
      context.onTestFinished(() => server.stop().then(() => postgres.stop()));
      const { sellUntilRefused, surplusAfterRetry } = await seller(server);
      fillDisk(MEBIBYTE);
      expect(await sellUntilRefused()).toMatchObject({ status: 503, code: 'storage-full' });
      rmSync(ballast);
      expect(await surplusAfterRetry()).toBe(0);
    },
  );
});
