import { Alert, Anchor, Badge, Button, Card } from '@mantine/core';
import { CircleAlert, ShieldCheck } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, useSearchParams } from 'wouter';
import { SEARCH_NAMES, shiftName } from '../../../core/learning/audit/wording.js';
import { unwrap } from '../../client/index.js';
import { type Answer, api, client, following } from '../shared/api.js';
import { useIsAdmin, useMarket } from '../shared/context.js';
import { Confirm } from '../parts/confirm.js';
import { type Column, DataTable } from '../parts/data-table.js';
import { DownloadButton } from '../parts/download.js';
import { isUnfinished, JobProgress, NoResult, useJobStart } from '../parts/job-progress.js';
import { Page, Section, Stats } from '../parts/layout.js';
import { Empty, Failure, Loaded } from '../parts/states.js';
import { counted, formatNumber, formatTime, modelName, words } from '../shared/text.js';
import { whatIsInService } from './models/in-service.js';

type Audit = Answer<'/v1/markets/{market}/audits/{id}'>;
type Sheet = NonNullable<Audit['sheet']>;

export function AuditsPage(): ReactNode {
  const { market, path } = useMarket();
  const [search, setSearch] = useSearchParams();
  const query = api.useQuery(
    'get',
    '/v1/markets/{market}/audits',
    { params: { path } },
    { refetchInterval: ({ state }) => following(state.data?.audits.some(isUnfinished) ?? false) },
  );
  const start = useJobStart('/v1/markets/{market}/audits', () =>
    client.POST('/v1/markets/{market}/audits', { params: { path }, body: {} }),
  );
  const button = useIsAdmin() && (
    <Button
      disabled={market.samples === 0 || query.data?.audits.some(isUnfinished)}
      loading={start.isPending}
      onClick={() => start.mutate(undefined, { onSuccess: () => setSearch({}) })}
    >
      Run an audit
    </Button>
  );
  return (
    <Page
      title="Audits"
      about="An audit takes recent bids as true values, and searches for what a bidder could gain by lying."
      actions={button}
    >
      <Failure error={start.error} isWrite />
      <Loaded query={query} height={320}>
        {({ audits }) =>
          audits.length === 0 ? (
            <Card>
              <Empty title="No audits yet">
                Once the market has bids, an audit shows whether honest bidding is the best that a bidder can
                do.
              </Empty>
            </Card>
          ) : (
            <>
              <Finding audit={audits.find(({ id }) => id === search.get('id')) ?? audits[0]} />
              <AuditList audits={audits} />
            </>
          )
        }
      </Loaded>
    </Page>
  );
}

function AuditList({ audits }: { audits: Audit[] }): ReactNode {
  const { href } = useMarket();
  const result = ({ sheet, status, cancelledBy }: Audit): ReactNode =>
    sheet ? (
      <Badge color={sheet.withinBudget ? 'teal' : 'red'}>
        {sheet.withinBudget ? 'Within the limit' : 'Over the limit'}
      </Badge>
    ) : (
      <Badge color="gray">{cancelledBy === undefined ? words(status) : 'Stopped'}</Badge>
    );
  return (
    <Section title="Recent audits">
      <DataTable
        label="Recent audits"
        pageSize={8}
        rows={audits}
        columns={[
          {
            title: 'When',
            cell: ({ id, createdAt }) => (
              <Anchor
                component={Link}
                href={href(`audits?id=${id}`)}
                size="sm"
                onClick={() => scrollTo(0, 0)}
              >
                {formatTime(createdAt)}
              </Anchor>
            ),
          },
          { title: 'Audited', cell: ({ model }) => model !== undefined && modelName(model) },
          { title: 'Asked by', cell: ({ requestedBy }) => requestedBy },
          { title: 'Result', cell: result },
        ]}
      />
    </Section>
  );
}

