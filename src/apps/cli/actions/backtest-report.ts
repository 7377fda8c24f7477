import type { Backtest, RuleName } from '../../../core/analysis/backtest/backtest.js';
import type { Obstacle } from '../../../core/analysis/backtest/evidence.js';
import type { Interval } from '../../../core/analysis/backtest/intervals.js';
import { fromMicros } from '../../../core/base/money.js';
import { BID_COLUMN } from '../../../core/formats/single-price/terms/columns.js';
import type { SampleRows } from '../../../core/samples/table.js';
import type { BarChart, LineChart, Point, Series } from '../../../files/output/charts.js';
import type { Block } from '../../../files/output/page.js';
import { formatCell, formatShare, present } from '../../../files/output/table.js';

const NAMES: Record<RuleName, string> = {
  actual: 'Actual receipts',
  'no-floor': 'No floor',
  'one-floor': 'One floor',
  'scaled-floor': 'A multiple of the signal',
  'bucket-floors': 'Floors by signal bucket',
  outcry: 'Outcry',
};

const OBSTACLES: Record<Obstacle, string> = {
  'shaded-bids':
    'No gain is claimed. First-price bidders bid less than their values, by an amount that depends on the floor, so replaying their bids says nothing of another rule. A first-price market measures its floors by experiment.',
  'prices-paid':
    'No gain is claimed. The log has the prices paid, and not how high the winners would have gone, so no other rule can be replayed. outcry reserves --log estimates reserves from it.',
  'winners-only':
    'No gain is claimed. bid_count shows that the log lacks the losing bids, which set the price under any other rule. Log at least the best losing bid, or run Outcry with its holdout.',
  'one-row-an-auction':
    'No gain is claimed. The log shows no losing bids, so it may hold winners only, and the rules below are replayed as if nobody else had bid. If that is so, give --sole-bidders. If rows belong together, name their id with --column auction_id=HEADER.',
};

const RECEIPTS = {
  payments: "Actual receipts are the log's payment column.",
  'second-price':
    'Actual receipts are worked out from the bids, as second price above any floor_in_force. If the log holds what was paid, name it with --column payment=HEADER.',
  'winning-prices':
    "Actual receipts take each winner's price as what it paid. If another column holds that, name it with --column payment=HEADER.",
  unknown:
    'Actual receipts under a learned ranking cannot be worked out from bids. Name what was paid with --column payment=HEADER.',
};

const signedShare = (share: number): string => formatShare(share, { signed: true });
const range = ({ low, high }: Interval, format: (value: number) => string): string =>
  `${format(low)} to ${format(high)}`;

export function describeBacktest(result: Backtest): Block[] {
  const { bids, trainingAuctions, testAuctions, obstacle, censored, receipts, gainOver, verdict, rules } =
    result;
  const size = `The log has ${formatCell(bids)} bids in ${formatCell(trainingAuctions + testAuctions)} auctions.`;
  const split = ` Every rule learned from the first ${formatCell(trainingAuctions)}, and is judged on the other ${formatCell(testAuctions)}.`;
  const table = {
    columns: [
      'Rule',
      'Total',
      'Per auction',
      '95% interval',
      'Auctions that paid',
      ...(gainOver ? ['Gain at unchanged bids', '95% interval'] : []),
    ],
    rows: rules.map(({ rule, total, perAuction, earning, gainAtUnchangedBids: gain }) => [
      NAMES[rule],
      total,
      perAuction.value,
      range(perAuction, formatCell),
      formatShare(earning),
      ...(gainOver ? [gain && signedShare(gain.value), gain && range(gain, signedShare)] : []),
    ]),
  };
  return present<Block>([
    obstacle ? { warning: OBSTACLES[obstacle] } : headline(result),
    size + (verdict ? split : ''),
    table,
    RECEIPTS[receipts ?? 'unknown'],
    verdict?.passed === false &&
      `Outcry stayed at second price, since no model passed its gate: ${verdict.reason}.`,
    verdict &&
      censored && {
        warning:
          'Bids below floor_in_force may be missing from the log, so a rule with lower floors may earn more than is shown.',
      },
  ]);
}

