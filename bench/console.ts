// How long each console page takes to open, with a thousand auctions and with many, on the embedded database.
// Usage: npx tsx bench/console.ts [auctions]
import { seededRandom } from '../dist/core/base/random.js';
import { drawAuction } from '../dist/core/analysis/simulation/market.js';
import { launchBrowser, openTab, settled } from '../test/support/browser.js';
import { startServer, TOKEN } from '../test/support/server.js';

const BATCH = 1000;
const SIZES = { small: BATCH, large: Number(process.argv[2] ?? 100_000) };
const PAGES = ['overview', 'data', 'models', 'auctions', 'auctions?id=a500', 'what-if', 'settings'];
const RUNS = 3;

const server = await startServer();
const random = seededRandom(1);

async function fill(name: string, count: number) {
  const market = await server.createMarket({ holdout: 0.05 }, name);
  for (let from = 0; from < count; from += BATCH) {
    const auctions = Array.from({ length: BATCH }, (_, at) =>
      drawAuction(`a${from + at}`, 'lognormal', 2, random),
    );
    await server.call('POST', `${market}/auctions/batch`, { auctions });
    if (from === 0) await server.runJob(`${market}/refits`);
  }
}

const browser = await launchBrowser();
try {
  for (const [name, count] of Object.entries(SIZES)) await fill(name, count);
  const { page } = await openTab(browser, server.url);
  await page.goto(`markets#token=${TOKEN}`);
  const rows = {};
  for (const path of PAGES) {
    const timesMs = { small: [] as number[], large: [] as number[] };
    for (let run = 0; run < RUNS; run++) {
      for (const [name, times] of Object.entries(timesMs)) {
        const startMs = performance.now();
        await page.goto(`markets/${name}/${path}`);
        await settled(page);
        times.push(performance.now() - startMs);
      }
    }
    const [small, large] = Object.values(timesMs).map((times) => Math.round(Math.min(...times)));
    rows[path] = {
      [`ms, ${SIZES.small}`]: small,
      [`ms, ${SIZES.large}`]: large,
      ratio: Number((large / small).toFixed(2)),
    };
  }
  console.table(rows);
} finally {
  await Promise.all([browser.close(), server.stop()]);
}
