import { Anchor, Button, Card, Progress } from '@mantine/core';
import * as Plot from '@observablehq/plot';
import type { ReactNode } from 'react';
import { Link, useSearchParams } from 'wouter';
import { LIMITS } from '../../../core/base/limits.js';
import { type Answer, api, LIVE } from '../shared/api.js';
import { Chart, COLOUR } from '../parts/chart.js';
import { DataTable } from '../parts/data-table.js';
import { Page, Pair, Section, Stats } from '../parts/layout.js';
import { Empty, Loaded } from '../parts/states.js';
import { formatAxisMoney, formatMoney, formatNumber, formatShare, NOTHING } from '../shared/text.js';

type Autobidder = Answer<'/v1/autobidders'>['autobidders'][number];
type Status = Answer<'/v1/autobidders/{name}'>;

const moneyOf = ({ currency = 'USD' }: Autobidder, amount: number | null | undefined): string =>
  typeof amount === 'number' ? formatMoney(amount, currency) : NOTHING;
const roundsOf = ({ roundsSettled, rounds }: Autobidder): string =>
  `${formatNumber(roundsSettled)} of ${formatNumber(rounds)}`;
const paceOf = ({ spent, planned }: Autobidder): string => formatShare(planned ? spent / planned : null);

export function AutobiddersPage(): ReactNode {
  const [search] = useSearchParams();
  const name = search.get('name');
  return name ? <OneAutobidder name={name} /> : <AllAutobidders after={search.get('after') ?? undefined} />;
}

function AllAutobidders({ after }: { after?: string }): ReactNode {
  const query = api.useQuery('get', '/v1/autobidders', { params: { query: { after } } }, LIVE);
  const last = query.data?.autobidders.at(LIMITS.listLengthMax - 1);
  return (
    <Page
      title="Autobidders"
      about="Each bids for one buyer, and spreads its budget over the rounds."
      actions={
        last && (
          <Button component={Link} href={`/autobidders?after=${last.name}`} variant="default">
            Those after {last.name}
          </Button>
        )
      }
    >
      <Card>
        <Loaded query={query}>
          {({ autobidders }) =>
            autobidders.length === 0 ? (
              <Empty title="No autobidders">
                They are set up through the API, and bid in auctions of many units.
              </Empty>
            ) : (
              <DataTable
                label="Autobidders"
                rows={autobidders}
                columns={[
                  {
                    title: 'Name',
                    cell: ({ name }) => (
                      <Anchor component={Link} href={`/autobidders?name=${name}`} size="sm">
                        {name}
                      </Anchor>
                    ),
                  },
                  {
                    title: 'Budget used',
                    cell: ({ budget, spent }) =>
                      budget ? (
                        <Progress aria-label="Budget used" value={(100 * spent) / budget} miw={120} />
                      ) : (
                        'No budget'
                      ),
                  },
                  { title: 'Spent', kind: 'figure', cell: (row) => moneyOf(row, row.spent) },
                  { title: 'Budget', kind: 'figure', cell: (row) => moneyOf(row, row.budget) },
                  { title: 'Of an even pace', kind: 'figure', cell: paceOf },
                  { title: 'Rounds', kind: 'figure', cell: roundsOf },
                  { title: 'Units won', kind: 'figure', cell: ({ unitsWon }) => formatNumber(unitsWon) },
                ]}
              />
            )
          }
        </Loaded>
      </Card>
    </Page>
  );
}

function OneAutobidder({ name }: { name: string }): ReactNode {
  const query = api.useQuery('get', '/v1/autobidders/{name}', { params: { path: { name } } }, LIVE);
  return (
    <Page
      title={name}
      about={query.data && `Autobidder · ${roundsOf(query.data)} rounds`}
      actions={
        <Button component={Link} href="/autobidders" variant="default">
          Back to the list
        </Button>
      }
    >
      <Loaded query={query} height={420}>
        {(status) => (
          <>
            <Stats
              stats={[
                {
                  label: 'Spent',
                  value: moneyOf(status, status.spent),
                  note: status.available === null ? 'No budget' : `${moneyOf(status, status.available)} left`,
                },
                { label: 'Pace', value: paceOf(status), note: 'of what an even pace would have spent' },
                {
                  label: 'Net value',
                  value: moneyOf(status, status.utility),
                  note: `from ${formatNumber(status.unitsWon)} units won`,
                },
                {
                  label: 'Missed',
                  value: moneyOf(status, Math.max(0, status.regret)),
                  note: 'against the best fixed bids in hindsight',
                },
              ]}
            />
            <Pair>
              <Section title="Pacing">
                <History status={status} figure="spent" label="Spent" />
              </Section>
              <Section title="Net value">
                <History status={status} figure="utility" label="Net value" />
              </Section>
            </Pair>
          </>
        )}
      </Loaded>
    </Page>
  );
}

function History({
  status,
  figure,
  label,
}: {
  status: Status;
  figure: 'spent' | 'utility';
  label: string;
}): ReactNode {
  const { history, planned, currency = 'USD' } = status;
  if (status.roundsSettled === 0) return <Empty title="No round has ended yet" />;
  const showsPlan = figure === 'spent' && planned !== null;
  const title = (point: Status['history'][number]): string =>
    `Round ${formatNumber(point.rounds)}\n${moneyOf(status, point[figure])}`;
  const marks = [
    Plot.lineY(history, { x: 'rounds', y: figure, stroke: COLOUR.main, strokeWidth: 2.5, title, tip: 'x' }),
    showsPlan
      ? Plot.lineY(history, { x: 'rounds', y: 'planned', stroke: COLOUR.other, strokeDasharray: '5 4' })
      : null,
  ];
  const y = { zero: true, tickFormat: (amount: number) => formatAxisMoney(amount, currency) };
  return (
    <Chart
      label={`${label} over the rounds`}
      options={{ height: 280, x: { label: 'Rounds' }, y, marks }}
      legend={
        showsPlan
          ? [
              [label, COLOUR.main],
              ['An even pace', COLOUR.other],
            ]
          : undefined
      }
    />
  );
}
