import type { Command } from 'commander';
import { numberBetween } from './shared/flags.js';

export function addDemo(program: Command): void {
  program
    .command('demo')
    .description('run a throwaway instance with simulated traffic, and print a link to its console')
    .option(
      '--port <number>',
      'where to listen; by default any free port',
      numberBetween(0, 65_535, { whole: true }),
    )
    .action(async ({ port = 0 }: { port?: number }) => (await import('./actions/demo.js')).runDemo(port));
}
