import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { PGlite } from '@electric-sql/pglite';
import { expect, test } from 'vitest';
import { NewsLog } from '../../../src/service/campaigns/news-log.js';
import { emptyDatabase } from '../../support/server.js';
import { removeDir, scratchDir } from '../../support/processes.js';

test('replicas agree through snapshots, a restart and a long absence, and the log stays short', async () => {
  const migration = readdirSync('migrations').find((name) => name.endsWith('_listings'));
  const folder = scratchDir();
  cpSync(await emptyDatabase(), folder, { recursive: true });
  const database = await PGlite.create(folder);
  await database.exec(
    /CREATE TABLE listing_news[^;]+;/.exec(readFileSync(`migrations/${migration}/migration.sql`, 'utf8'))![0],
  );
  const sql = {
    query: async (text: string, values?: unknown[]): Promise<any[]> =>
      (await database.query(text, values)).rows,
  };
  const replica = () => new NewsLog(sql, 1, 'click', 1000);
  const [one, other, absent] = [replica(), replica(), replica()];
  await absent.exchange(0);
  for (let round = 0; round < 60; round++) {
    const log = round % 2 ? one : other;
    const win: any = {
      campaign: { name: 'c', settings: {} },
      bidder: 'a',
      item: `item-${round % 7}`,
      slot: 0,
      weight: 1,
      costMicros: 5,
    };
    for (const type of ['sale', 'sale', 'click'] as const) log.model.count(type, win, 0);
    await log.exchange(0);
  }
  const restarted = replica();
  for (const log of [one, other, absent, restarted]) {
    await log.exchange(0);
    expect(log.model.pacer.sums.read('c', 0)).toMatchObject({ clicks: 60, clickedMicros: 300 });
    expect(log.model.rates.qualityOf('a', 'item-0', '', 0)).toBeCloseTo(0.5, 0);
  }
  const [{ count, oldest }] = await sql.query(
    'SELECT count(*)::int AS count, min(number) AS oldest FROM listing_news',
  );
  expect(oldest).toBeGreaterThan(100);
  expect(count).toBeLessThan(100);
  await database.close();
  removeDir(folder);
});
