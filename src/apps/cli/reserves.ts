import { type Command, Option } from 'commander';
import {
  collect,
  floorOption,
  pricingOption,
  withJsonOption,
  withLearnerOptions,
  withReadOptions,
  withServerOptions,
} from './shared/flags.js';

export function addReserves(program: Command): void {
  const command = program
    .command('reserves')
    .description('price a catalogue: write it again as CSV, with a reserve for each lot')
    .argument('<file>', 'a CSV file with a row for each lot: its signal and features')
    .addOption(
      new Option('-m, --market <name>', "use this market's model").conflicts(['log', 'floor', 'learner']),
    )
    .option('--log <file>', 'learn from this bid log, with no server')
    .addOption(pricingOption())
    .option('--log-column <name=header>', 'like --column, for the log alone (repeatable)', collect)
    .addOption(floorOption())
    .option('-o, --out <file>', 'write here, not to standard output');
  withJsonOption(withServerOptions(withLearnerOptions(withReadOptions(command)))).action(
    async (file, flags) => (await import('./actions/reserves.js')).priceCatalogue(file, flags),
  );
}
