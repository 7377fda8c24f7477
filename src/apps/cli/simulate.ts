import { type Command, Option } from 'commander';
import { LIMITS } from '../../core/base/limits.js';
import { VALUE_SHAPES } from '../../core/analysis/simulation/shapes.js';
import {
  collect,
  numberBetween,
  withReadOptions,
  withJsonOption,
  withLearnerOptions,
  withServerOptions,
} from './shared/flags.js';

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
  addAutobidders(simulate);
}

function addAutobidders(simulate: Command): void {
  const [whole, amount] = [{ whole: true }, numberBetween(0, LIMITS.amountMax)];
  const autobidders = simulate
    .command('autobidders')
    .description('run autobidders in pay-as-bid auctions, against each other or past bids')
    .option('-b, --bidder <learner>', 'add an autobidder with this learner (repeatable)', collect)
    .option('--against <file>', 'past bids: auction_id, price, and optionally quantity and units')
    .option(
      '--values <list>',
      'what each unit is worth, as in 9,7,4; if repeated, a round draws one',
      collect,
    )
    .option('--units <count>', 'units on sale in each round', numberBetween(1, LIMITS.unitsMax, whole), 3)
    .option(
      '--rounds <count>',
      '2,000, or the auctions in the file',
      numberBetween(1, LIMITS.autobidderRoundsMax, whole),
    )
    .option('--budget <amount>', "each autobidder's budget", amount)
    .option('--alpha <weight>', 'utility is value less alpha times payment', numberBetween(0, 1), 1)
    .option('--price-step <amount>', 'by default, a twentieth of the highest value', amount)
    .option('--floor <amount>', 'the lowest price accepted', amount, 0)
    .option('--seed <number>', 'the same seed gives the same run', numberBetween(0, 2 ** 31, whole), 1)
    .option('--report <file>', 'write an HTML report with plots');
  withJsonOption(withReadOptions(autobidders)).action(async (flags) =>
    (await import('./actions/simulate-autobidders.js')).simulateAutobidders(flags),
  );
}
