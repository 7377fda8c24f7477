import { invalid } from '../../../core/base/problem.js';
import { Z_95 } from '../../../core/base/statistics.js';
import {
  type SampleSizeQuestion,
  sampleSizes,
} from '../../../core/formats/single-price/paper/sample-sizes.js';
import { learningCurve, type LearningCurve } from '../../../core/learning/learning-curve.js';
import type { ReadOptions } from '../../../files/logs/options.js';
import type { Block } from '../../../files/output/page.js';
import { formatCell, formatShare } from '../../../files/output/table.js';
import { writePageFile } from '../shared/files.js';
import type { LearnerFlags } from '../shared/flags.js';
import { offlineMarket, readSamples } from '../shared/offline.js';
import { describeReading, printResult } from '../shared/output.js';

interface CurveFlags extends LearnerFlags, ReadOptions {
  pricing: string;
  floor: number;
  report?: string;
  json?: boolean;
}

export async function showLearningCurve(file: string, flags: CurveFlags): Promise<void> {
  if (flags.pricing === 'first-price')
    throw invalid('first-price bids are not values, so they cannot show what a reserve would earn');
  const market = offlineMarket({ format: 'myerson', floor: flags.floor }, flags);
  const { samples, reading } = await readSamples(file, market.format.logLayout(market.settings), flags);
  const curve = await learningCurve(market.format, market.learner, samples, market.fitContext());
  const blocks = describeCurve(curve);
  if (flags.report) await writePageFile(flags.report, 'A learning curve', blocks);
  printResult(flags, curve, [...describeReading(reading), ...blocks]);
}

function describeCurve({ heldOutAuctions, gainWithoutModel, points, projections }: LearningCurve): Block[] {
  const { gain: latest } = points[points.length - 1];
  const margins = points.map(({ standardError }) => Z_95 * standardError);
  return [
    `Gain per auction on the latest ${formatCell(heldOutAuctions)} auctions, at unchanged bids. Second price gains ${formatCell(gainWithoutModel)}.`,
    {
      columns: ['Bids learned from', 'Gain', 'Over second price', '95% margin'],
      rows: points.map(({ samples, gain }, at) => [samples, gain, gain - gainWithoutModel, margins[at]]),
    },
    {
      title: 'Gain per auction',
      xLabel: 'Bids learned from',
      yLabel: 'Gain',
      series: [
        {
          name: 'Learned',
          points: points.map(({ samples, gain }, at) => ({
            x: samples,
            y: gain,
            low: gain - margins[at],
            high: gain + margins[at],
          })),
        },
        {
          name: 'Second price',
          style: 'dashed',
          points: points.map(({ samples }) => ({ x: samples, y: gainWithoutModel })),
        },
      ],
    },
    ...projections.map(
      ({ samples, extraGain }) =>
        `If the curve goes on as it has, ${formatCell(samples)} bids would add about ${latest > 0 ? formatShare(extraGain / latest) : formatCell(extraGain)} to what this log can teach.`,
    ),
  ];
}

export function showSampleSizes(
  flags: Omit<SampleSizeQuestion, 'signalTail'> & { signalTail?: number; json?: boolean },
): void {
  const sizes = sampleSizes({ ...flags, signalTail: flags.signalTail ?? flags.epsilon / 2 });
  printResult(flags, { sizes }, [
    {
      columns: ['Values', 'Learner', 'Necessary', 'Sufficient', 'Counted in'],
      rows: sizes.map(({ setting, learner, necessary, sufficient, unit }) => [
        setting,
        learner,
        necessary,
        sufficient,
        unit,
      ]),
    },
    'These are orders of magnitude for the worst distribution. "outcry curve" measures what your own bids need.',
  ]);
}
