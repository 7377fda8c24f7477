import type { Command } from 'commander';
import { LIMITS } from '../../core/base/limits.js';
import {
  floorOption,
  numberBetween,
  pricingOption,
  withJsonOption,
  withLearnerOptions,
  withReadOptions,
} from './shared/flags.js';

export function addLearning(program: Command): void {
  const curve = program
    .command('curve')
    .description('show what a learner earns from more and more of a bid log, and what more bids would bring')
    .argument('<file>', 'a bid log, as CSV')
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
    .option(
      '--bidders <count>',
      'bidders in an auction',
      numberBetween(1, LIMITS.bidsPerAuctionMax, { whole: true }),
      3,
    )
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
