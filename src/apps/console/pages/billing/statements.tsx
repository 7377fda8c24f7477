import type { ReactNode } from 'react';
import { DataTable } from '../../parts/data-table.js';
import { NameLink } from '../../parts/details.js';
import { Section } from '../../parts/layout.js';
import type { MonthProps } from '../../parts/month.js';
import { useSearchBox } from '../../parts/search.js';
import { Empty, Loaded } from '../../parts/states.js';
import { api } from '../../shared/api.js';
import { useMarket } from '../../shared/context.js';
import { matches } from '../../shared/names.js';
import { ChargesCsv, StatementsCsv } from './downloads.js';
import { amountColumns, MonthStats, statementHref } from './statement-parts.js';

export function Statements({ month, days }: MonthProps): ReactNode {
  const tools = useMarket();
  const [search, searchBox] = useSearchBox('Find a bidder');
  const query = api.useQuery('get', '/v1/markets/{market}/statements', {
    params: { path: tools.path, query: { month } },
  });
  const actions = (
    <>
      {searchBox}
      <StatementsCsv month={month} />
      <ChargesCsv month={month} days={days} />
    </>
  );
  return (
    <Loaded query={query} height={320}>
      {({ statements, ...whole }) => {
        const found = statements.filter(({ bidder }) => matches(search, bidder));
        return (
          <>
            <MonthStats {...whole} />
            <Section title="Statements" actions={actions}>
              {found.length === 0 ? (
                <Empty
                  title={
                    statements.length > 0 ? 'No such bidder was billed' : 'Nothing was billed in this month'
                  }
                />
              ) : (
                <DataTable
                  label="Statements"
                  rows={found}
                  keyOf={({ bidder }) => bidder}
                  columns={[
                    {
                      title: 'Bidder',
                      cell: ({ bidder }) => (
                        <NameLink name={bidder} href={statementHref(tools, bidder, month)} />
                      ),
                    },
                    ...amountColumns(tools, statements),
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
