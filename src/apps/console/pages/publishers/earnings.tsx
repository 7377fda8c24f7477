import { Alert } from '@mantine/core';
import type { ReactNode } from 'react';
import { unwrap } from '../../../client/index.js';
import { DataTable } from '../../parts/data-table.js';
import { DayChart } from '../../parts/day-chart.js';
import { DownloadButton } from '../../parts/download.js';
import { Section, Stats } from '../../parts/layout.js';
import type { Days } from '../../parts/recent-days.js';
import { Empty, Loaded } from '../../parts/states.js';
import { api, client } from '../../shared/api.js';
import { useMarket } from '../../shared/context.js';
import { withMark } from '../../shared/numbers.js';
import { formatDate, formatNumber } from '../../shared/text.js';
import { usePublishers } from './registered.js';

const ROUTE = '/v1/markets/{market}/publishers/{publisher}/statement';

export function formatRevenueShare(share: number): string {
  return withMark(share, { unit: 'percent' });
}

/** One publisher's month. It shows nothing that the publisher's own key may not read. */
export function Earnings({
  publisher,
  month,
  days,
}: {
  publisher: string;
  month: string;
  days: Days;
}): ReactNode {
  const { market, price, axisMoney, perUnit, ...tools } = useMarket();
  const path = { ...tools.path, publisher };
  const query = api.useQuery('get', ROUTE, { params: { path, query: { month } } });
  const terms = usePublishers().data?.find(({ id }) => id === publisher);
  const readCsv = (): Promise<Blob> =>
    unwrap(client.GET(ROUTE, { params: { path, query: { month, format: 'csv' } }, parseAs: 'blob' }));
  return (
    <Loaded query={query} height={320}>
      {({ payout, billedWins, closed, days: lines }) => (
        <>
          {terms?.paused && (
            <Alert role="status" color="gray" title="Paused">
              Nothing of this publisher’s is sold until the operator resumes it.
            </Alert>
          )}
          <Stats
            stats={[
              {
                label: 'Earnings',
                value: price(payout),
                note: closed ? 'The month is closed, so this is final' : 'So far: the month is still open',
              },
              { label: 'Wins billed', value: formatNumber(billedWins) },
              ...(terms
                ? [
                    {
                      label: 'Share now',
                      value: formatRevenueShare(terms.revenueShare),
                      note:
                        terms.floor > 0
                          ? perUnit(`With a floor of ${price(terms.floor)}`)
                          : 'Of what buyers pay',
                    },
                  ]
                : []),
            ]}
          />
          <Section
            title="Statement"
            actions={
              <DownloadButton
                label="Statement CSV"
                fileName={`${market.name}-${publisher}-${month}.csv`}
                read={readCsv}
              />
            }
          >
            {lines.length === 0 ? (
              <Empty title="Nothing was earned in this month" />
            ) : (
              <>
                <DayChart
                  label="Earnings by day"
                  days={days}
                  points={lines.map((line) => ({ day: line.day, value: Number(line.payout) }))}
                  text={price}
                  tick={axisMoney}
                />
                <DataTable
                  label="Statement"
                  rows={lines}
                  columns={[
                    { title: 'Day', cell: ({ day }) => formatDate(day) },
                    { title: 'Wins billed', kind: 'figure', cell: (line) => formatNumber(line.billedWins) },
                    { title: 'Earned', kind: 'figure', cell: (line) => price(line.earned) },
                    { title: 'Voided', kind: 'figure', cell: (line) => price(line.voided) },
                    { title: 'Refunded', kind: 'figure', cell: (line) => price(line.refunded) },
                    { title: 'Total', kind: 'figure', cell: (line) => <b>{price(line.payout)}</b> },
                  ]}
                />
              </>
            )}
          </Section>
        </>
      )}
    </Loaded>
  );
}
