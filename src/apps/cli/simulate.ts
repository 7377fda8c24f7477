import { Argument, type Command, Option } from 'commander';
import { CROWDS } from '../../core/analysis/simulation/crowds.js';
import { VALUE_SHAPES } from '../../core/analysis/simulation/shapes.js';
import { LIMITS } from '../../core/base/limits.js';
import {
  collect,
  formatOption,
  numberBetween,
  wholeBetween,
  withJsonOption,
  withLearnerOptions,
  withReadOptions,
  withServerOptions,
} from './shared/flags.js';

export function addSimulate(program: Command): void {
  const simulate = program.command('simulate').description('run simulated bidders');

  const market = simulate
    .command('market', { isDefault: true })
    .description('watch a market learn from bidders whose best auction is known')
    .option('--auctions <count>', 'auctions in each round', wholeBetween(1, 100_000), 1000)
    .option('--rounds <count>', 'rounds, with a refit between them', wholeBetween(1, 100), 5)
    .option('--bidders <count>', 'bidders in each auction', wholeBetween(1, 100), 2)
    .addOption(
      new Option('--shape <name>', 'how values spread')
        .choices(Object.keys(VALUE_SHAPES))
        .default('lognormal'),
    )
    .addOption(formatOption('the kind of auction'))
    .option('--seed <number>', 'the same seed gives the same bids', wholeBetween(0, 2 ** 31), 1)
    .option('-m, --market <name>', 'send the auctions to this market on a server, creating it')
    .option('--force', 'send them even to a market that has samples, which they will mix with')
    .option('-o, --out <file>', 'write the bids as a bid log')
    .option('--report <file>', 'write an HTML report with plots');
  withJsonOption(withServerOptions(withLearnerOptions(market))).action(async (flags) =>
    (await import('./actions/simulate.js')).simulateMarket(flags),
  );
  addBuyers(simulate);
  addAutobidders(simulate);
}

function addBuyers(simulate: Command): void {
  const kinds = Object.entries(CROWDS).map(([kind, { habit }]) => `  ${kind}: they ${habit}`);
  const buyers = simulate
    .command('buyers')
    .description('sell to buyers who react to prices, and set what Outcry says it added beside the truth')
    .addArgument(new Argument('[kind]', 'how they react').choices(Object.keys(CROWDS)).default('mixed'))
    .addHelpText('after', `\nKinds of buyers:\n${kinds.join('\n')}`)
    .option('--days <count>', 'days to run', wholeBetween(1, 365), 60)
    .option('--auctions <count>', 'auctions in a day', wholeBetween(50, 100_000), 2000)
    .option(
      '--reaction-days <days>',
      'how long buyers take to adjust: 1, or 2 if fickle',
      numberBetween(0.1, 100),
    )
    .addOption(formatOption('the kind of auction'))
    .option('--seed <number>', 'the same seed gives the same run', wholeBetween(0, 2 ** 31), 1)
    .option('--report <file>', 'write an HTML report with plots');
  withJsonOption(buyers).action(async (kind, flags) =>
    (await import('./actions/simulate-buyers.js')).simulateBuyers(kind, flags),
  );
}

function addAutobidders(simulate: Command): void {
  const amount = numberBetween(0, LIMITS.amountMax);
  const autobidders = simulate
    .command('autobidders')
    .description('run autobidders in pay-as-bid auctions, against each other or past bids')
    .option('-b, --bidder <learner>', 'add an autobidder with this learner (repeatable)', collect)
    .option('--against <file>', "past auctions: all their bids, or each one's lowest accepted price")
    .option(
      '--values <list>',
      'what each unit is worth, as in 9,7,4; if repeated, a round draws one',
      collect,
    )
    .option(
      '--units <count>',
      'units on sale in each round, if no file says: 3',
      wholeBetween(1, LIMITS.unitsMax),
    )
    .option(
      '--rounds <count>',
      '2,000, or the auctions in the file',
      wholeBetween(1, LIMITS.autobidderRoundsMax),
    )
    .option('--budget <amount>', "each autobidder's budget", amount)
    .option('--alpha <weight>', 'utility is value less alpha times payment', numberBetween(0, 1), 1)
    .option(
      '--price-step <amount>',
      'by default, a twentieth of the highest value, or as fine as suits the file',
      amount,
    )
    .option('--floor <amount>', 'the lowest price accepted', amount, 0)
    .option('--seed <number>', 'the same seed gives the same run', wholeBetween(0, 2 ** 31), 1)
    .option('--report <file>', 'write an HTML report with plots');
  withJsonOption(withReadOptions(autobidders)).action(async (flags) =>
    (await import('./actions/simulate-autobidders.js')).simulateAutobidders(flags),
  );
}
