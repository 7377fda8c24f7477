// The commands that work on files. Each loads its action only when it runs.
import { type Command, Option } from 'commander';
import { LIMITS } from '../../core/base/limits.js';
import {
  collect,
  FILE_FORMATS_HELP,
  floorOption,
  formatOption,
  numberBetween,
  pricingOption,
  wholeBetween,
  withJsonOption,
  withLearnerOptions,
  withReadOptions,
  withServerOptions,
} from './shared/flags.js';

export function addBacktest(program: Command): void {
  const command = program
    .command('backtest')
    .description('show what Outcry would have earned on a bid log, beside the usual floors; needs no server')
    .argument('<file>', FILE_FORMATS_HELP)
    .addOption(pricingOption())
    .addOption(formatOption('the auction that Outcry would run'))
    .addOption(floorOption())
    .option('--slots <count>', 'winners in each auction', wholeBetween(1, LIMITS.slotsMax), 1)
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

export function addReserves(program: Command): void {
  const command = program
    .command('reserves')
    .description('price a catalogue: write it again as CSV, with a reserve for each lot')
    .argument('<file>', 'a file with a row for each lot: its signal, cost, floor and features')
    .addOption(
      new Option('-m, --market <name>', "use this market's model").conflicts(['log', 'floor', 'learner']),
    )
    .option('--log <file>', 'learn from this bid log, with no server')
    .addOption(pricingOption())
    .option('--log-column <name=header>', 'like --column, for the log alone (repeatable)', collect)
    .option('--log-sheet <name>', 'like --sheet, for the log')
    .addOption(floorOption())
    .option('--no-round', 'give each reserve to the millionth, as a quote does')
    .option('-o, --out <file>', 'write here, not to standard output');
  withJsonOption(withServerOptions(withLearnerOptions(withReadOptions(command)))).action(
    async (file, flags) => (await import('./actions/reserves.js')).priceCatalogue(file, flags),
  );
}

export function addLearning(program: Command): void {
  const curve = program
    .command('curve')
    .description('show what a learner earns from more and more of a bid log, and what more bids would bring')
    .argument('<file>', FILE_FORMATS_HELP)
    .addOption(pricingOption().makeOptionMandatory())
    .addOption(floorOption())
    .option('--report <file>', 'write an HTML report with a plot');
  withJsonOption(withLearnerOptions(withReadOptions(curve))).action(async (file, flags) =>
    (await import('./actions/learning.js')).showLearningCurve(file, flags),
  );

  const share = numberBetween(0.0001, 0.5);
  const sampleSize = program
    .command('sample-size')
    .description('show how many samples theory asks for in the worst case')
    .option('--epsilon <share>', 'the share of the optimal revenue that may be lost', share, 0.1)
    .option('--bidders <count>', 'bidders in an auction', wholeBetween(1, LIMITS.bidsPerAuctionMax), 3)
    .option('--failure <chance>', 'the chance that the guarantee fails', share, 0.05)
    .option(
      '--highest-value <ratio>',
      'for bounded values, the highest over the lowest',
      numberBetween(1, LIMITS.amountMax),
      10,
    )
    .option(
      '--signal-tail <share>',
      'the share of top signals that brings epsilon of the revenue (default: half of epsilon)',
      share,
    );
  withJsonOption(sampleSize).action(async (flags) =>
    (await import('./actions/learning.js')).showSampleSizes(flags),
  );
}

export function addVerify(program: Command): void {
  withJsonOption(withServerOptions(program.command('verify')))
    .description("check that an auction's winners are those that the committed seed draws from its lottery")
    .argument('<auction>', "its id with --market, or else a JSON file that holds the auction's answer")
    .option('-m, --market <name>', 'fetch the auction and the seed from this market')
    .option(
      '--commitment <hash>',
      'the hash published before the period (default: the one that the answer names)',
    )
    .option('--seed <hex>', 'the seed published after the period')
    .action(async (auction, flags) => (await import('./actions/verify.js')).verifyAuction(auction, flags));
}

export function addAward(program: Command): void {
  const award = program
    .command('award')
    .description("award a tender from a spreadsheet of suppliers' bids, with no server")
    .argument(
      '<file>',
      'a row for each quote: supplier, price, and optionally lot, quantity, terms and attributes',
    )
    .option(
      '-q, --quantity <[lot=]count>',
      'units to buy where the file does not say; LOT=COUNT overrides the file (repeatable)',
      collect,
    )
    .addOption(
      new Option('--pricing <rule>', 'what suppliers were promised: their own price, or a threshold')
        .choices(['quoted', 'threshold'])
        .conflicts('mechanism'),
    )
    .option('--max-unit-price <[lot=]price>', 'the cap, above which a quote loses (repeatable)', collect)
    .option('--max-suppliers <count>', 'how many may win in all', wholeBetween(1, LIMITS.bidsPerAuctionMax))
    .option('--max-share <share>', 'the most of all units for one supplier, as in 60%')
    .option('--max-lot-suppliers <[lot=]count>', 'how many may share a lot (repeatable)', collect)
    .option('--max-lot-share <[lot=]share>', 'the most of a lot for one supplier (repeatable)', collect)
    .option(
      '-a, --attribute <name:rules>',
      'weigh or limit a column, as in days:target=5,weight=0.2,max=7 or quality:weight=30%,better=more (repeatable)',
      collect,
    )
    .addOption(
      new Option('--price-score <rule>', 'how a price earns points, where weights are percentages').choices([
        'ratio',
        'linear',
      ]),
    )
    .addOption(
      new Option('--tiers <kind>', "what one supplier's several rows for a lot are").choices([
        'discounts',
        'separate',
      ]),
    )
    .option('--exclude <supplier>', 'leave its rows out, with a note (repeatable)', collect)
    .option(
      '--include <supplier>',
      'keep one that quotes 0, or whose name reads like an estimate (repeatable)',
      collect,
    )
    .option('--mechanism <name>', 'in place of --pricing: scoring-vcg, price-vcg or myerson')
    .option(
      '--time-limit <seconds>',
      `for the solver (default: ${LIMITS.tenderSecondsMax})`,
      wholeBetween(1, LIMITS.periodSecondsMax),
    )
    .option('--settings <file>', "a procurement market's settings as JSON, which flags override")
    .option('--id <id>', "the tender's id, which settles exact ties", 'tender')
    .option('-o, --out <file>', 'write the award as CSV')
    .option('--html <file>', 'write the award as a page to print');
  withJsonOption(withReadOptions(award)).action(async (file, flags) =>
    (await import('./actions/award.js')).award(file, flags),
  );
}

export function addArchiveCommands(program: Command): void {
  withJsonOption(program.command('export <file>'))
    .description('write everything in the database (DATABASE_URL, or else DATA_DIR) to one file')
    .action(async (file, flags) => (await import('./actions/archive.js')).exportTo(file, flags));
  withJsonOption(program.command('restore <file>'))
    .description('load an exported file into a new database (DATABASE_URL, or else DATA_DIR)')
    .action(async (file, flags) => (await import('./actions/archive.js')).restoreFrom(file, flags));
}
