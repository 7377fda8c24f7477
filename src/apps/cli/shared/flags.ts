import { type Command, InvalidArgumentError, Option } from 'commander';
import { LIMITS } from '../../../core/base/limits.js';

export interface ServerFlags {
  url: string;
  token?: string;
}

export interface MarketFlags extends ServerFlags {
  market: string;
  json?: boolean;
}

export interface LearnerFlags {
  learner?: string;
  option?: Record<string, unknown>;
}

/** Every command that prints a result has this. */
export function withJsonOption(command: Command): Command {
  return command.option('--json', 'print the result as JSON');
}

export function withServerOptions(command: Command): Command {
  const url = `http://127.0.0.1:${process.env.PORT || 3000}`;
  return command
    .addOption(new Option('--url <url>', "the server's address").env('OUTCRY_URL').default(url))
    .addOption(new Option('--token <token>', 'the admin token or an API key').env('OUTCRY_TOKEN'));
}

export function withMarketOptions(command: Command): Command {
  return withServerOptions(command.requiredOption('-m, --market <name>', "the market's name"));
}

export function withLearnerOptions(command: Command): Command {
  return command
    .option('--learner <name>', "a learner other than the format's default")
    .option('--option <name=value>', 'an option of that learner (repeatable)', collectOption);
}

function collectOption(pair: string, earlier: object = {}): object {
  const [, name, value] = /^([^=]+)=(.+)$/.exec(pair) ?? [];
  if (!name) throw new InvalidArgumentError('It must be NAME=VALUE.');
  return {
    ...earlier,
    [name]: /^(true|false)$/.test(value) ? value === 'true' : Number.isNaN(+value) ? value : +value,
  };
}

export function pricingOption(): Option {
  return new Option('--pricing <rule>', "the rule that the log's bids were made under").choices([
    'second-price',
    'first-price',
    'myerson',
  ]);
}

export function formatOption(description: string): Option {
  return new Option('--format <name>', description).choices(['myerson', 'second-price']).default('myerson');
}

export function floorOption(): Option {
  return new Option('--floor <amount>', "the seller's own minimum")
    .argParser(numberBetween(0, LIMITS.amountMax))
    .default(0);
}

export const FILE_FORMATS_HELP = 'CSV, a workbook, Parquet or JSON Lines, or - for standard input';

/** The flags that make up `ReadOptions`. */
export function withReadOptions(command: Command): Command {
  return command
    .option(
      '--column <name=header>',
      'read the column with this header or number under this name (repeatable)',
      collect,
    )
    .option('--ignore <header>', 'leave a column out (repeatable)', collect)
    .addOption(new Option('--decimal <mark>', 'what 1.234 and 1,234 mean').choices(['point', 'comma']))
    .addOption(new Option('--dates <order>', 'what 01/02/2024 means').choices(['dmy', 'mdy']))
    .option('--encoding <name>', 'for a file that is not UTF-8, UTF-16 or Windows-1252')
    .option('--sheet <name>', "a workbook's sheet, by name or number")
    .addOption(
      new Option('--auctions <rule>', 'what makes one auction').choices(['id', 'id-and-date', 'row']),
    )
    .addOption(new Option('--prices <kind>', 'bids, or what was paid for each lot').choices(['bids', 'paid']))
    .addOption(
      new Option('--case <rule>', 'whether Acme and ACME are two names or one').choices(['keep', 'ignore']),
    );
}

export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

/** A parser for a flag that takes a number. */
export function numberBetween(minimum: number, maximum: number, whole = false): (text: string) => number {
  return (text) => {
    const value = text.trim() === '' ? NaN : Number(text);
    if (value >= minimum && value <= maximum && (!whole || Number.isInteger(value))) return value;
    throw new InvalidArgumentError(
      `It must be a ${whole ? 'whole ' : ''}number from ${minimum} to ${maximum}.`,
    );
  };
}

export function wholeBetween(minimum: number, maximum: number): (text: string) => number {
  return numberBetween(minimum, maximum, true);
}
