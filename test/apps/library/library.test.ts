import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { OfflineMarket, Problem } from '../../../src/apps/library/index.js';
import { TWO_BIDS as bids, uniformLog } from '../../support/bids.js';

test('a market in memory clears, learns, and hands its model to another', async () => {
  const market = new OfflineMarket({ floor: 2.5 });
  expect(await market.clear({ id: 'a', bids })).toEqual({ winners: [{ bidder: 'acme', payment: 2.5 }] });
  const { artifact, verdict } = await market.fit(uniformLog(2000));
  expect(verdict.passed).toBe(true);
  const lone = { id: 'b', bids: [{ bidder: 'a', price: 9, signal: 4.5 }] };
  const outcome = await market.clear(lone);
  expect(Math.abs(outcome.winners[0].payment - 4.5)).toBeLessThan(1);
  const other = new OfflineMarket({ floor: 2.5 });
  await other.load(JSON.parse(JSON.stringify(artifact)));
  expect(await other.clear(lone)).toEqual(outcome);
});

test('it refuses what a server would', async () => {
  expect(() => new OfflineMarket({ flor: 1 })).toThrow('flor is not a known field');
  await expect(new OfflineMarket().clear({ id: 'a' })).rejects.toThrow(
    new Problem('invalid-input', 'bids is required'),
  );
});

test('importing it loads neither Nest nor a database driver', () => {
  const hook = `export function resolve(name, context, next) {
    if (/^(@nestjs|@prisma|@electric-sql|pg$|fastify|kafkajs)/.test(name)) throw new Error('loaded ' + name);
    return next(name, context) }`;
  const importing = (path: string) => () => {
    const script = `(await import('node:module')).register(${JSON.stringify(`data:text/javascript,${encodeURIComponent(hook)}`)}); await import('${path}')`;
    execFileSync(process.execPath, ['--input-type=module', '-e', script], { stdio: 'pipe' });
  };
  expect(importing('./dist/platform/database/sql.js')).toThrow('loaded pg');
  expect(importing('./dist/apps/library/index.js')).not.toThrow();
});
