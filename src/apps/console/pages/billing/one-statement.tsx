import type { ReactNode } from 'react';
import { DataTable } from '../../parts/data-table.js';
import { Section } from '../../parts/layout.js';
import { Empty, Loaded } from '../../parts/states.js';
import { api } from '../../shared/api.js';
import { useMarket } from '../../shared/context.js';
import { formatDate } from '../../shared/text.js';
import { StatementsCsv } from './downloads.js';
import { amountColumns, MonthStats } from './statement-parts.js';

export function OneStatement({ bidder, month }: { bidder: string; month: string }): ReactNode {
  const tools = useMarket();
  // The name goes in the query, since a path cannot hold every name.
  const query = api.useQuery('get', '/v1/markets/{market}/statements', {
    params: { path: tools.path, query: { month, bidder } },
  });
  return (
    <Loaded query={query} height={320}>
      {({ statements, ...whole }) => {
        const days = statements.at(0)?.days ?? [];
        return (
          <>
            <MonthStats {...whole} />
            <Section title="Day by day" actions={<StatementsCsv month={month} bidder={bidder} />}>
              {days.length === 0 ? (
                <Empty title="Nothing was billed in this month" />
              ) : (
                <DataTable
                  label="Day by day"
                  pageSize={31}
                  rows={days}
                  columns={[
                    { title: 'Day', cell: ({ day }) => formatDate(day) },
                    ...amountColumns(tools, days),
                  ]}
                />
              )}
            </Section>
          </>
        );
      }}
    </Loaded>
  );
}
