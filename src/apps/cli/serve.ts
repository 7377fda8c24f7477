import type { Command } from 'commander';
import { adminTokenPath, readAdminToken } from '../../platform/config/admin-token.js';
import { serve, stopOnSignal } from '../server/serve.js';
import { wholeBetween } from './shared/flags.js';

export function addServe(program: Command): void {
  program
    .command('serve')
    .description('run the service, as the environment configures it')
    .action(async () => {
      const { readConfig } = await import('../../platform/config/config.js');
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

export function addDemo(program: Command): void {
  program
    .command('demo')
    .description('run a throwaway instance with simulated traffic, and print a link to its console')
    .option('--port <number>', 'where to listen; by default any free port', wholeBetween(0, 65_535))
    .action(async ({ port = 0 }: { port?: number }) => (await import('./actions/demo.js')).runDemo(port));
}

function firstSteps(url: string, token: string): string {
  return `Console: ${url}/console/   API reference: ${url}/docs

  export OUTCRY_URL=${url} OUTCRY_TOKEN=${token}
  curl -X PUT $OUTCRY_URL/v1/markets/demo -H "Authorization: Bearer $OUTCRY_TOKEN" -d '{}'
  curl $OUTCRY_URL/v1/markets/demo/auctions -H "Authorization: Bearer $OUTCRY_TOKEN" \\
    -d '{"id": "a-1", "bids": [{"bidder": "acme", "price": 3.2}, {"bidder": "zen", "price": 2.1}]}'

`;
}
