import { Anchor, Badge, Button, Group, TextInput } from '@mantine/core';
import { useInputState } from '@mantine/hooks';
import { FlaskConical, RefreshCw, Search } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, useSearchParams } from 'wouter';
import { api } from '../../shared/api.js';
import { MarketContext, useMarket, useParty } from '../../shared/context.js';
import { toolsFor } from '../../formats/registry.js';
import { DataTable } from '../../parts/data-table.js';
import { Page, Section } from '../../parts/layout.js';
import { Empty, Loaded } from '../../parts/states.js';
import { formatNumber, formatTime, modelName, NOTHING } from '../../shared/text.js';
import { useAuctionId } from './auction-id.js';
import { Events } from './events.js';
import { Outcome } from './outcome.js';
import { OwnSide } from './own-side.js';

const LISTED = 150;

export function AuctionsPage(): ReactNode {
  const id = useAuctionId();
  return id ? <OneAuction id={id} /> : <RecentAuctions />;
}

function RecentAuctions(): ReactNode {
  const { market, format, path, href, price } = useMarket();
  const party = useParty();
  const [, setSearch] = useSearchParams();
  const [id, setId] = useInputState('');
  const [localTime, setLocalTime] = useInputState('');
  const before = new Date(localTime).getFullYear() >= 2000 ? new Date(localTime).toISOString() : undefined;
  const query = api.useQuery('get', '/v1/markets/{market}/auctions', {
    params: { path, query: { limit: LISTED, before } },
  });
  return (
    <Page
      title={format.words.auctions}
      about={
        party
          ? 'Open one to see your side of it, and what it charged.'
          : 'Open one to see why each bid won or lost, and what set the price.'
      }
    >
      <form
        onSubmit={(event) => {
          event.preventDefault();
          setSearch({ id: id.trim() });
        }}
      >
        <Group gap="xs" wrap="nowrap" maw={560}>
          <TextInput
            flex={1}
            aria-label="Auction id"
            placeholder="Auction id"
            required
            leftSection={<Search size={16} />}
            value={id}
            onChange={setId}
          />
          <Button type="submit">Look up</Button>
        </Group>
      </form>
      <Section
        title="Newest first"
        actions={
          <>
            <TextInput
              type="datetime-local"
              size="xs"
              aria-label="Before"
              leftSection="Before"
              leftSectionWidth={56}
              fz="xs"
              value={localTime}
              onChange={setLocalTime}
            />
            <Button
              variant="default"
              size="xs"
              leftSection={<RefreshCw size={14} />}
              onClick={() => void query.refetch()}
            >
              Refresh
            </Button>
          </>
        }
      >
        <Loaded query={query} height={420}>
          {({ auctions }) =>
            auctions.length === 0 ? (
              <Empty title={before ? 'No auctions before then' : 'No auctions yet'}>
                Live auctions are listed here. Those of a bid log are used only for learning.
              </Empty>
            ) : (
              <DataTable
                label="Auctions"
                rows={auctions}
                columns={[
                  {
                    title: 'Auction',
                    cell: (auction) => (
                      <Anchor
                        component={Link}
                        href={href(`auctions?${new URLSearchParams({ id: auction.id })}`)}
                        size="sm"
                      >
                        {auction.id}
                      </Anchor>
                    ),
                  },
                  { title: 'When', cell: ({ createdAt }) => formatTime(createdAt) },
                  format.learning !== undefined &&
                    party !== 'bidders' && {
                      title: 'Cleared by',
                      cell: ({ holdout, model }) =>
                        holdout ? <Badge color="yellow">Holdout</Badge> : modelName(model),
                    },
                  { title: 'Bids', kind: 'figure', cell: ({ bids }) => formatNumber(bids) },
                  { title: 'Winners', kind: 'figure', cell: ({ winners }) => formatNumber(winners) },
                  {
                    title: 'Cleared at',
                    kind: 'figure',
                    cell: ({ revenue, priceUnit, winners }) =>
                      winners === 0 ? NOTHING : toolsFor({ ...market, priceUnit }).perUnit(price(revenue)),
                  },
                ]}
              />
            )
          }
        </Loaded>
      </Section>
    </Page>
  );
}

function OneAuction({ id }: { id: string }): ReactNode {
  const { market, format, path, href, price } = useMarket();
  const party = useParty();
  const query = api.useQuery('get', '/v1/markets/{market}/auctions/{id}', {
    params: { path: { ...path, id } },
  });
  const auction = query.data;
  const facts = auction && [
    formatTime(auction.createdAt),
    format.learning &&
      party !== 'bidders' &&
      (auction.holdout
        ? 'In the holdout or on a day off, so cleared without the model'
        : auction.model
          ? `Cleared by model ${auction.model}`
          : 'Cleared without a model'),
    typeof auction.quotedReserve === 'number' && `Reserve quoted at ${price(auction.quotedReserve)}`,
    auction.test && 'Test traffic',
  ];
  return (
    <Page
      title={`Auction ${id}`}
      about={facts?.filter(Boolean).join(' · ')}
      actions={
        <>
          <Button component={Link} href={href('auctions')} variant="default">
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
