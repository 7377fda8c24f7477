import { Button } from '@mantine/core';
import { FlaskConical } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { api } from '../../shared/api.js';
import { MarketContext, useMarket, useParty } from '../../shared/context.js';
import { toolsFor } from '../../formats/registry.js';
import { Page } from '../../parts/layout.js';
import { Loaded } from '../../parts/states.js';
import { formatTime } from '../../shared/text.js';
import { useAddressQuery } from '../../shared/address.js';
import { auctionsAddress } from './address.js';
import { AuctionList } from './auction-list.js';
import { Events } from './events.js';
import { clearedBy, Outcome } from './outcome.js';
import { OwnSide } from './own-side.js';

export function AuctionsPage(): ReactNode {
  const address = useAddressQuery();
  const id = address.get('id');
  return id ? <OneAuction id={id} list={auctionsAddress(address)} /> : <AuctionList />;
}

function OneAuction({ id, list }: { id: string; list: string }): ReactNode {
  const { market, format, path, href, price } = useMarket();
  const party = useParty();
  const query = api.useQuery('get', '/v1/markets/{market}/auctions/{id}', {
    params: { path: { ...path, id } },
  });
  const auction = query.data;
  const facts = auction && [
    formatTime(auction.createdAt),
    format.learning && party !== 'bidders' && clearedBy(auction),
    typeof auction.quotedReserve === 'number' && `Reserve quoted at ${price(auction.quotedReserve)}`,
    auction.test && 'Test traffic',
  ];
  return (
    <Page
      title={`Auction ${id}`}
      about={facts?.filter(Boolean).join(' · ')}
      actions={
        <>
          <Button component={Link} href={href(list)} variant="default">
            Back to the list
          </Button>
          {auction && !party && (
            <Button
              component={Link}
              href={href(`what-if?${new URLSearchParams({ id })}`)}
              leftSection={<FlaskConical size={16} />}
            >
              Try a what-if
            </Button>
          )}
        </>
      }
    >
      <Loaded query={query} height={320}>
        {({ events, request, ...explained }) => (
          // An auction from OpenRTB is priced by the thousand, whatever its market's unit.
          <MarketContext value={toolsFor({ ...market, priceUnit: explained.priceUnit })}>
            {party ? <OwnSide auction={explained} /> : <Outcome auction={explained} request={request} />}
            <Events events={events} hasWinners={explained.winners.length > 0} />
          </MarketContext>
        )}
      </Loaded>
    </Page>
  );
}
