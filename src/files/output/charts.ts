import * as Plot from '@observablehq/plot';
import { parseHTML } from 'linkedom';

/** `low` and `high` draw an interval around `y`. */
export interface Point {
  x: number;
  y: number;
  low?: number;
  high?: number;
}

export interface Series {
  name: string;
  points: Point[];
  /** A line unless given. */
  style?: 'dots' | 'dashed' | 'steps';
}

export interface LineChart {
  title: string;
  xLabel: string;
  yLabel: string;
  series: Series[];
  xLog?: boolean;
  yLog?: boolean;
}

export interface BarChart {
  title: string;
  valueLabel: string;
  /** The highlighted bar gets the first colour, and the others grey. */
  bars: { name: string; value: number; low?: number; high?: number; highlighted?: boolean }[];
}

/** Okabe and Ito's colours, which colour-blind readers can tell apart. */
const COLOURS = ['#0072b2', '#d55e00', '#009e73', '#cc79a7', '#e69f00', '#56b4e9', '#555555'];
const GREY = '#a9b1ba';
const POINTS_MAX = 1500;
const COMPACT = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 5 });
const tickFormat = (value: number): string => COMPACT.format(value || 0);

export function seriesColour(index: number): string {
  return COLOURS[index % COLOURS.length];
}

export function lineChartSvg({ title, xLabel, yLabel, series, xLog, yLog }: LineChart): string {
  const marks = series.flatMap(({ points, style }, index): Plot.Markish[] => {
    const stride = Math.ceil(points.length / POINTS_MAX);
    const drawn = points.filter(
      ({ x, y }, at) => (at % stride === 0 || at === points.length - 1) && Number.isFinite(x + y),
    );
    const colour = seriesColour(index);
    if (style === 'dots') return [Plot.dot(drawn, { x: 'x', y: 'y', r: 2, fill: colour, fillOpacity: 0.45 })];
    const bounded = drawn.filter(({ low }) => low !== undefined);
    return [
      Plot.areaY(bounded, { x: 'x', y1: 'low', y2: 'high', fill: colour, fillOpacity: 0.15 }),
      Plot.line(drawn, {
        x: 'x',
        y: 'y',
        stroke: colour,
        strokeWidth: 2,
        strokeDasharray: style === 'dashed' ? '5 4' : undefined,
        curve: style === 'steps' ? 'step-after' : 'linear',
      }),
    ];
  });
  return toSvg(title, {
    height: 340,
    marginLeft: 64,
    x: { label: xLabel, type: xLog ? 'log' : 'linear', ticks: 6, tickFormat },
    y: { label: yLabel, type: yLog ? 'log' : 'linear', grid: true, nice: !yLog, tickFormat },
    marks,
  });
}

export function barChartSvg({ title, valueLabel, bars }: BarChart): string {
  const bounded = bars.filter(({ low }) => low !== undefined);
  const longestName = Math.max(0, ...bars.map(({ name }) => name.length));
  return toSvg(title, {
    height: 70 + 32 * bars.length,
    marginLeft: Math.min(300, 24 + 7 * longestName),
    x: { label: valueLabel, grid: true, nice: true, ticks: 6, tickFormat },
    y: { label: null, domain: bars.map(({ name }) => name), padding: 0.3 },
    color: { type: 'identity' },
    marks: [
      Plot.barX(bars, {
        y: 'name',
        x: 'value',
        fill: ({ highlighted }) => (highlighted ? COLOURS[0] : GREY),
      }),
      Plot.ruleY(bounded, { y: 'name', x1: 'low', x2: 'high', strokeWidth: 1.5, marker: 'tick' }),
      Plot.ruleX([0]),
    ],
  });
}

function toSvg(title: string, options: Plot.PlotOptions): string {
  const { document } = parseHTML('<html></html>');
  const shared = {
    document,
    width: 800,
    marginBottom: 44,
    marginTop: 30,
    marginRight: 36,
  };
  return Plot.plot({ ...shared, ariaLabel: title, ...options }).outerHTML;
}
