import { Box, Group, Progress, SimpleGrid, Stack, Text } from '@mantine/core';
import * as Plot from '@observablehq/plot';
import type { ReactNode } from 'react';
import { useMarket } from '../../shared/context.js';
import { Chart, COLOUR, Legend } from '../../parts/chart.js';
import { Section } from '../../parts/layout.js';
import { formatDate, formatNumber } from '../../shared/text.js';
import type { Experiment } from './experiment.js';
import { timeIn } from './periods.js';
import { lineOf } from './time-charts.js';

type Day = Experiment['days'][number] & { start: Date; end: Date; name: string };

interface Series {
  title: string;
  field: 'pricePaid' | 'bidLevel' | 'bidsPerAuction';
  shown: (value: number) => string;
  tick: (value: number) => string;
}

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
      title: (market.priceUnit ?? 'sale') === 'sale' ? 'Price paid' : 'Price paid per slot',
      field: 'pricePaid',
      shown: money,
      tick: axisMoney,
    },
    { title: perUnit('Level of bids'), field: 'bidLevel', shown: money, tick: axisMoney },
    { title: 'Bids per auction', field: 'bidsPerAuction', shown: formatNumber, tick: formatNumber },
  ];
  const drawn = series.filter(({ field }) => wholeDays.filter((day) => day[field] !== null).length > 1);
  const hasCounts = buyers !== null && buyers.regular > 0;
  return (
    <Section title={`What ${format.words.bidders} did`}>
      <Text size="sm" mt={-8}>
        {buyers?.summary ?? 'It is too early to say. That takes days with the model and days without it.'}
        {drawn.length === 0 && ' The charts need a period with two whole days.'}
      </Text>
      <SimpleGrid cols={{ base: 1, xs: 2, lg: Math.max(2, drawn.length + Number(hasCounts)) }} spacing="lg">
        {drawn.map((each) => (
          <DailyChart key={each.field} series={each} days={wholeDays} />
        ))}
        {hasCounts && <Counts buyers={buyers} />}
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
  return (
    <div>
      <Text size="sm" fw={500}>
        {title}
      </Text>
      <Chart label={`${title} by day`} options={{ height: 160, x, y: { tickFormat: tick }, marks }} />
    </div>
  );
}

function Counts({ buyers }: { buyers: NonNullable<Experiment['buyers']> }): ReactNode {
  const { regular, atCeiling, left } = buyers;
  const { atCeiling: ceilingWords } = useMarket().format.words;
  const bar = (label: string, count: number): ReactNode => (
    <div role="group" aria-label={label}>
      <Group justify="space-between" gap="xs" mb={4}>
        <Text size="xs">{label}</Text>
        <Text size="xs" fw={600}>
          {formatNumber(count)} of {formatNumber(regular)}
        </Text>
      </Group>
      <Progress aria-hidden value={(100 * count) / regular} color="orange" size="lg" />
    </div>
  );
  return (
    <Stack gap="sm">
      <Text size="sm" fw={500}>
        Regular bidders
      </Text>
      {bar(ceilingWords, atCeiling)}
      {bar('Stopped bidding', left)}
      <Text size="xs" c="dimmed">
        In the four weeks before the strength was last chosen.
      </Text>
    </Stack>
  );
}
