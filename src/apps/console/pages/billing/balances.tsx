import { Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { unwrap } from '../../../client/index.js';
import { DataTable } from '../../parts/data-table.js';
import { NameLink } from '../../parts/details.js';
import { Section } from '../../parts/layout.js';
import { MoreButton, usePages } from '../../parts/more.js';
import { Loaded } from '../../parts/states.js';
import { client } from '../../shared/api.js';
import { useIsAdmin, useMarket } from '../../shared/context.js';
import { formatMarketTime } from '../../shared/market-time.js';
import { statementHref } from './statement-parts.js';
import { TopUpButton } from './top-up.js';

const PAGE_SIZE = 20;

/** Everybody's prepaid balances, or one bidder's with its top-ups. */
export function Balances({ bidder }: { bidder?: string }): ReactNode {
  const tools = useMarket();
  const { path, price } = tools;
  const isAdmin = useIsAdmin();
  const pages = usePages(['balances', path, bidder], (after) =>
    unwrap(
      client.GET('/v1/markets/{market}/balances', {
        params: { path, query: { bidder, after, limit: PAGE_SIZE } },
      }),
    ),
  );
  const balances = pages.data?.pages.flatMap((page) => page.balances) ?? [];
  if (balances.length === 0 && !isAdmin && !pages.error) return null;
  const table = (
    <DataTable
      label="Prepaid balances"
      rows={balances}
      pageSize={balances.length}
      keyOf={(row) => row.bidder}
      columns={[
        {
          title: 'Seller',
          cell: (row) => <NameLink name={row.bidder} href={statementHref(tools, row.bidder)} />,
        },
        { title: 'Paid in', kind: 'figure', cell: (row) => price(row.toppedUp) },
        { title: 'Spent', kind: 'figure', cell: (row) => price(row.spent) },
        { title: 'Balance now', kind: 'figure', cell: (row) => <b>{price(row.balance)}</b> },
      ]}
    />
  );
  return (
    <Section
      title={bidder ? 'Prepaid balance' : 'Prepaid balances'}
      about="From its first top-up, a seller's campaigns spend its balance, and stop when that runs out."
      actions={isAdmin && <TopUpButton bidder={bidder} />}
    >
      <Loaded query={pages} height={24}>
        {() => (balances.length > 0 ? table : <Text size="sm">There has been no top-up.</Text>)}
      </Loaded>
      <MoreButton query={pages} />
      {bidder && balances.length > 0 && <TopUps bidder={bidder} />}
    </Section>
  );
}

function TopUps({ bidder }: { bidder: string }): ReactNode {
  const { market, path, price } = useMarket();
  const pages = usePages(['top-ups', path, bidder], (after) =>
    unwrap(
      client.GET('/v1/markets/{market}/balances/{bidder}', {
        params: {
          path: { ...path, bidder },
          query: { after, limit: PAGE_SIZE },
        },
      }),
    ),
  );
  return (
    <>
      <Loaded query={pages} height={80}>
        {(data) => (
          <DataTable
            label="Top-ups"
            rows={data.pages.flatMap(({ topUps }) => topUps)}
            pageSize={data.pages.length * PAGE_SIZE}
            columns={[
              { title: 'Topped up', cell: ({ at }) => formatMarketTime(market, at) },
              { title: 'Amount', kind: 'figure', cell: ({ amount }) => price(amount) },
              { title: 'Balance after', kind: 'figure', cell: ({ balance }) => price(balance) },
            ]}
          />
        )}
      </Loaded>
      <MoreButton query={pages} />
    </>
  );
}
