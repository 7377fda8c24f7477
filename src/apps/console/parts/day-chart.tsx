import * as Plot from '@observablehq/plot';
import type { ReactNode } from 'react';
import { formatDate } from '../shared/text.js';
import { Chart, COLOUR } from './chart.js';
import type { Days } from './recent-days.js';

interface DayChartProps {
  label: string;
  days: Days;
  points: { day: string; value: number }[];
  text: (value: number) => string;
  tick: (value: number) => string;
}

/** A bar for each day. The dates are the market's, so they are drawn in UTC, which never moves them. */
export function DayChart({ label, days, points, text, tick }: DayChartProps): ReactNode {
  const bars = Plot.rectY(points, {
    x: ({ day }) => new Date(day),
    interval: 'day',
    y: 'value',
    fill: COLOUR.main,
    title: ({ day, value }) => `${formatDate(day)}\n${text(value)}`,
    tip: 'x',
  });
  const x = { type: 'utc' as const, domain: [new Date(days.from), new Date(days.to)] };
  return <Chart label={label} options={{ x, y: { zero: true, tickFormat: tick }, marks: [bars] }} />;
}
