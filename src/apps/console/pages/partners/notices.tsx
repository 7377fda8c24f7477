import type { ReactNode } from 'react';
import { unwrap } from '../../../client/index.js';
import { Confirm } from '../../parts/confirm.js';
import { type Column, DataTable } from '../../parts/data-table.js';
import { NameLink, Note } from '../../parts/details.js';
import { DownloadButton } from '../../parts/download.js';
import { Section } from '../../parts/layout.js';
import type { Days } from '../../parts/recent-days.js';
import { Empty, Loaded } from '../../parts/states.js';
import { type Answer, api, client, LIVE } from '../../shared/api.js';
import { useMarket } from '../../shared/context.js';
import { counted, formatDate, formatNumber, formatTime, sentence } from '../../shared/text.js';

const ROUTE = '/v1/markets/{market}/reconciliation';
const FAILED_LISTED = 100;

type Line = Omit<Answer<typeof ROUTE>['rows'][number], 'day' | 'bidder'> & { day?: string };

interface NoticesProps {
  bidder: string;
  days: Days;
}

export function Notices({ bidder, days }: NoticesProps): ReactNode {
  const { market, path, price } = useMarket();
  const query = { ...days, bidder };
  const lines = api.useQuery(
    'get',
    ROUTE,
    { params: { path, query } },
    {
      refetchInterval: ({ state }) => Boolean(state.data?.pendingWins) && LIVE.refetchInterval,
    },
  );
  const readCsv = (): Promise<Blob> =>
    unwrap(client.GET(ROUTE, { params: { path, query: { ...query, format: 'csv' } }, parseAs: 'blob' }));
  const column = (title: string, amount: keyof Line, wins: keyof Line): Column<Line> => ({
    title,
    kind: 'figure',
    cell: (line) => (
      <>
        {price(line[amount]!)}
        <Note>{counted(Number(line[wins]), 'win')}</Note>
      </>
    ),
  });
  return (
    <>
      <Section
        title="Billed and acknowledged"
        about="Outcry sends a notice for each win that it bills. Those that were acknowledged should be in the partner’s own books too."
        actions={
          <DownloadButton
            label="CSV"
            size="xs"
            fileName={`${market.name}-${bidder}-notices.csv`}
            read={readCsv}
          />
        }
      >
        <Loaded query={lines}>
          {({ rows, ...total }) =>
            rows.length === 0 ? (
              <Empty title="Nothing was billed in this period" />
            ) : (
              <DataTable<Line>
                label="Billed and acknowledged"
                pageSize={8}
                rows={[total, ...rows.toReversed()]}
                columns={[
                  { title: 'Day', cell: ({ day }) => (day ? formatDate(day) : <b>The whole period</b>) },
                  column('Billed', 'charged', 'billedWins'),
                  column('Acknowledged', 'acknowledged', 'acknowledgedWins'),
                  column('Still being sent', 'pending', 'pendingWins'),
                  column('Failed', 'failed', 'failedWins'),
                  column('Asked for no notice', 'withoutNotice', 'withoutNoticeWins'),
                ]}
              />
            )
          }
        </Loaded>
      </Section>
      {Boolean(lines.data?.failedWins) && <FailedNotices bidder={bidder} days={days} />}
    </>
  );
}

function FailedNotices({ bidder, days }: NoticesProps): ReactNode {
  const { path, href, price } = useMarket();
  const query = api.useQuery('get', '/v1/markets/{market}/failed-notices', {
    params: { path, query: { ...days, bidder, limit: FAILED_LISTED } },
  });
  const resend = (
    <Confirm
      label="Send again"
      question="Send the failed notices again?"
      call={() =>
        client.POST('/v1/markets/{market}/failed-notices/resend', {
          params: { path },
          body: { ...days, bidder },
        })
      }
    >
      Those of this period whose address is still kept go to {bidder} again. Nothing is charged a second time.
    </Confirm>
  );
  return (
    <Section
      title="Notices that failed"
      about={query.data?.next && `The first ${FAILED_LISTED}.`}
      actions={resend}
    >
      <Loaded query={query}>
        {({ notices }) => (
          <DataTable
            label="Notices that failed"
            pageSize={10}
            rows={notices}
            columns={[
              {
                title: 'Auction',
                cell: ({ auction: id }) => (
                  <NameLink name={id} href={href(`auctions?${new URLSearchParams({ id })}`)} />
                ),
              },
              { title: 'Billed', cell: ({ billedAt }) => formatTime(billedAt) },
              { title: 'Amount', kind: 'figure', cell: ({ amount }) => price(amount) },
              { title: 'Tries', kind: 'figure', cell: ({ tries }) => formatNumber(tries) },
              {
                title: 'Last try',
                kind: 'prose',
                cell: ({ outcome, canResend }) =>
                  [outcome && sentence(outcome), !canResend && 'It cannot be sent again.']
                    .filter(Boolean)
                    .join(' '),
              },
            ]}
          />
        )}
      </Loaded>
    </Section>
  );
}
