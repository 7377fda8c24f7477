import { Button, Text } from '@mantine/core';
import * as Plot from '@observablehq/plot';
import type { ReactNode } from 'react';
import { type Answer, api, client, following } from '../../shared/api.js';
import { useIsAdmin, useMarket } from '../../shared/context.js';
import { Chart, COLOUR } from '../../parts/chart.js';
import { isUnfinished, JobProgress, useJobStart } from '../../parts/job-progress.js';
import { Section } from '../../parts/layout.js';
import { Failure, Loaded } from '../../parts/states.js';
import { counted, formatChange, formatTime, sentence } from '../../shared/text.js';
import { perAuction } from './verdict.js';

type Measurement = Answer<'/v1/markets/{market}/learning-curves/{id}'>;
type Curve = NonNullable<Measurement['curve']>;

export function MoreData(): ReactNode {
  const { path } = useMarket();
  const query = api.useQuery(
    'get',
    '/v1/markets/{market}/learning-curves',
    { params: { path } },
    { refetchInterval: ({ state }) => following(isUnfinished(state.data?.learningCurves[0])) },
  );
  const latest = query.data?.learningCurves.at(0);
  const start = useJobStart('/v1/markets/{market}/learning-curves', () =>
    client.POST('/v1/markets/{market}/learning-curves', { params: { path }, body: {} }),
  );
  const button = useIsAdmin() && (
    <Button
      variant="default"
      size="xs"
      disabled={isUnfinished(latest)}
      loading={start.isPending}
      onClick={() => start.mutate()}
    >
      {latest ? 'Measure again' : 'Measure'}
    </Button>
  );
  return (
    <Section
      title="What more data would bring"
      about="Models are learned from more and more of the earlier bids, and tried on the latest. Every figure is at unchanged bids."
      actions={button}
    >
      <Failure error={start.error} isWrite />
      <Loaded query={query} height={24}>
        {() => <Result measurement={latest} />}
      </Loaded>
    </Section>
  );
}

function Result({ measurement }: { measurement: Measurement | undefined }): ReactNode {
  const tools = useMarket();
  if (!measurement)
    return <Text size="sm">Not measured yet. It takes a few times as long as learning one model.</Text>;
  if (isUnfinished(measurement)) return <JobProgress title="Measuring" job={measurement} />;
  const { curve, reason = '', createdAt } = measurement;
  if (!curve) return <Text size="sm">{sentence(reason)}</Text>;
  const size = Math.abs(curve.points.at(-1)?.gain ?? 0);
  const isFlat = curve.projections.at(-1)?.extraGain === 0;
  const outlook = curve.projections.map(({ samples, extraGain }) => {
    const share = size > 0 ? ` (${formatChange(extraGain / size)})` : '';
    return `${counted(samples, 'bid')} would bring about ${tools.money(extraGain)} more ${perAuction(tools)}${share}. `;
  });
  return (
    <>
      <Text size="sm">
        {isFlat ? 'More bids of the same kind would add nothing that can be measured. ' : outlook}Measured on{' '}
        {formatTime(createdAt)}.
      </Text>
      <CurveChart curve={curve} />
    </>
  );
}

function CurveChart({ curve: { points, gainWithoutModel } }: { curve: Curve }): ReactNode {
  const tools = useMarket();
  const { format, money, axisMoney } = tools;
  const gains = points.map(({ samples, gain, standardError }) => {
    const value = gain - gainWithoutModel;
    return { samples, value, low: value - 2 * standardError, high: value + 2 * standardError };
  });
  const title = ({ samples, value }: (typeof gains)[number]): string =>
    `${counted(samples, 'bid')}\n${money(value)}`;
  const marks = [
    Plot.areaY(gains, { x: 'samples', y1: 'low', y2: 'high', fill: COLOUR.gain, fillOpacity: 0.15 }),
    Plot.ruleY([0], { strokeOpacity: 0.5 }),
    Plot.lineY(gains, {
      x: 'samples',
      y: 'value',
      stroke: COLOUR.gain,
      strokeWidth: 2,
      marker: 'circle',
      title,
      tip: 'x',
    }),
  ];
  const x = {
    type: 'log',
    label: 'Bids learned from',
    ticks: gains.map(({ samples }) => samples),
    tickFormat: ',d',
  } as const;
  const y = { label: `${format.words.gain} ${perAuction(tools)}`, tickFormat: axisMoney };
  return (
    <Chart
      label="A model's gain at unchanged bids, against the bids that it learned from"
      options={{ height: 260, x, y, marks }}
    />
  );
}