function Finding({ audit }: { audit: Audit }): ReactNode {
  const { market, path } = useMarket();
  const { sheet, id, model = null } = audit;
  if (isUnfinished(audit)) {
    return (
      <JobProgress title="Searching for lies that pay" job={audit}>
        <Confirm
          label="Stop"
          question="Stop this audit?"
          call={() =>
            client.DELETE('/v1/markets/{market}/audits/{id}', { params: { path: { ...path, id } } })
          }
        >
          It will have no result.
        </Confirm>
      </JobProgress>
    );
  }
  if (!sheet) return <NoResult job={audit} failed="The audit did not finish" />;
  const title = `${modelName(model)}: ${sheet.withinBudget ? 'lying gains no more than the limit' : 'lying gains more than the limit'}`;
  return (
    <>
      <Alert
        role="status"
        color={sheet.withinBudget ? 'teal' : 'red'}
        icon={sheet.withinBudget ? <ShieldCheck /> : <CircleAlert />}
        title={title}
      >
        Searched {counted(sheet.auctions, 'auction')} on {formatTime(audit.createdAt)}. A search can miss a
        lie, so this is evidence and not proof.
        {audit.withdrawn && ' It took the model out of service.'}
        {model !== market.activeModel && ` ${whatIsInService(market)} now.`}
      </Alert>
      <SheetView sheet={sheet} id={id} />
    </>
  );
}

function SheetView({ sheet, id }: { sheet: Sheet; id: string }): ReactNode {
  const { market, path, money } = useMarket();
  const readPage = (): Promise<Blob> =>
    unwrap(
      client.GET('/v1/markets/{market}/audits/{id}/sheet.html', {
        params: { path: { ...path, id } },
        parseAs: 'blob',
      }),
    );
  const regrets: Column<{ regret: Sheet['regret'] }>[] = [
    { title: 'Average gain', kind: 'figure', cell: ({ regret }) => money(regret.mean) },
    { title: 'Bidder who gains most', kind: 'figure', cell: ({ regret }) => money(regret.worstBidder) },
    { title: 'Largest gain', kind: 'figure', cell: ({ regret }) => money(regret.max) },
  ];
  return (
    <>
      <Stats
        stats={[
          {
            label: 'Gain from lying',
            value: money(sheet.regret.worstBidder),
            note: 'per auction, for the bidder who gains most',
          },
          { label: 'Limit', value: money(sheet.regretBudget), note: 'the most that is accepted' },
          {
            label: 'Largest single gain',
            value: money(sheet.regret.max),
            note: `in ${counted(sheet.cases, 'case')}, each one bidder in one auction`,
          },
        ]}
      />
      <Section
        title="What each search found"
        about="Each search looks in its own way for a bid that pays better than the honest one."
        actions={<DownloadButton label="Full sheet" fileName={`${market.name}-audit.html`} read={readPage} />}
      >
        <DataTable
          label="Searches"
          rows={sheet.oracles}
          columns={[
            { title: 'Search', kind: 'prose', cell: ({ family }) => SEARCH_NAMES[family] },
            {
              title: 'Tries in each case',
              kind: 'figure',
              cell: (row) => formatNumber(row.evaluationsPerCase),
            },
            ...regrets,
          ]}
        />
      </Section>
      {sheet.shifts.length > 0 && (
        <Section title="If the bidders changed">
          <DataTable
            label="Shifts"
            rows={sheet.shifts}
            columns={[{ title: 'Change', kind: 'prose', cell: ({ name }) => shiftName(name) }, ...regrets]}
          />
        </Section>
      )}
      {sheet.misreports.length > 0 && <Lies sheet={sheet} />}
    </>
  );
}

function Lies({ sheet }: { sheet: Sheet }): ReactNode {
  const { money } = useMarket();
  return (
    <Section title="The lies that paid most">
      <DataTable
        label="Lies"
        rows={sheet.misreports}
        columns={[
          { title: 'Bidder', cell: ({ bidder }) => bidder },
          {
            title: 'Lie',
            kind: 'prose',
            cell: ({ changes }) =>
              changes
                .map(({ entry, value, report }) => `${entry}: ${money(report)} for a true ${money(value)}`)
                .join('; '),
          },
          { title: 'Gain', kind: 'figure', cell: ({ gain }) => money(gain) },
        ]}
      />
    </Section>
  );
}
