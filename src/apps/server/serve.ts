import { createAdminToken, readAdminToken } from '../../platform/config/admin-token.js';
import type { Config } from '../../platform/config/config.js';
import type { Service } from './service.js';

/** A stop that takes longer than this is stuck, and nothing that was answered depends on it. */
const STOP_TIMEOUT_MS = 25_000;

/** Opens the database and listens. Without an admin token in `config`, it fills in the one in the data folder. */
export async function serve(config: Config): Promise<Service> {
  const { connect } = await import('../../platform/database/connect.js');
  // The embedded database starts in its own process while this one loads its modules.
  const [database, { startService }] = await Promise.all([connect(config), import('./service.js')]);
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
