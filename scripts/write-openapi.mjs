// Writes openapi.json from the built service. Nothing listens, and no database is reached.
import { writeFileSync } from 'node:fs';
import { Config } from '../dist/platform/config/config.js';
import { Database } from '../dist/platform/database/database.js';
import { describeApi } from '../dist/apps/server/openapi.js';
import { createApp } from '../dist/apps/server/service.js';

const unconnected = new Database({ address: {}, connections: 1, timeoutMs: 1000, embedded: false });
const app = await createApp(new Config(), unconnected);
writeFileSync(new URL('../openapi.json', import.meta.url), `${JSON.stringify(describeApi(app), null, 2)}\n`);
