import { NativeSelect, Text } from '@mantine/core';
import type { UseQueryResult } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { type Column, DataTable } from '../../parts/data-table.js';
import { DayChart } from '../../parts/day-chart.js';
import { Section, Stats } from '../../parts/layout.js';
import type { Days, RecentDays } from '../../parts/recent-days.js';
import { Empty, Loaded } from '../../parts/states.js';
import { type Answer, api } from '../../shared/api.js';
import { useMarket } from '../../shared/context.js';
import { capitalised, formatNumber, formatShare, NOTHING } from '../../shared/text.js';
import { Notices } from './notices.js';
import { formatPoints, type LossShare, lossSharesOf, riseOf, verdictOf } from './win-rate.js';
import { type Figures, PARTNER_ROUTE, shareOf } from './words.js';

type Report = Answer<`${typeof PARTNER_ROUTE}/report`>;
type Breakdown = 'publisher' | 'country';

interface TrafficProps {
  name: string;
  period: RecentDays;
}

const SKIPS: Record<string, string> = {
  rested: 'while it was rested',
  paused: 'while it was paused',
  untargeted: 'outside its countries or kinds of ad',
  capped: 'over its limit a second',
  withheld: 'held back for privacy',
};

const COMPARED: Column<Omit<LossShare, 'name'>>[] = [
  { title: 'Period before', kind: 'figure', cell: ({ before }) => formatShare(before) },
  { title: 'This period', kind: 'figure', cell: ({ now }) => formatShare(now) },
  {
    title: 'Change',
    kind: 'figure',
    cell: (row) => (row.before === null || row.now === null ? NOTHING : formatPoints(riseOf(row))),
  },
];

function useReport(bidder: string, days: Days, by: string): UseQueryResult<Report, unknown> {
  const params = { path: { ...useMarket().path, bidder }, query: { ...days, by } };
  return api.useQuery('get', `${PARTNER_ROUTE}/report`, { params });
}

/** It shows nothing that the partner's own key may not read. */
export function Traffic({ name, period }: TrafficProps): ReactNode {
  const [now, before] = [useReport(name, period.days, 'day'), useReport(name, period.before, 'day')];
  return (
    <>
      <Loaded query={now} height={320}>
        {(report) => (
          <>
            <TrafficStats {...report.total} />
            <Loaded query={before}>
              {(earlier) => <WinRate now={report} before={earlier} period={period} />}
            </Loaded>
            {report.total.bids > 0 && <Sources name={name} period={period} />}
          </>
        )}
      </Loaded>
      <Notices bidder={name} days={period.days} />
    </>
  );
}

function TrafficStats({
  requests,
  skipped = {},
  bidRate,
  timeouts,
  errors,
  wins,
  winRate,
  p95LatencyMs,
}: Figures): ReactNode {
  const skips = Object.entries(skipped)
    .filter(([, count]) => count > 0)
    .map(([reason, count]) => `${formatNumber(count)} ${SKIPS[reason]}`);
  return (
    <Stats
      stats={[
        {
          label: 'Asked',
          value: formatNumber(requests),
          note: skips.length > 0 ? `Not asked: ${skips.join(', ')}` : 'Bid requests',
        },
        {
          label: 'Answered with a bid',
          value: formatShare(bidRate),
          note: `Too late: ${formatShare(shareOf(timeouts, requests))}. Failed: ${formatShare(shareOf(errors, requests))}`,
        },
        { label: 'Win rate', value: formatShare(winRate), note: `${formatNumber(wins)} of its bids won` },
        {
          label: 'Answers within',
          value: p95LatencyMs === null ? NOTHING : `${formatNumber(Math.round(p95LatencyMs))} ms`,
          note: '19 times in 20',
        },
      ]}
    />
  );
}

function WinRate({
  now,
  before,
  period,
}: Record<'now' | 'before', Report> & { period: RecentDays }): ReactNode {
  const points = [...before.rows, ...now.rows].flatMap(({ day, winRate }) =>
    winRate === null ? [] : { day: day!, value: winRate },
  );
  const losses = lossSharesOf(before.total, now.total);
  return (
    <Section title="Why it wins and loses">
      <Text size="sm" role="status">
        {verdictOf(before.total, now.total)}
      </Text>
      {period.count > 1 && points.length > 1 && (
        <div>
          <Text size="sm" fw={500}>
            Win rate by day, over both periods
          </Text>
          <DayChart
            label="Win rate by day"
            days={{ from: period.before.from, to: period.days.to }}
            points={points}
            text={(share) => `Won ${formatShare(share)} of its bids`}
            tick={(share) => `${formatNumber(100 * share)}%`}
          />
        </div>
      )}
      {losses.length > 0 && (
        <DataTable<LossShare>
          label="Shares of its bids"
          rows={[{ name: 'Won', before: before.total.winRate, now: now.total.winRate }, ...losses]}
          columns={[{ title: 'Share of its bids', cell: ({ name }) => name }, ...COMPARED]}
        />
      )}
    </Section>
  );
}

function Sources({ name, period }: TrafficProps): ReactNode {
  const [by, setBy] = useState<Breakdown>('publisher');
  const [now, before] = [useReport(name, period.days, by), useReport(name, period.before, by)];
  const choice = (
    <NativeSelect
      aria-label="Win rate by"
      size="xs"
      data={['publisher', 'country'].map((value) => ({ value, label: `By ${value}` }))}
      value={by}
      onChange={(event) => setBy(event.target.value as Breakdown)}
    />
  );
  const table = (report: Report, earlier: Report): ReactNode => {
    const [rowsNow, rowsBefore] = [report, earlier].map(
      ({ rows }) => new Map(rows.map((row) => [row[by], row])),
    );
    const rows = [...new Set([...rowsNow.keys(), ...rowsBefore.keys()])].map((source) => ({
      source,
      bids: rowsNow.get(source)?.bids ?? 0,
      now: rowsNow.get(source)?.winRate ?? null,
      before: rowsBefore.get(source)?.winRate ?? null,
    }));
    if (rows.every(({ source }) => !source)) return <Empty title={`Its requests named no ${by}`} />;
    return (
      <DataTable<(typeof rows)[number]>
        label={`Win rate by ${by}`}
        pageSize={10}
        rows={rows.sort((one, other) => other.bids - one.bids)}
        columns={[
          { title: capitalised(by), cell: ({ source }) => source ?? <i>Not given</i> },
          { title: 'Bids', kind: 'figure', cell: ({ bids }) => formatNumber(bids) },
          ...COMPARED,
        ]}
      />
    );
  };
  return (
    <Section title="Where its win rate changed" actions={choice}>
      <Loaded query={now}>
        {(report) => <Loaded query={before}>{(earlier) => table(report, earlier)}</Loaded>}
      </Loaded>
    </Section>
  );
}
