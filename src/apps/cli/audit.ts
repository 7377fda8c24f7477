import type { Command } from 'commander';
import { LIMITS } from '../../core/base/limits.js';
import { numberBetween, withJsonOption, withMarketOptions } from './shared/flags.js';

export function addAudit(program: Command): void {
  const version = numberBetween(1, 2 ** 31 - 1, { whole: true });
  withJsonOption(withMarketOptions(program.command('audit')))
    .description("search a market's recent bids for profitable misreports, and print its robustness sheet")
    .option('--model <version>', 'a version, or none (default: what is in service)', (text) =>
      text === 'none' ? text : version(text),
    )
    .option(
      '--auctions <count>',
      'how many of the newest to audit',
      numberBetween(1, LIMITS.auditAuctionsMax, { whole: true }),
    )
    .option('--effort <factor>', "multiplies the oracles' budgets", numberBetween(0.1, LIMITS.auditEffortMax))
    .option('--no-shifts', 'leave out shifted distributions')
    .option('--html <file>', 'also write the sheet as a page')
    .action(async (flags) => (await import('./actions/audit.js')).auditMarket(flags));
}
