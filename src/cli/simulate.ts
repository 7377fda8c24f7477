import { type Command, Option } from 'commander';
import { VALUE_SHAPES } from '../core/simulation/shapes.js';
import { numberBetween, withJsonOption, withLearnerOptions, withServerOptions } from './flags.js';

export function addSimulate(program: Command): void {
  const simulate = program.command('simulate').description('run simulated bidders');
  const whole = { whole: true };
  const market = simulate
    .command('market', { isDefault: true })
    .description('watch a market learn from bidders whose best auction is known')
    .option('--auctions <count>', 'auctions in each round', numberBetween(1, 100_000, whole), 1000)
    .option('--rounds <count>', 'rounds, with a refit between them', numberBetween(1, 100, whole), 5)
    .option('--bidders <count>', 'bidders in each auction', numberBetween(1, 100, whole), 2)
    .addOption(
      new Option('--shape <name>', 'how values spread')
        .choices(Object.keys(VALUE_SHAPES))
        .default('lognormal'),
    )
    .addOption(
      new Option('--format <name>', 'the kind of auction')
        .choices(['myerson', 'second-price'])
        .default('myerson'),
    )
    .option('--seed <number>', 'the same seed gives the same bids', numberBetween(0, 2 ** 31, whole), 1)
    .option('-m, --market <name>', 'send the auctions to this market on a server, creating it')
    .option('--force', 'send them even to a market that has samples, which they will mix with')
    .option('-o, --out <file>', 'write the bids as a bid log')
    .option('--report <file>', 'write an HTML report with plots');
  withJsonOption(withServerOptions(withLearnerOptions(market))).action(async (flags) =>
    (await import('./actions/simulate.js')).simulateMarket(flags),
  );
}
