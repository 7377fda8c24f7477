import * as Plot from '@observablehq/plot';
import { DateTime } from 'luxon';
import type { ReactNode } from 'react';
import type { Answer } from '../../shared/api.js';
import { useMarket } from '../../shared/context.js';
import { Chart, COLOUR } from '../../parts/chart.js';
import { Empty } from '../../parts/states.js';
import { formatChange, formatShare, formatTime, sentence } from '../../shared/text.js';

export type Report = Answer<'/v1/markets/{market}/report'>;
export type Figures = Report['total'];
type Span = { start: Date; end: Date; name: string };
type Period = Figures & Span;

/** So that the first minute of a market is not one bar across the page. */
const PERIODS_SHOWN_MIN = 10;

function clockTick(time: Date): string {
  const isMidnight = time.getHours() === 0 && time.getMinutes() === 0;
  return time.toLocaleString(
    'en-GB',
    isMidnight ? { day: 'numeric', month: 'short' } : { timeStyle: 'short' },
  );
}

function useTimeAxis({ interval, byTime }: Report): { periods: Period[]; x: Plot.ScaleOptions } {
  const { timeZone = 'UTC' } = useMarket().market;
  const step = Plot.utcInterval(interval);
  // Days and months are the market's, and times of day are the reader's. Plot knows no other zone than
  // the reader's and UTC, so a day is drawn at the same date in UTC.
  const isDated = interval === 'day' || interval === 'month';
  const periods = byTime.map(({ from, ...figures }) => {
    const time = DateTime.fromISO(from, { zone: timeZone });
    const start = time.setZone('utc', { keepLocalTime: isDated }).toJSDate();
    const name = isDated ? time.toFormat(interval === 'day' ? 'yyyy-MM-dd' : 'yyyy-MM') : formatTime(start);
    return { ...figures, start, end: step.offset(start), name };
  });
  const end = Math.max(+periods[periods.length - 1].end, +step.offset(periods[0].start, PERIODS_SHOWN_MIN));
  const tickFormat = isDated ? undefined : clockTick;
  return {
    periods,
    x: { type: isDated ? 'utc' : 'time', domain: [periods[0].start, new Date(end)], tickFormat },
  };
}

const middle = ({ start, end }: Span): Date => new Date((+start + +end) / 2);
const percent = (share: number): string => `${Number((share * 100).toPrecision(4))}%`;

export function lineOf<Row extends Span>(
  periods: Row[],
  y: (period: Row) => number | null | undefined,
  colour: string,
  title: (period: Row) => string,
  dotRadius = periods.length > 60 ? 1.5 : 3.5,
): Plot.Markish[] {
  return [
    Plot.lineY(periods, { x: middle, y, stroke: colour, strokeWidth: 2 }),
    Plot.dot(periods, { x: middle, y, fill: colour, r: dotRadius }),
    Plot.tip(periods, Plot.pointerX({ x: middle, y, title: (period) => `${period.name}\n${title(period)}` })),
  ];
}

export function RevenueChart({ report }: { report: Report }): ReactNode {
  const { format, money, axisMoney } = useMarket();
  const { periods, x } = useTimeAxis(report);
  const inset = periods.length > 60 ? 0 : 2;
  const bars = Plot.rectY(periods, {
    x1: 'start',
    x2: 'end',
    y: (period) => Number(period.billedRevenue),
    fill: COLOUR.main,
    insetLeft: inset,
    insetRight: inset,
    ry2: inset * 2,
    title: (period) => `${period.name}\n${money(period.billedRevenue)}`,
    tip: 'x',
  });
  return (
    <Chart
      label={`${format.words.total} over time`}
      options={{ x, y: { tickFormat: axisMoney }, marks: [bars] }}
    />
  );
}

export function SellThroughChart({ report }: { report: Report }): ReactNode {
  const { periods, x } = useTimeAxis(report);
  const marks = lineOf(
    periods,
    (period) => period.sellThrough,
    COLOUR.main,
    (period) => formatShare(period.sellThrough),
  );
  return (
    <Chart
      label="The share of auctions with a winner, over time"
      options={{ x, y: { domain: [0, 1], tickFormat: percent }, marks }}
    />
  );
}

export function GainChart({ report }: { report: Report }): ReactNode {
  const { format } = useMarket();
  const { periods, x } = useTimeAxis(report);
  const measured = periods.filter(
    ({ gainAtUnchangedBids: gain }) => gain && Object.values(gain.share).every((share) => share !== null),
  );
  if (measured.length === 0) {
    return (
      <Empty title="Not measured yet">
        {sentence(report.total.gainNote ?? `no single ${report.interval} has enough auctions to measure it`)}
      </Empty>
    );
  }
  const share = ({
    gainAtUnchangedBids: gain,
  }: Period): NonNullable<Figures['gainAtUnchangedBids']>['share'] => gain!.share;
  const marks = [
    Plot.rect(measured, {
      x1: 'start',
      x2: 'end',
      y1: (period) => share(period).low,
      y2: (period) => share(period).high,
      fill: COLOUR.main,
      fillOpacity: 0.15,
    }),
    Plot.ruleY([0], { strokeOpacity: 0.5 }),
    lineOf(
      periods,
      // Days without the model leave a gap.
      (period) => (measured.includes(period) ? share(period).estimate : null),
      COLOUR.main,
      (period) => {
        if (!measured.includes(period)) return '';
        const { estimate, low, high } = share(period);
        return `${formatChange(estimate)} (${formatChange(low)} to ${formatChange(high)})`;
      },
    ),
  ];
  return (
    <Chart
      label={`${format.words.gain} over time, with its interval`}
      options={{ x, y: { tickFormat: percent }, marks }}
    />
  );
}
