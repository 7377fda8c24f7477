import { Alert } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Column } from '../../parts/data-table.js';
import { BackButton } from '../../parts/details.js';
import { Page, Section, Stats } from '../../parts/layout.js';
import { useSearchBox } from '../../parts/search.js';
import { Empty, Loaded } from '../../parts/states.js';
import { api, LIVE } from '../../shared/api.js';
import { useHas, useMarket } from '../../shared/context.js';
import { formatMarketTime, marketTime, timeIn } from '../../shared/market-time.js';
import { matches } from '../../shared/names.js';
import type { Lot, Sale } from '../../shared/sale-format.js';
import { capitalised, formatNumber } from '../../shared/text.js';
import { BidActions, OwnReceipts } from './bids.js';
import { descriptionOf, Lots } from './lots.js';
import { Results } from './results.js';
import { RunningActions, useRunsSales } from './running.js';
import { SALE_ROUTE, STATUSES } from './words.js';

/** Every lot is sent each time, so a larger sale is read less often. */
const LOTS_PER_REFRESH = 1_000;

function refreshMsOf(sale: Sale | undefined): number | false {
  if (sale?.status === 'closed' || sale?.status === 'cancelled') return false;
  return LIVE.refetchInterval * Math.ceil((sale?.auctionCount ?? 1) / LOTS_PER_REFRESH);
}

export function OneSale({ name }: { name: string }): ReactNode {
  const { market, format, path, href } = useMarket();
  const { words } = format.sale;
  const runsSales = useRunsSales();
  const query = api.useQuery(
    'get',
    SALE_ROUTE,
    { params: { path: { ...path, sale: name } } },
    {
      refetchInterval: ({ state }) => refreshMsOf(state.data),
    },
  );
  const { data } = query;
  const closedAt = data?.status === 'closed' && formatMarketTime(market, data.closesAt);
  return (
    <Page
      title={name}
      about={
        data && [`A ${words.sale}`, closedAt ? `Closed on ${closedAt}` : STATUSES[data.status][1]].join(' · ')
      }
      actions={
        <>
          {runsSales && data?.status === 'open' && <RunningActions sale={data} />}
          <BackButton href={href('sales')} />
        </>
      }
    >
      <Loaded query={query} height={420}>
        {(sale) => {
          if (sale.status === 'closed') return <Results sale={sale} />;
          if (sale.status !== 'cancelled') return <OpenSale sale={sale} />;
          return (
            <Empty title="It was called off">Its {words.bid}s were deleted unread, and nobody won.</Empty>
          );
        }}
      </Loaded>
    </Page>
  );
}

function OpenSale({ sale }: { sale: Sale }): ReactNode {
  const { market, format } = useMarket();
  const { words } = format.sale;
  const [search, searchBox] = useSearchBox('Find a lot');
  const mayBid = [useHas('bid'), useRunsSales()].includes(true) && sale.status === 'open';
  const { auctions, receipts } = sale;
  const lots = (auctions as Lot[]).filter((lot) => matches(search, lot.id, descriptionOf(lot)));
  const bidFor = receipts
    ? new Set(receipts.map(({ auction }) => auction)).size
    : auctions.filter(({ bids }) => bids).length;
  const bidsColumn: Column<Lot> = receipts
    ? { title: `Your ${words.bid}`, cell: (lot) => <OwnReceipts sale={sale} lot={lot} /> }
    : { title: `${capitalised(words.bid)}s`, kind: 'figure', cell: ({ bids = 0 }) => formatNumber(bids) };
  return (
    <>
      {sale.status === 'closing' && (
        <Alert role="status" color="yellow" title="It has closed">
          The results will appear here as soon as every lot is decided.
        </Alert>
      )}
      <Stats
        stats={[
          {
            label: 'Closes',
            value: capitalised(marketTime(market, sale.closesAt).toRelative({ base: timeIn(market) }) ?? ''),
            note: formatMarketTime(market, sale.closesAt),
          },
          {
            label: receipts ? `Lots with your ${words.bid}` : `Lots with a ${words.bid}`,
            value: `${formatNumber(bidFor)} of ${formatNumber(auctions.length)}`,
            note: `Until the close nobody can read a price, not even ${receipts ? 'your own' : 'you'}`,
          },
        ]}
      />
      <Section title="Lots" actions={searchBox}>
        {lots.length === 0 ? (
          <Empty title="No lot matches" />
        ) : (
          <Lots
            lots={lots}
            more={[
              bidsColumn,
              mayBid && {
                title: 'Actions',
                kind: 'actions',
                cell: (lot) => <BidActions sale={sale} lot={lot} />,
              },
            ]}
          />
        )}
      </Section>
    </>
  );
}
