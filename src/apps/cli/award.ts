import type { Command } from 'commander';
import { LIMITS } from '../../core/base/limits.js';
import { collect, numberBetween, withJsonOption, withReadOptions } from './shared/flags.js';

export function addAward(program: Command): void {
  const award = program
    .command('award')
    .description("award a tender from a spreadsheet of suppliers' bids, with no server")
    .argument('<file>', 'CSV with supplier, price, and optionally lot, quantity, capacity and attributes')
    .option('-q, --quantity <[lot=]count>', 'units to buy, unless the file says (repeatable)', collect)
    .option('--max-unit-price <price>', 'a bid above this loses', numberBetween(0, LIMITS.amountMax))
    .option(
      '-a, --attribute <name:rules>',
      'weigh or limit a column, as in days:target=5,weight=0.2,max=7 (repeatable)',
      collect,
    )
    .option(
      '--mechanism <name>',
      'capped-scoring-vcg (the default), scoring-vcg, price-vcg, myerson or first-best',
    )
    .option('--settings <file>', "a procurement market's settings as JSON, which flags override")
    .option('--id <id>', "the tender's id, which settles exact ties", 'tender')
    .option('-o, --out <file>', 'write the award as CSV');
  withJsonOption(withReadOptions(award)).action(async (file, flags) =>
    (await import('./actions/award.js')).award(file, flags),
  );
}
