import type { Command } from 'commander';
import { withJsonOption, withServerOptions } from './shared/flags.js';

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
