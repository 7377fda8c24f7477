import { Text } from '@mantine/core';
import { useDebouncedValue } from '@mantine/hooks';
import type { ReactNode } from 'react';
import { unwrap } from '../../../client/index.js';
import { DataTable } from '../../parts/data-table.js';
import { NameLink } from '../../parts/details.js';
import { FormButton } from '../../parts/form-button.js';
import { Section } from '../../parts/layout.js';
import type { MonthProps } from '../../parts/month.js';
import { MoreButton, usePages } from '../../parts/more.js';
import { useSearchBox } from '../../parts/search.js';
import { Loaded } from '../../parts/states.js';
import { client } from '../../shared/api.js';
import { useIsAdmin, useMarket } from '../../shared/context.js';
import { marketTime } from '../../shared/market-time.js';
import { words } from '../../shared/text.js';
import { ChargesCsv } from './downloads.js';
import { type Charge, Refund } from './refund.js';

const PAGE_SIZE = 20;
const TYPING_PAUSE_MS = 400;

export function Charges({ bidder, month, days }: MonthProps & { bidder: string }): ReactNode {
  const { path } = useMarket();
  const [typed, searchBox] = useSearchBox("An auction's id");
  const [auction] = useDebouncedValue(typed.trim() || undefined, TYPING_PAUSE_MS);
  const query = { ...days, bidder, auction, limit: PAGE_SIZE };
  const pages = usePages(['charges', path, query], (after) =>
    unwrap(client.GET('/v1/markets/{market}/charges', { params: { path, query: { ...query, after } } })),
  );
  const actions = (
    <>
      {searchBox}
      <ChargesCsv month={month} days={days} bidder={bidder} />
    </>
  );
  return (
    <Section
      title="Charges"
      about="Oldest first. An auction's page shows why it cost that much."
      actions={actions}
    >
      <Loaded query={pages}>
        {(data) => {
          const charges = data.pages.flatMap((page) => page.charges);
          if (charges.length > 0) return <ChargeTable charges={charges} />;
          // A page ends once the service has looked through many charges, even if it found none.
          return (
            <Text size="sm">
              {pages.hasNextPage ? 'None so far. There are more to look through.' : 'There are none.'}
            </Text>
          );
        }}
      </Loaded>
      <MoreButton query={pages} />
    </Section>
  );
}

function ChargeTable({ charges }: { charges: Charge[] }): ReactNode {
  const { market, href, price } = useMarket();
  const auctionHref = ({ auction }: Charge): string =>
    href(`auctions?${new URLSearchParams({ id: auction })}`);
  return (
    <DataTable
      label="Charges"
      rows={charges}
      pageSize={charges.length}
      keyOf={({ id }) => id}
      columns={[
        {
          title: `When (${market.timeZone})`,
          cell: ({ at }) => marketTime(market, at).toFormat('d MMM, HH:mm:ss'),
        },
        {
          title: 'Auction',
          cell: (charge) => <NameLink name={charge.auction} href={auctionHref(charge)} />,
        },
        { title: 'For', cell: ({ type }) => words(type) },
        charges.some(({ campaign }) => campaign) && { title: 'Campaign', cell: ({ campaign }) => campaign },
        charges.some(({ item }) => item) && { title: 'Item', cell: ({ item }) => item },
        { title: 'Amount', kind: 'figure', cell: ({ amount }) => price(amount) },
        charges.some(({ reason }) => reason) && {
          title: 'Reason',
          kind: 'prose',
          cell: ({ reason }) => reason,
        },
        useIsAdmin() && {
          title: 'Actions',
          kind: 'actions',
          cell: (charge) =>
            Number(charge.amount) > 0 && (
              <FormButton
                label="Refund"
                title={`Refund ${charge.bidder}`}
                width="md"
                variant="default"
                size="xs"
              >
                {(close) => <Refund charge={charge} onClose={close} />}
              </FormButton>
            ),
        },
      ]}
    />
  );
}
