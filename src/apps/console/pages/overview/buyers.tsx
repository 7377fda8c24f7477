import { Box, SimpleGrid, Text } from '@mantine/core';
import * as Plot from '@observablehq/plot';
import type { ReactNode } from 'react';
import { useMarket } from '../../shared/context.js';
import { Chart, COLOUR, Legend } from '../../parts/chart.js';
import { Section } from '../../parts/layout.js';
import { formatDate, formatNumber } from '../../shared/text.js';
import type { Experiment } from './experiment.js';
import { timeIn } from '../../shared/market-time.js';
import { lineOf } from './time-charts.js';

type Day = Experiment['days'][number] & { start: Date; end: Date; name: string };

interface Series {
  title: string;
  field: 'pricePaid' | 'bidLevel' | 'bidsPerAuction' | 'atCeiling' | 'left';
  shown: (value: number) => string;
  tick: (value: number) => string;
}

const countTick = (count: number): string => (Number.isInteger(count) ? formatNumber(count) : '');

export function Buyers({ experiment: { buyers, days } }: { experiment: Experiment }): ReactNode {
  const { market, format, money, axisMoney, perUnit } = useMarket();
  if (days.length === 0) return null;
  // Part of a day cannot be compared with whole ones, since prices have a daily shape.
  const today = timeIn(market).toISODate()!;
  const wholeDays = days
    .filter(({ date }) => date < today)
    .map((day): Day => {
      const start = new Date(day.date);
      return { ...day, start, end: Plot.utcInterval('day').offset(start), name: formatDate(day.date) };
    });
  const series: Series[] = [
    {
      title: (market.priceUnit ?? 'sale') === 'sale' ? 'Price paid' : 'Expected charge for each ad shown',
      field: 'pricePaid',
      shown: money,
      tick: axisMoney,
    },
    { title: perUnit('Level of bids'), field: 'bidLevel', shown: money, tick: axisMoney },
    { title: 'Bids per auction', field: 'bidsPerAuction', shown: formatNumber, tick: formatNumber },
    { title: format.words.atCeiling, field: 'atCeiling', shown: formatNumber, tick: countTick },
    { title: 'Stopped bidding', field: 'left', shown: formatNumber, tick: countTick },
  ];
  const drawn = series.filter(({ field }) => wholeDays.filter((day) => day[field] !== null).length > 1);

  return (
    <Section title={`What ${format.words.bidders} did`}>
      <Text size="sm" mt={-8}>
        {buyers?.summary ?? 'It is too early to say. That takes days with the model and days without it.'}
        {buyers && ' This draws on days outside the period too.'}
        {drawn.length === 0 && ' The charts need a period with two whole days.'}
      </Text>
      <SimpleGrid cols={{ base: 1, xs: 2, lg: 3 }} spacing="lg">
        {drawn.map((each) => (
          <DailyChart key={each.field} series={each} days={wholeDays} />
        ))}
      </SimpleGrid>
      {drawn.length > 0 && (
        <Box mt={-24}>
          <Legend entries={[['Days without the model', COLOUR.shade]]} />
        </Box>
      )}
    </Section>
  );
}

function DailyChart({ series, days }: { series: Series; days: Day[] }): ReactNode {
  const { title, field, shown, tick } = series;
  const marks = [
    Plot.rect(
      days.filter(({ strength }) => strength === 0),
      {
        x1: 'start',
        x2: 'end',
        fill: COLOUR.shade,
        shapeRendering: 'crispEdges',
        ariaLabel: ({ name }: Day) => `No model on ${name}`,
      },
    ),
    lineOf(
      days,
      (day) => day[field],
      COLOUR.main,
      (day) =>
        `${shown(day[field] ?? 0)}\n${day.strength === 0 ? 'No model' : `Model at ${Math.round(100 * day.strength)}% strength`}`,
      1.5,
    ),
  ];
  const x: Plot.ScaleOptions = {
    type: 'utc',
    domain: [days[0].start, days[days.length - 1].end],
    ticks: [days[0].start, days[days.length - 1].start],
    tickFormat: '%-d %b',
  };
  // Without a margin, a change of a thousandth would fill the chart.
  const values = days.flatMap((day) => day[field] ?? []);
  const domain = [0.95 * Math.min(...values), 1.05 * Math.max(...values) || 1];
  return (
    <div>
      <Text size="sm" fw={500}>
        {title}
      </Text>
      <Chart label={`${title} by day`} options={{ height: 160, x, y: { domain, tickFormat: tick }, marks }} />
    </div>
  );
}
