import { Card } from '@mantine/core';
import { Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { DataTable } from '../../parts/data-table.js';
import { NameLink, StatusBadge } from '../../parts/details.js';
import { FormButton } from '../../parts/form-button.js';
import { Page } from '../../parts/layout.js';
import { Empty, Loaded } from '../../parts/states.js';
import { useAddress } from '../../shared/address.js';
import { api, LIVE } from '../../shared/api.js';
import { useMarket } from '../../shared/context.js';
import { formatMarketTime } from '../../shared/market-time.js';
import { capitalised, formatNumber } from '../../shared/text.js';
import { Catalogue, NewSale } from './new-sale.js';
import { OneSale } from './one-sale.js';
import { useRunsSales } from './running.js';
import { STATUSES } from './words.js';

export function SalesPage(): ReactNode {
  const [{ name, new: planned, closesAt }] = useAddress();
  const runsSales = useRunsSales();
  if (name) return <OneSale key={name} name={name} />;
  return runsSales && planned && closesAt ? <Catalogue name={planned} closesAt={closesAt} /> : <AllSales />;
}

function AllSales(): ReactNode {
  const { market, format, path, href } = useMarket();
  const { words } = format.sale;
  const runsSales = useRunsSales();
  const query = api.useQuery('get', '/v1/markets/{market}/sales', { params: { path } }, LIVE);
  const add = runsSales && (
    <FormButton label={`New ${words.sale}`} width="md" leftSection={<Plus size={16} />}>
      {(close) => <NewSale taken={query.data?.sales.map(({ name }) => name) ?? []} onClose={close} />}
    </FormButton>
  );
  return (
    <Page
      title={words.sales}
      about={`A ${words.sale} takes sealed ${words.bid}s until its close. Until then nobody can read a price.`}
      actions={add}
    >
      <Card>
        <Loaded query={query}>
          {({ sales }) =>
            sales.length === 0 ? (
              <Empty title={`No ${words.sale}s yet`}>
                {runsSales && 'Open one from a spreadsheet with a row for each lot.'}
              </Empty>
            ) : (
              <DataTable
                label={words.sales}
                rows={sales}
                keyOf={({ name }) => name}
                columns={[
                  {
                    title: capitalised(words.sale),
                    cell: ({ name }) => <NameLink name={name} href={href(`sales?name=${name}`)} />,
                  },
                  { title: 'Status', cell: ({ status }) => <StatusBadge status={STATUSES[status]} /> },
                  { title: 'Close', cell: ({ closesAt }) => formatMarketTime(market, closesAt) },
                  { title: 'Lots', kind: 'figure', cell: ({ auctionCount }) => formatNumber(auctionCount) },
                ]}
              />
            )
          }
        </Loaded>
      </Card>
    </Page>
  );
}
