import type { Command } from 'commander';
import { adminTokenPath, createAdminToken, readAdminToken } from '../config/admin-token.js';
import type { Config } from '../config/config.js';
import { restartWithSmallYoungGeneration } from '../runtime/lean-memory.js';
import type { Service } from '../service.js';

/** A stop that takes longer than this is stuck, and nothing that was answered depends on it. */
const STOP_TIMEOUT_MS = 25_000;

export function addServe(program: Command): void {
  program
    .command('serve')
    .description('run the service, as the environment configures it')
    .action(async () => {
      restartWithSmallYoungGeneration();
      const { readConfig } = await import('../config/config.js');
      const config = readConfig(process.env);
      const isGiven = config.ADMIN_TOKEN !== undefined;
      const isNew = !isGiven && readAdminToken(config.DATA_DIR) === undefined;
      const service = await serve(config);
      stopOnSignal(() => service.stop());
      const token = isNew
        ? config.ADMIN_TOKEN!
        : isGiven
          ? '$ADMIN_TOKEN'
          : `$(cat ${adminTokenPath(config.DATA_DIR)})`;
      process.stdout.write(
        `Outcry is listening on ${service.url}\n${config.hasRole('api') ? firstSteps(service.url, token) : ''}`,
      );
    });
}

/** Opens the database and listens. Without an admin token in `config`, it fills in the one in the data folder. */
export async function serve(config: Config): Promise<Service> {
  const { connect } = await import('../database/connect.js');
  // The embedded database starts in its own process while this one loads its modules.
  const [database, { startService }] = await Promise.all([connect(config), import('../service.js')]);
  config.ADMIN_TOKEN ??= readAdminToken(config.DATA_DIR) ?? createAdminToken(config.DATA_DIR);
  const service = await startService(config, database.connection);
  return { url: service.url, stop: () => service.stop().finally(() => database.release()) };
}

export function stopOnSignal(stop: () => Promise<void>): void {
  let stopping: Promise<void> | undefined;
  for (const signal of ['SIGINT', 'SIGTERM']) {
    process.on(signal, () => {
      setTimeout(() => process.exit(1), STOP_TIMEOUT_MS);
      stopping ??= stop().then(() => process.exit(0));
    });
  }
}

function firstSteps(url: string, token: string): string {
  return `Console: ${url}/console/   API reference: ${url}/docs

  export OUTCRY_URL=${url} OUTCRY_TOKEN=${token}
  curl -X PUT $OUTCRY_URL/v1/markets/demo -H "Authorization: Bearer $OUTCRY_TOKEN" -d '{}'
  curl $OUTCRY_URL/v1/markets/demo/auctions -H "Authorization: Bearer $OUTCRY_TOKEN" \\
    -d '{"id": "a-1", "bids": [{"bidder": "acme", "price": 3.2}, {"bidder": "zen", "price": 2.1}]}'

`;
}
