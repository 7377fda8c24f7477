import type { Command } from 'commander';
import { withJsonOption, withMarketOptions, withReadOptions } from './shared/flags.js';

export function addImport(program: Command): void {
  withJsonOption(withReadOptions(withMarketOptions(program.command('import'))))
    .description("add a bid log to a market's samples")
    .argument('<file>', 'a CSV file, gzipped or not, or - for standard input')
    .option('--pricing <rule>', "the rule that the bids were made under (default: the market's)")
    .option('--create', 'create the market, with default settings, if there is none')
    .action(async (file, flags) => (await import('./actions/import.js')).importLog(file, flags));
}
