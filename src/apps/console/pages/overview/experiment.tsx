import { Badge, Card, Group, Text, Title } from '@mantine/core';
import type { ReactNode } from 'react';
import { useMarket } from '../../shared/context.js';
import { DataTable } from '../../parts/data-table.js';
import { Pair, Section } from '../../parts/layout.js';
import { capitalised, counted, formatChange, formatDate, NOTHING, sentence } from '../../shared/text.js';
import { addedStat } from './gains.js';
import type { Report } from './time-charts.js';

export type Experiment = NonNullable<Report['experiment']>;

const PHASE_COLOURS: Record<Experiment['phase'], string> = {
  off: 'gray',
  waiting: 'gray',
  measuring: 'indigo',
  settled: 'teal',
  losing: 'red',
};

/** What models added, beside what the experiment that measures it is doing. */
export function Headline({ report, experiment }: { report: Report; experiment: Experiment }): ReactNode {
  const { label, value, colour, note } = addedStat(report, useMarket());
  const share = report.total.lift?.share.estimate ?? null;
  return (
    <Pair>
      <Card role="group" aria-label={label} padding="md">
        <Title order={2} fz="md">
          {label}
        </Title>
        <Group gap="sm" align="baseline">
          <Text fz={{ base: 30, lg: 38 }} fw={700} lh={1.3} lts="-0.02em" c={colour}>
            {value}
          </Text>
          {share !== null && <Text c="dimmed">{formatChange(share)}</Text>}
        </Group>
        <Text size="sm">{note}</Text>
        <Basis report={report} experiment={experiment} />
      </Card>
      <Card component="section" aria-label="The experiment" padding="md">
        <Group justify="space-between" mb="xs">
          <Title order={2} fz="md">
            The experiment
          </Title>
          <Badge color={PHASE_COLOURS[experiment.phase]}>{capitalised(experiment.phase)}</Badge>
        </Group>
        <Text size="sm">{experiment.summary}</Text>
      </Card>
    </Pair>
  );
}

function Basis({ report: { total }, experiment }: { report: Report; experiment: Experiment }): ReactNode {
  const { bidders } = useMarket().format.words;
  const { days, phase } = experiment;
  // The period may be an hour, but the figure is always for whole days.
  const basis =
    total.added && days.length > 0
      ? `Against never using a model, once ${bidders} have reacted. It covers ${counted(days.length, 'day')} from the start of ${formatDate(days[0].date)}.`
      : phase === 'measuring' && total.liftNote && sentence(total.liftNote);
  return (
    <Text size="xs" c="dimmed" mt={4}>
      {basis}
    </Text>
  );
}

export function Strengths({ experiment: { strengths, strength } }: { experiment: Experiment }): ReactNode {
  const { gain, bidders } = useMarket().format.words;
  if (!strengths.some(({ lift }) => lift)) return null;
  return (
    <Section
      title="How hard to press"
      about={`What each strength of the model would bring if it were kept for good, before and after ${bidders} react.`}
    >
      <DataTable
        label="Strengths"
        rows={strengths}
        columns={[
          {
            title: 'Strength',
            cell: (row) => (
              <Group gap="xs" wrap="nowrap">
                {100 * row.strength}%{row.strength === strength && <Badge>Now</Badge>}
              </Group>
            ),
          },
          { title: gain, kind: 'figure', cell: (row) => formatChange(row.gainAtUnchangedBids) },
          {
            title: `Once ${bidders} have reacted`,
            kind: 'figure',
            cell: ({ lift }) => formatChange(lift?.estimate ?? null),
          },
          {
            title: '95% sure',
            kind: 'figure',
            cell: ({ lift }) => (lift ? `${formatChange(lift.low)} to ${formatChange(lift.high)}` : NOTHING),
          },
        ]}
      />
    </Section>
  );
}
