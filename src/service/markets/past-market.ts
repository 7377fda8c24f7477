import type { Queries } from '../../platform/database/sql.js';
import type { Market } from './market.js';
import { type MarketSettings, withNewerDefaults } from './settings.js';

/** The market with the settings under which an auction was cleared, or a sale was opened. */
export async function pastMarketOf(
  sql: Queries,
  today: Market,
  { settingsVersion }: { settingsVersion: number },
): Promise<Market> {
  const [{ settings }] = await sql.query<{ settings: MarketSettings }>(
    'SELECT settings FROM settings_versions WHERE market_id = $1 AND version = $2',
    [today.id, settingsVersion],
  );
  return today.asItWas(settingsVersion, withNewerDefaults(settings));
}
