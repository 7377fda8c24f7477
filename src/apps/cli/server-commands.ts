// The commands that call a running server. Each loads its action only when it runs.
import { type Command, Option } from 'commander';
import { LIMITS } from '../../core/base/limits.js';
import { FILE_FORMATS } from '../../files/output/file-formats.js';
import {
  FILE_FORMATS_HELP,
  numberBetween,
  wholeBetween,
  withJsonOption,
  withLearnerOptions,
  withMarketOptions,
  withReadOptions,
} from './shared/flags.js';

export function addImport(program: Command): void {
  withJsonOption(withReadOptions(withMarketOptions(program.command('import'))))
    .description("add a bid log to a market's samples")
    .argument('<file>', FILE_FORMATS_HELP)
    .option('--pricing <rule>', "the rule that the bids were made under (default: the market's)")
    .option('--create', 'create the market, with default settings, if there is none')
    .option(
      '--currency <code>',
      "the file's currency, which a new market takes (default: the market's, or USD)",
      (code) => code.toUpperCase(),
    )
    .addOption(
      new Option('--dry-run', 'show how the file would be read, and store nothing').conflicts('create'),
    )
    .action(async (file, flags) => (await import('./actions/import.js')).importLog(file, flags));
}

export function addBids(program: Command): void {
  withMarketOptions(program.command('bids'))
    .description("export a market's bids as Parquet, CSV or JSON Lines, one row a bid")
    .option('--from <time>', "a time, or a date in the market's time zone")
    .option('--to <time>', 'up to, and not including')
    .option('--bidder <name>', "only this bidder's bids")
    .option('--publisher <name>', "only this publisher's auctions")
    .addOption(
      new Option('--format <name>', "(default: by the file's ending, or csv for standard output)").choices(
        FILE_FORMATS,
      ),
    )
    .option('--out <file>', 'write here, and not to standard output')
    .action(async (flags) => (await import('./actions/bids.js')).exportBids(flags));
}

export function addRefit(program: Command): void {
  withJsonOption(withLearnerOptions(withMarketOptions(program.command('refit'))))
    .description("learn a model from a market's samples, and wait for the gate's verdict")
    .action(async (flags) => (await import('./actions/refit.js')).refitMarket(flags));
}

const actions = (): Promise<typeof import('./actions/models.js')> => import('./actions/models.js');

export function addModels(program: Command): void {
  const models = program
    .command('models')
    .description("list a market's models, or choose the one in service");
  const subcommand = (name: string, isDefault = false): Command =>
    withJsonOption(withMarketOptions(models.command(name, { isDefault })));
  subcommand('list', true)
    .description('list the versions, newest first')
    .action(async (flags) => (await actions()).listModels(flags));
  subcommand('activate')
    .description('put a version in service')
    .argument('<version>', 'from the list', wholeBetween(1, 999_999_999))
    .action(async (version, flags) => (await actions()).activateModel(version, flags));
  subcommand('rollback')
    .description('go back to the version that was in service before this one')
    .action(async (flags) => (await actions()).rollBack(flags));
  subcommand('deactivate')
    .description('clear auctions with no model')
    .action(async (flags) => (await actions()).activateModel(null, flags));
}

export function addAudit(program: Command): void {
  const version = wholeBetween(1, 2 ** 31 - 1);
  withJsonOption(withMarketOptions(program.command('audit')))
    .description("search a market's recent bids for lies that pay, and print the audit sheet")
    .option('--model <version>', 'a version, or none (default: what is in service)', (text) =>
      text === 'none' ? text : version(text),
    )
    .option('--auctions <count>', 'how many of the newest to audit', wholeBetween(1, LIMITS.auditAuctionsMax))
    .option('--effort <factor>', "multiplies the oracles' budgets", numberBetween(0.1, LIMITS.auditEffortMax))
    .option(
      '--claim-weight <factor>',
      'in procurement, what a false claim earns; a penalty is negative',
      numberBetween(-LIMITS.claimWeightMax, LIMITS.claimWeightMax),
    )
    .option('--no-shifts', 'leave out shifted distributions')
    .option('--html <file>', 'also write the sheet as a page')
    .action(async (flags) => (await import('./actions/audit.js')).auditMarket(flags));
}
