import type { Command } from 'commander';
import { numberBetween, withJsonOption, withMarketOptions } from './shared/flags.js';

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
    .argument('<version>', 'from the list', numberBetween(1, 999_999_999, { whole: true }))
    .action(async (version, flags) => (await actions()).activateModel(version, flags));
  subcommand('rollback')
    .description('go back to the version that was in service before this one')
    .action(async (flags) => (await actions()).rollBack(flags));
  subcommand('deactivate')
    .description('clear auctions with no model')
    .action(async (flags) => (await actions()).activateModel(null, flags));
}
