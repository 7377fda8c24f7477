import { type CrowdName, CROWDS } from '../../../core/analysis/simulation/crowds.js';
import { runBesideTwin, type TwinDay, type TwinRun } from '../../../core/analysis/simulation/twin-run.js';
import { runningTotals, sum } from '../../../core/base/statistics.js';
import type { LineChart, Point } from '../../../files/output/charts.js';
import type { Block } from '../../../files/output/page.js';
import { formatCell, formatShare, type Table } from '../../../files/output/table.js';
import { OfflineMarket } from '../../library/offline-market.js';
import { writePageFile } from '../shared/files.js';
import { printResult, showProgress } from '../shared/output.js';

interface BuyersFlags {
  days: number;
  auctions: number;
  reactionDays?: number;
  format: string;
  seed: number;
  report?: string;
  json?: boolean;
}

export async function simulateBuyers(kind: CrowdName, flags: BuyersFlags): Promise<void> {
  const { days, auctions, reactionDays, format, seed } = flags;
  const world = { ...CROWDS[kind].world, auctionsPerDay: auctions, ...(reactionDays && { reactionDays }) };
  const run = await runBesideTwin(new OfflineMarket({ format }), { world, seed, dayCount: days }, (day) =>
    showProgress(day / days, `day ${day} of ${days}`),
  );
  const blocks = [
    `Simulated bids: ${formatCell(days)} days of about ${formatCell(auctions)} auctions, among buyers who ${CROWDS[kind].habit}.`,
    ...describe(run),
  ];
  if (flags.report) await writePageFile(flags.report, 'Buyers who react', blocks);
  printResult(flags, { kind, auctions, format, seed, ...run }, blocks);
}

const signedShare = (amount: number, base: number): string | null =>
  base > 0 ? formatShare(amount / base, { signed: true }) : null;

function describe({ revenueWithoutReserve, gainAtUnchangedBids, added, trulyAdded, days }: TwinRun): Block[] {
  const share = (amount: number): string | null => signedShare(amount, revenueWithoutReserve);
  const row = (name: string, amount: number, interval: string | null = null): Table['rows'][number] => [
    name,
    Math.round(amount) || 0,
    share(amount),
    interval,
  ];
  return [
    {
      columns: ['', 'Money', 'Share', '95% interval'],
      rows: [
        row('Gain at unchanged bids', gainAtUnchangedBids),
        ...(added
          ? [row('Outcry said it added', added.estimate, `${share(added.low)} to ${share(added.high)}`)]
          : []),
        row('It truly added', trulyAdded),
      ],
    },
    `The truth comes from the same world run again with no reserve, which earned ${formatCell(Math.round(revenueWithoutReserve))}. Shares are of that. ${findingOn(added, trulyAdded)}`,
    { heading: 'What the experiment did' },
    stretchTable(days),
    plotTotals(days),
  ];
}

function findingOn(added: TwinRun['added'], truth: number): string {
  if (!added)
    return 'Outcry cannot yet say what it added, since that takes three whole days with a model and three without.';
  return `Outcry's interval ${added.low <= truth && truth <= added.high ? 'holds' : 'misses'} the truth.`;
}

/** One row for each run of days in one phase and at one strength. */
function stretchTable(days: TwinDay[]): Table {
  const stretches: TwinDay[][] = [];
  days.forEach((day, at) => {
    if (day.strength === days[at - 1]?.strength && day.phase === days[at - 1].phase)
      stretches.at(-1)!.push(day);
    else stretches.push([day]);
  });
  return {
    columns: ['Days', 'Phase', 'Strength', 'Gain at unchanged bids', 'Truly added'],
    rows: stretches.map((stretch) => {
      const [{ day, phase, strength }] = stretch;
      const total = (amountOf: (day: TwinDay) => number): number => sum(stretch.map(amountOf));
      const base = total(({ revenueWithoutReserve }) => revenueWithoutReserve);
      return [
        stretch.length > 1 ? `${day} to ${day + stretch.length - 1}` : day,
        phase,
        `${100 * strength}%`,
        signedShare(total(gainOf), base),
        signedShare(total(truthOf), base),
      ];
    }),
  };
}

const gainOf = (day: TwinDay): number => day.revenue - day.revenueAtUnchangedBids;
const truthOf = (day: TwinDay): number => day.revenue - day.revenueWithoutReserve;

function plotTotals(days: TwinDay[]): LineChart {
  const pointsOf = (amountOf: (day: TwinDay) => number): Point[] =>
    Array.from(runningTotals(days.map(amountOf)), (y, x) => ({ x, y }));
  return {
    title: 'Running totals',
    xLabel: 'Day',
    yLabel: 'Money',
    series: [
      { name: 'Truly added', points: pointsOf(truthOf) },
      { name: 'Gain at unchanged bids', style: 'dashed', points: pointsOf(gainOf) },
    ],
  };
}
