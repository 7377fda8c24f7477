import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { readConfig } from '../../../platform/config/config.js';
import { createClient } from '../../client/index.js';
import { portalLinks } from '../../demo/portals.js';
import { startTraffic } from '../../demo/traffic.js';
import { serve, stopOnSignal } from '../../server/serve.js';

const NOTICE = 'This is a demo. Every bid is simulated, and everything is deleted when it stops.';

export async function runDemo(port: number): Promise<void> {
  const dataDir = mkdtempSync(join(tmpdir(), 'outcry-demo-'));
  process.on('exit', () => rmSync(dataDir, { recursive: true, force: true, maxRetries: 5 }));
  // The environment is not read, so that simulated bids can never reach a real database or broker.
  const config = readConfig({
    PORT: String(port),
    DATA_DIR: dataDir,
    LOG_LEVEL: 'error',
    CONSOLE_NOTICE: NOTICE,
  });
  const stopping = new AbortController();
  process.stdout.write('Starting a demo, and simulating five weeks of auctions…\n');
  const starting = serve(config);
  stopOnSignal(async () => {
    stopping.abort();
    await (await starting).stop();
  });
  process.on('SIGHUP', () => process.kill(process.pid, 'SIGTERM'));
  const { url } = await starting;
  const token = config.ADMIN_TOKEN!;
  const client = createClient({ url, token });
  await startTraffic(client, stopping.signal);
  const portals = await portalLinks(client, url);
  process.stdout.write(`
Open the console:

  ${url}/console/markets/sponsored-listings/overview#token=${token}

In other tabs, see what each party sees with its own key:

${portals.map(([who, link]) => `  ${`A ${who}`.padEnd(12)} ${link}`).join('\n')}

Or call the API:

  export OUTCRY_URL=${url} OUTCRY_TOKEN=${token}

Ctrl-C stops the demo and deletes its data.
`);
}
