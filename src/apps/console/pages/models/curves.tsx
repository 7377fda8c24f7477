import * as Plot from '@observablehq/plot';
import type { ReactNode } from 'react';
import type { Answer } from '../../shared/api.js';
import { useMarket } from '../../shared/context.js';
import { Chart, COLOUR } from '../../parts/chart.js';
import { DataTable } from '../../parts/data-table.js';
import { Section } from '../../parts/layout.js';
import { Empty } from '../../parts/states.js';
import { formatNumber, modelName } from '../../shared/text.js';

export type Names = Record<'model' | 'against', string>;

interface CurveProps {
  curves: NonNullable<Answer<'/v1/markets/{market}/preview'>['curves']>;
  names: Names;
}

interface Point {
  x: number;
  heading: string;
  model: number;
  against?: number;
}

const HEIGHT = 300;

function lines(points: Point[], names: Names, money: (amount: number) => string): Plot.Markish[] {
  const title = ({ heading, model, against }: Point): string =>
    `${heading}\n${names.model}: ${money(model)}${against === undefined ? '' : `\n${names.against}: ${money(against)}`}`;
  return [
    Plot.lineY(points, {
      x: 'x',
      y: 'against',
      stroke: COLOUR.other,
      strokeWidth: 2,
      strokeDasharray: '5 5',
    }),
    Plot.lineY(points, { x: 'x', y: 'model', stroke: COLOUR.main, strokeWidth: 2.5 }),
    Plot.tip(points, Plot.pointerX({ x: 'x', y: 'model', title })),
  ];
}

function legendOf(points: Point[], names: Names): [string, string][] {
  const both: [string, string][] = [
    [names.model, COLOUR.main],
    [names.against, COLOUR.other],
  ];
  return points[0]?.against === undefined ? both.slice(0, 1) : both;
}

function ReservesByBidder({ curves: { bidders }, names }: CurveProps): ReactNode {
  const { price } = useMarket();
  const title = 'Reserve for each bidder';
  return (
    <Section
      title={title}
      about={`${names.model} gives each bidder that it knows a reserve of its own. The most frequent come first.`}
    >
      <DataTable
        label={title}
        pageSize={6}
        rows={bidders}
        columns={[
          { title: 'Bidder', cell: ({ bidder }) => bidder },
          { title: 'Reserve', kind: 'figure', cell: ({ model }) => price(model) },
        ]}
      />
    </Section>
  );
}

function meaningOfLine({ dependsOnBidder }: CurveProps['curves'], name: string): string {
  if (dependsOnBidder)
    return `The line of ${name} is for a newcomer. Bidders that it knows have reserves of their own, and may win below it.`;
  return name === modelName(null)
    ? 'Without a model, a bid below the floor cannot win.'
    : `Where ${name} is applied in full, a bid below its line cannot win.`;
}

export function Reserves({ curves, names }: CurveProps): ReactNode {
  const { money, axisMoney } = useMarket();
  const { bids, reserves, revenue, signalIsLearned } = curves;
  if (curves.bidders.length > 0) return <ReservesByBidder curves={curves} names={names} />;
  const title = 'Reserve against the signal';
  if (reserves.length < 2) {
    return (
      <Section title={title}>
        <Empty title="The signal does not vary">
          These bids came with no signal, or all with the same. A signal, such as a predicted value, lets each
          auction have its own reserve.
        </Empty>
      </Section>
    );
  }
  const points = reserves.map(({ signal, ...sides }): Point => ({
    x: signal,
    heading: `Signal ${formatNumber(signal)}`,
    ...sides,
  }));
  const top = Math.max(...revenue.map(({ floor }) => floor), ...points.map(({ model }) => model));
  const inView = bids.filter(
    ({ signal, price }) => signal >= points[0].x && signal <= points[points.length - 1].x && price <= top,
  );
  const marks = [
    Plot.dot(inView, { x: 'signal', y: 'price', r: 1.8, fill: COLOUR.faint, fillOpacity: 0.55 }),
    lines(points, names, money),
  ];
  const x = {
    label: signalIsLearned
      ? `The signal that ${names.model.toLowerCase()} works out from features`
      : 'Signal',
  };
  return (
    <Section title={title} about={`${meaningOfLine(curves, names.model)} The dots are recent bids.`}>
      <Chart
        label={`${title}, over the bids`}
        legend={[...legendOf(points, names), ['Bids', COLOUR.faint]]}
        options={{ height: HEIGHT, x, y: { tickFormat: axisMoney }, marks }}
      />
    </Section>
  );
}

export function RevenueCurve({ curves: { revenue }, names }: CurveProps): ReactNode {
  const { money, axisMoney } = useMarket();
  const points = revenue.map(({ floor, ...sides }): Point => ({
    x: floor,
    heading: `Floor ${money(floor)}`,
    ...sides,
  }));
  const axes = {
    x: { label: 'Your floor', tickFormat: axisMoney },
    y: { zero: true, tickFormat: axisMoney },
  };
  return (
    <Section title="Revenue curve" about="What the same bids would earn at each floor that you could set.">
      <Chart
        label="Revenue against the floor"
        legend={legendOf(points, names)}
        options={{ height: HEIGHT, ...axes, marks: lines(points, names, money) }}
      />
    </Section>
  );
}