function headline({ rules, gainOver }: Backtest): string {
  const { gainAtUnchangedBids: gain, perAuction } = rules.find(({ rule }) => rule === 'outcry')!;
  const base = gainOver === 'actual' ? 'the actual receipts' : 'second price with no floor';
  if (!gain)
    return `At unchanged bids, Outcry would have earned ${formatCell(perAuction.value)} an auction, against nothing for ${base}.`;
  const interval = `(95% interval ${range(gain, signedShare)})`;
  if (gain.low <= 0 && gain.high >= 0)
    return `At unchanged bids, this log shows no clear difference between Outcry and ${base}: ${signedShare(gain.value)} ${interval}.`;
  return `At unchanged bids, Outcry would have earned ${formatShare(Math.abs(gain.value))} ${gain.value > 0 ? 'more' : 'less'} than ${base} ${interval}.`;
}

export function plotBacktest({ rules, gainOver }: Backtest, gains: Map<RuleName, Float64Array>): Block[] {
  const bars = (
    intervalOf: (result: Backtest['rules'][number]) => Interval | null,
    scale: number,
  ): BarChart['bars'] =>
    rules.flatMap((result) => {
      const interval = intervalOf(result);
      if (!interval) return [];
      const [value, low, high] = [interval.value, interval.low, interval.high].map(
        (figure) => figure * scale,
      );
      return [{ name: NAMES[result.rule], value, low, high, highlighted: result.rule === 'outcry' }];
    });
  const shares = bars(({ gainAtUnchangedBids }) => gainAtUnchangedBids, 100);
  const base = gainOver ? gains.get(gainOver) : undefined;
  const over = gainOver ? ` over ${NAMES[gainOver].toLowerCase()}` : '';
  const running: LineChart = {
    title: `Running total of revenue${over}${gainOver ? ', at unchanged bids' : ''}`,
    xLabel: 'Auctions, oldest first',
    yLabel: `Revenue${over}`,
    series: [...gains]
      .reverse()
      .flatMap(([rule, own]) =>
        rule === gainOver ? [] : [{ name: NAMES[rule], points: runningTotal(own, base) }],
      ),
  };
  return [
    shares.length > 0
      ? { title: `Gain${over} at unchanged bids, with 95% intervals`, valueLabel: 'Per cent', bars: shares }
      : {
          title: 'Revenue per auction, with 95% intervals',
          valueLabel: 'Revenue',
          bars: bars(({ perAuction }) => perAuction, 1),
        },
    running,
  ];
}

function runningTotal(gains: Float64Array, base: Float64Array | undefined): Point[] {
  const stride = Math.ceil(gains.length / 400);
  const points = [{ x: 0, y: 0 }];
  let totalMicros = 0;
  for (let count = 1; count <= gains.length; count++) {
    totalMicros += gains[count - 1] - (base?.[count - 1] ?? 0);
    if (count % stride === 0 || count === gains.length) points.push({ x: count, y: fromMicros(totalMicros) });
  }
  return points;
}

/** Against the signal where there is one, and otherwise in order of time. */
export function plotReserves({ numbers }: SampleRows, reserves: Float64Array | undefined): LineChart {
  const signals = numbers.get(BID_COLUMN.signal);
  const pointsOf = (amounts: Float64Array): Point[] =>
    Array.from(amounts, (micros, row) => ({ x: signals?.[row] ?? row + 1, y: fromMicros(micros) }));
  const series: Series[] = [
    {
      name: 'Bids',
      style: 'dots',
      points: pointsOf(numbers.get(BID_COLUMN.price) ?? numbers.get(BID_COLUMN.payment)!),
    },
  ];
  if (reserves?.some((reserve) => reserve > 0))
    series.push({ name: "Outcry's reserves", style: 'dots', points: pointsOf(reserves) });
  const isWide = (values: number[]): boolean =>
    Math.min(...values) > 0 && Math.max(...values) > 100 * Math.min(...values);
  const points = series.flatMap((one) => one.points).filter(({ x }) => !Number.isNaN(x));
  return {
    title: `A sample of the bids${series.length > 1 ? ', and the reserve that each would have met' : ''}`,
    xLabel: signals ? 'Signal' : 'Bids, oldest first',
    yLabel: 'Price',
    xLog: signals !== undefined && isWide(points.map(({ x }) => x)),
    yLog: isWide(points.map(({ y }) => y)),
    series,
  };
}
