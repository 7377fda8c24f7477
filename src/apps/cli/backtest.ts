import { type Command, Option } from 'commander';
import { LIMITS } from '../../core/base/limits.js';
import {
  floorOption,
  numberBetween,
  pricingOption,
  withJsonOption,
  withLearnerOptions,
  withReadOptions,
} from './shared/flags.js';

export function addBacktest(program: Command): void {
  const command = program
    .command('backtest')
    .description('show what Outcry would have earned on a bid log, beside the usual floors; needs no server')
    .argument('<file>', 'a CSV file, gzipped or not, or - for standard input')
    .addOption(pricingOption())
    .addOption(
      new Option('--format <name>', 'the auction that Outcry would run')
        .choices(['myerson', 'second-price'])
        .default('myerson'),
    )
    .addOption(floorOption())
    .option(
      '--slots <count>',
      'winners in each auction',
      numberBetween(1, LIMITS.slotsMax, { whole: true }),
      1,
    )
    .option('--sole-bidders', 'an auction with one row really had one bidder')
    .option(
      '--train <share>',
      'the earliest share of auctions, which is learned from',
      numberBetween(0.05, 0.95),
      0.5,
    )
    .option('--report <file>', 'where to write the HTML report', 'backtest.html')
    .option('--no-report', 'write no report');
  withJsonOption(withLearnerOptions(withReadOptions(command))).action(async (file, flags) =>
    (await import('./actions/backtest.js')).backtestLog(file, flags),
  );
}
