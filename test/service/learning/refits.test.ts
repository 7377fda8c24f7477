import { execFileSync } from 'node:child_process';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { drawAuctions } from '../../../bench/learning/bids.js';
import { seededRandom } from '../../../src/core/base/random.js';
import { type Server, startServer } from '../../support/server.js';
import { marketNamed } from '../../core/formats/single-price/learning/support.js';

let server: Server;
beforeAll(async () => {
  server = await startServer();
});
afterAll(() => server.stop());

function logOf(count: number, seed: number) {
  const auctions = drawAuctions(marketNamed('scaled Weibull'), count, seededRandom(seed), 2);
  const rows = auctions.flatMap((bids, at) =>
    bids.map(({ price, signal }) => `${seed}-${at},${price.toFixed(4)},${signal}`),
  );
  return ['auction_id,price,signal', ...rows].join('\n');
}

const outcry = (input: string, ...args: string[]) =>
  JSON.parse(
    execFileSync(process.execPath, ['dist/apps/cli/main.js', ...args, '--json'], {
      input,
      stdio: 'pipe',
    }).toString(),
  );

test('a second refit is judged on the auctions that came after the first, and a curve is a job', async () => {
  const market = await server.createMarket({ refit: false });
  await server.importCsv(market, logOf(400, 1));
  expect(await server.runJob(`${market}/refits`)).toMatchObject({
    promoted: true,
    notes: { chosen: 'optimal auction' },
  });
  await server.importCsv(market, logOf(50, 2));
  expect((await server.runJob(`${market}/refits`)).verdict.heldOutAuctions).toBe(50);

  const { status, curve } = await server.runJob(`${market}/learning-curves`, { learner: 'signal-myerson' });
  expect(status).toBe('succeeded');
  expect(curve.points.at(-1)).toMatchObject({ samples: 630 });
  expect(curve.points.at(-1).gain).toBeGreaterThan(curve.gainWithoutModel);
});

test('the command line gives curves and sample sizes without a server', () => {
  const curve = outcry(
    logOf(400, 3),
    'curve',
    '-',
    '--pricing',
    'second-price',
    '--learner',
    'guarded-reserve',
  );
  expect(curve.projections.map(({ samples }: { samples: number }) => samples)).toEqual([1600, 8000]);
  const { sizes } = outcry('', 'sample-size', '--epsilon', '0.1', '--bidders', '1');
  expect(sizes[0]).toMatchObject({ setting: 'regular', sufficient: 2303 });
});
