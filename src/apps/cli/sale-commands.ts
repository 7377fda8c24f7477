// The commands of a sealed-bid sale. Each loads its action only when it runs.
import { type Command, Option } from 'commander';
import { LIMITS } from '../../core/base/limits.js';
import {
  collect,
  FILE_FORMATS_HELP,
  numberBetween,
  wholeBetween,
  withJsonOption,
  withMarketOptions,
  withReadOptions,
} from './shared/flags.js';

const actions = (): Promise<typeof import('./actions/sale.js')> => import('./actions/sale.js');

function withSheetOptions(command: Command): Command {
  return command
    .addOption(
      new Option('--rows <which>', 'the winners and the unsold lots, or every bid')
        .choices(['winners', 'bids'])
        .default('winners'),
    )
    .option('-o, --out <file>', 'write here, not to standard output');
}

export function addSale(program: Command): void {
  const sale = program
    .command('sale')
    .description('open a sale that takes bids over time, or fetch its results');
  withJsonOption(withReadOptions(withMarketOptions(sale.command('open'))))
    .description('open a sale from a catalogue, and publish its reserves')
    .argument('<sale>', 'a name for it')
    .argument('<catalogue>', FILE_FORMATS_HELP)
    .requiredOption('--closes-at <time>', 'such as 2031-05-14T17:00:00+01:00')
    .option(
      '--prefix <text>',
      "goes before each lot's number to make its id (default: the sale's name and a dash)",
    )
    .option('-o, --out <file>', 'write the ids and reserves here as CSV, for bidders')
    .action(async (name, file, flags) => (await actions()).openSale(name, file, flags));
  withSheetOptions(withMarketOptions(sale.command('results')))
    .description("write a closed sale's results as CSV")
    .argument('<sale>', 'its name')
    .action(async (name, flags) => (await actions()).saveResults(name, flags));
}

export function addClear(program: Command): void {
  const command = program
    .command('clear')
    .description('clear a spreadsheet of sealed bids, and write the results as CSV; needs no server')
    .argument('<bids>', 'a file with a row for each bid: its lot, bidder and price')
    .option('--catalogue <file>', 'a file with a row for each lot: its reserve, floor or cost')
    .option('--catalogue-column <name=header>', 'like --column, for the catalogue (repeatable)', collect)
    .option('--catalogue-sheet <name>', 'like --sheet, for the catalogue')
    .addOption(
      new Option('--format <name>', 'what winners pay').choices([
        'second-price',
        'first-price',
        'pay-as-bid',
        'uniform-price',
        'bundles',
      ]),
    )
    .option('--floor <amount>', "the seller's minimum for every lot", numberBetween(0, LIMITS.amountMax))
    .option('--units <count>', 'the units on sale, where no file says', wholeBetween(1, LIMITS.unitsMax))
    .option('--settings <file>', "a market's settings as JSON, which flags override")
    .option('--prefix <text>', "goes before each lot's number to make its id, which settles exact ties", '');
  withSheetOptions(withReadOptions(command)).action(async (file, flags) =>
    (await import('./actions/clear.js')).clearSheet(file, flags),
  );
}
