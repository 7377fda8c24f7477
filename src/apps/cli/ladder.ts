import { type Command, Option } from 'commander';
import { LIMITS } from '../../core/base/limits.js';
import {
  FILE_FORMATS_HELP,
  floorOption,
  numberBetween,
  withJsonOption,
  withReadOptions,
} from './shared/flags.js';

export function addLadder(program: Command): void {
  const [amount, quantity] = [numberBetween(0, LIMITS.amountMax), numberBetween(1e-6, LIMITS.unitsMax)];
  const command = program
    .command('ladder')
    .description(
      "turn past auctions into a buyer's next bids, with the chance that each wins; needs no server",
    )
    .argument('<file>', `all past bids, or each auction's lowest accepted price: ${FILE_FORMATS_HELP}`)
    .requiredOption('--values <list>', 'what a unit of each further lot is worth, as in 80,78,75')
    .addOption(
      new Option('--pricing <rule>', 'what a winner pays')
        .choices(['pay-as-bid', 'uniform-price'])
        .makeOptionMandatory(),
    )
    .option('--lot <units>', 'the units bid for at each price', quantity, 1)
    .option('--budget <amount>', 'the most that this auction may cost', amount)
    .option(
      '--min-return <ratio>',
      'whatever is won is worth at least this many times its cost',
      numberBetween(1, 1000),
    )
    .option(
      '--alpha <weight>',
      'from 0, for the most value, to 1, for the most profit',
      numberBetween(0, 1),
      1,
    )
    .addOption(floorOption())
    .option('--price-step <amount>', 'by default, as in the file', numberBetween(1e-6, LIMITS.amountMax))
    .option('--units <count>', 'on sale in each auction, if a file of bids does not say', quantity)
    .option('--bidder <name>', 'your own name in a file of bids, to leave yours out')
    .option('-o, --out <file>', 'write the bids as CSV');
  withJsonOption(withReadOptions(command)).action(async (file, flags) =>
    (await import('./actions/ladder.js')).printLadder(file, flags),
  );
}
