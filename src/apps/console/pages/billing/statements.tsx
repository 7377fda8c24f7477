import { TextInput } from '@mantine/core';
import { useInputState } from '@mantine/hooks';
import { Search } from 'lucide-react';
import type { ReactNode } from 'react';
import { unwrap } from '../../../client/index.js';
import { DataTable } from '../../parts/data-table.js';
import { DownloadButton } from '../../parts/download.js';
import { Section, Stats } from '../../parts/layout.js';
import { Empty, Loaded } from '../../parts/states.js';
import { api, client } from '../../shared/api.js';
import { useMarket } from '../../shared/context.js';
import { formatNumber } from '../../shared/text.js';

export interface MonthProps {
  /** Such as 2027-01. */
  month: string;
  /** Its first date, and that of the next month. */
  days: { from: string; to: string };
}

export function Statements({ month, days }: MonthProps): ReactNode {
  const { market, path, price } = useMarket();
  const [search, setSearch] = useInputState('');
  const query = api.useQuery('get', '/v1/markets/{market}/statements', {
    params: { path, query: { month } },
  });
  const readStatements = (): Promise<Blob> =>
    unwrap(
      client.GET('/v1/markets/{market}/statements', {
        params: { path, query: { month, format: 'csv' } },
        parseAs: 'blob',
      }),
    );
  const readCharges = (bidder?: string): Promise<Blob> =>
    unwrap(
      client.GET('/v1/markets/{market}/charges', {
        params: { path, query: { ...days, bidder, format: 'csv' } },
        parseAs: 'blob',
      }),
    );
  const prepaidColumns = [
    { title: 'Prepaid', kind: 'figure', cell: (row: { prepaid: string }) => price(row.prepaid) },
    { title: 'Due', kind: 'figure', cell: (row: { due: string }) => <b>{price(row.due)}</b> },
  ] as const;
  return (
    <Loaded query={query} height={320}>
      {({ statements, closed, total, prepaid, billedWins }) => (
        <>
          <Stats
            stats={[
              { label: 'Total', value: price(total), note: 'After voids and refunds' },
              { label: 'Wins billed', value: formatNumber(billedWins) },
              closed
                ? { label: 'Month', value: 'Closed', note: 'These statements will never change' }
                : { label: 'Month', value: 'Open', note: 'Invoice once it has ended' },
            ]}
          />
          <Section
            title="Statements"
            actions={
              <>
                <TextInput
                  aria-label="Find a bidder"
                  placeholder="Find a bidder"
                  leftSection={<Search size={16} />}
                  value={search}
                  onChange={setSearch}
                />
                <DownloadButton
                  label="Statements CSV"
                  fileName={`${market.name}-statements-${month}.csv`}
                  read={readStatements}
                />
                <DownloadButton
                  label="Charges CSV"
                  fileName={`${market.name}-charges-${month}.csv`}
                  read={() => readCharges()}
                />
              </>
            }
          >
            {statements.length === 0 ? (
              <Empty title="Nothing was billed in this month" />
            ) : (
              <DataTable
                label="Statements"
                rows={statements.filter(({ bidder }) =>
                  bidder.toLowerCase().includes(search.trim().toLowerCase()),
                )}
                keyOf={({ bidder }) => bidder}
                columns={[
                  { title: 'Bidder', cell: ({ bidder }) => bidder },
                  { title: 'Wins billed', kind: 'figure', cell: (row) => formatNumber(row.billedWins) },
                  { title: 'Charged', kind: 'figure', cell: (row) => price(row.charged) },
                  { title: 'Voided', kind: 'figure', cell: (row) => price(row.voided) },
                  { title: 'Refunded', kind: 'figure', cell: (row) => price(row.refunded) },
                  { title: 'Total', kind: 'figure', cell: (row) => <b>{price(row.total)}</b> },
                  ...(prepaid === '0' ? [] : prepaidColumns),
                  {
                    title: 'Downloads',
                    kind: 'actions',
                    cell: ({ bidder }) => (
                      <DownloadButton
                        label="Charges"
                        size="xs"
                        fileName={`${market.name}-charges-${month}-${bidder}.csv`}
                        read={() => readCharges(bidder)}
                      />
                    ),
                  },
                ]}
              />
            )}
          </Section>
        </>
      )}
    </Loaded>
  );
}
