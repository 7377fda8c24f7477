import * as Plot from '@observablehq/plot';
import type { ReactNode } from 'react';
import { useLocation } from 'wouter';
import { Chart, COLOUR } from '../../parts/chart.js';
import { Confirm } from '../../parts/confirm.js';
import { DataTable } from '../../parts/data-table.js';
import { BackButton, Facts } from '../../parts/details.js';
import { FormButton } from '../../parts/form-button.js';
import { Page, Pair, Section, Stats } from '../../parts/layout.js';
import { Empty, Loaded } from '../../parts/states.js';
import { type Answer, api, client, LIVE } from '../../shared/api.js';
import { useHas, useIsAdmin } from '../../shared/context.js';
import { withMark } from '../../shared/numbers.js';
import { counted, formatAxisMoney, formatNumber, formatTime } from '../../shared/text.js';
import { EditAutobidder } from './autobidder-form.js';
import { FEEDBACK, LABELS, moneyOf, paceOf, priceOf, roundsOf, ROUTE } from './words.js';

type Status = Answer<typeof ROUTE>;

export function OneAutobidder({ name }: { name: string }): ReactNode {
  const [, navigate] = useLocation();
  const [isAdmin, mayBid] = [useIsAdmin(), useHas('bid')];
  const params = { path: { name } };
  const query = api.useQuery('get', ROUTE, { params }, LIVE);
  const changes = query.data && isAdmin && (
    <>
      <FormButton label="Change the budget" width="md" variant="default" size="xs">
        {(close) => <EditAutobidder autobidder={query.data} onClose={close} />}
      </FormButton>
      <Confirm
        label="Delete"
        question={`Delete ${name}?`}
        colour="red"
        call={() => client.DELETE(ROUTE, { params })}
        onDone={() => navigate('/autobidders')}
      >
        All that it has learned is lost, and an auction that names it will be refused. Its charges stay.
      </Confirm>
    </>
  );
  return (
    <Page
      title={name}
      about={query.data && `An autobidder · ${roundsOf(query.data)} rounds`}
      actions={
        <>
          {changes}
          <BackButton href="/autobidders" />
        </>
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
                {
                  label: 'Held',
                  value: moneyOf(status, status.held),
                  note: 'For bids that have no result yet',
                },
                { label: 'Pace', value: paceOf(status), note: 'Of what an even pace would have spent' },
                {
                  label: 'Net value',
                  value: moneyOf(status, status.utility),
                  note: `From ${counted(status.unitsWon, 'unit')} won`,
                },
                {
                  label: 'Missed',
                  value: moneyOf(status, Math.max(0, status.regret)),
                  note: 'Against the best fixed bids in hindsight',
                },
              ]}
            />
            {mayBid && status.held > 0 && <OpenBids status={status} />}
            <Pair>
              <Section title="Pacing">
                <History status={status} figure="spent" label="Spent" />
              </Section>
              <Section title="Net value">
                <History status={status} figure="utility" label="Net value" />
              </Section>
            </Pair>
            <Settings status={status} />
          </>
        )}
      </Loaded>
    </Page>
  );
}

function OpenBids({ status }: { status: Status }): ReactNode {
  const path = { name: status.name };
  const query = api.useQuery('get', `${ROUTE}/bids`, { params: { path } }, LIVE);
  const release = ({ round }: { round: string }): ReactNode => (
    <Confirm
      label="Release"
      question={`Release the money held for ${round}?`}
      colour="red"
      right="bid"
      call={() => client.DELETE(`${ROUTE}/bids/{round}`, { params: { path: { ...path, round } } })}
    >
      Do so only if this bid was never placed. If it was, and it wins, more than the budget may be spent.
    </Confirm>
  );
  return (
    <Section
      title="Held money"
      about="A bid holds all that it could cost until its result is reported. The oldest come first."
    >
      <Loaded query={query}>
        {({ bids }) => (
          <DataTable
            label="Held money"
            rows={bids}
            keyOf={({ round }) => round}
            columns={[
              { title: 'Round', cell: ({ round }) => round },
              { title: 'Since', cell: ({ createdAt }) => formatTime(createdAt) },
              {
                title: 'Bid for each unit',
                kind: 'prose',
                cell: ({ ladder }) => ladder.map((price) => priceOf(status, price)).join(', '),
              },
              {
                title: 'Holds',
                kind: 'figure',
                cell: ({ ladder }) =>
                  moneyOf(
                    status,
                    ladder.reduce((total, price) => total + price, 0),
                  ),
              },
              { title: 'Actions', kind: 'actions', cell: release },
            ]}
          />
        )}
      </Loaded>
    </Section>
  );
}

function Settings({ status }: { status: Status }): ReactNode {
  const { budget, minPrice, retentionDays } = status;
  return (
    <Section title="Settings">
      <Facts
        facts={{
          [LABELS.budget]: budget === undefined ? 'No limit' : priceOf(status, budget),
          [LABELS.rounds]: formatNumber(status.rounds),
          [LABELS.maxUnits]: formatNumber(status.maxUnits),
          [LABELS.maxValue]: priceOf(status, status.maxValue),
          [LABELS.priceStep]: priceOf(status, status.priceStep),
          [LABELS.minPrice]: minPrice !== undefined && priceOf(status, minPrice),
          [LABELS.alpha]: withMark(status.alpha, { unit: 'percent' }),
          [LABELS.feedback]: FEEDBACK[status.feedback],
          [LABELS.retentionDays]: retentionDays !== undefined && counted(retentionDays, 'day'),
          [LABELS.kafka]: status.kafka && 'Yes',
        }}
      />
    </Section>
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
      options={{ height: 280, x: { label: 'Rounds', interval: 1, type: 'linear' }, y, marks }}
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
