import type { Command } from 'commander';
import { withJsonOption, withLearnerOptions, withMarketOptions } from './shared/flags.js';

export function addRefit(program: Command): void {
  withJsonOption(withLearnerOptions(withMarketOptions(program.command('refit'))))
    .description("learn a model from a market's samples, and wait for the gate's verdict")
    .action(async (flags) => (await import('./actions/refit.js')).refitMarket(flags));
}
