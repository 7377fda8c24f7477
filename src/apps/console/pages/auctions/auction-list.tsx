import { Anchor, Badge, Button, Group, TextInput } from '@mantine/core';
import { useInputState } from '@mantine/hooks';
import { RefreshCw, Search } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, useLocation } from 'wouter';
import { toolsFor } from '../../formats/registry.js';
import { DataTable } from '../../parts/data-table.js';
import { Page, Section } from '../../parts/layout.js';
import { Empty, Loaded } from '../../parts/states.js';
import { type Answer, api } from '../../shared/api.js';
import { useMarket, useParty } from '../../shared/context.js';
import { formatNumber, formatTime, modelName, NOTHING } from '../../shared/text.js';
import { useAddressQuery } from '../../shared/address.js';
import { auctionsAddress } from './address.js';
import { Filters, isFiltered, searchOf } from './filters.js';

type Found = Answer<'/v1/markets/{market}/auctions'>;

const PAGE_SIZE = 20;
/** The service pages only towards older auctions, so the address keeps the way back, as far as it has room. */
const PAGES_REMEMBERED_MAX = 30;

export function AuctionList(): ReactNode {
  const { format, path } = useMarket();
  const party = useParty();
  const address = useAddressQuery();
  const query = api.useQuery('get', '/v1/markets/{market}/auctions', {
    params: {
      path,
      query: { ...searchOf(address), limit: PAGE_SIZE, after: address.getAll('after').at(-1) },
    },
  });
  const refresh = (
    <Button
      variant="default"
      size="xs"
      leftSection={<RefreshCw size={14} />}
      onClick={() => void query.refetch()}
    >
      Refresh
    </Button>
  );
  return (
    <Page
      title={format.words.auctions}
      about={
        party
          ? 'Open one to see your side of it, and what it charged.'
          : 'Open one to see why each bid won or lost, and what set the price.'
      }
    >
      <LookUp />
      <Section title="Newest first" actions={refresh}>
        <Filters address={address} />
        <Loaded query={query} height={420}>
          {({ auctions, next }) => (
            <>
              {auctions.length > 0 ? <Rows auctions={auctions} /> : <NoneFound next={next} />}
              <Paging next={next} />
            </>
          )}
        </Loaded>
      </Section>
    </Page>
  );
}

function LookUp(): ReactNode {
  const { href } = useMarket();
  const address = useAddressQuery();
  const [, navigate] = useLocation();
  const [id, setId] = useInputState('');
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        navigate(href(auctionsAddress(address, id.trim())));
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
  );
}

function NoneFound({ next }: Pick<Found, 'next'>): ReactNode {
  const address = useAddressQuery();
  if (next !== null) return <Empty title="None found so far">Choose “Older” to search further back.</Empty>;
  if (address.has('after')) return <Empty title="There are no older ones" />;
  return (
    <Empty title={isFiltered(address) ? 'No auction matches' : 'No auctions yet'}>
      Live auctions are listed here. Those of a bid log are used only for learning.
    </Empty>
  );
}

function Rows({ auctions }: Pick<Found, 'auctions'>): ReactNode {
  const { market, format, href, price } = useMarket();
  const party = useParty();
  const address = useAddressQuery();
  return (
    <DataTable
      label="Auctions"
      rows={auctions}
      pageSize={PAGE_SIZE}
      columns={[
        {
          title: 'Auction',
          cell: ({ id }) => (
            <Anchor component={Link} href={href(auctionsAddress(address, id))} size="sm">
              {id}
            </Anchor>
          ),
        },
        { title: 'When', cell: ({ createdAt }) => formatTime(createdAt) },
        auctions.some(({ publisher }) => publisher) && {
          title: 'Publisher',
          cell: ({ publisher }) => publisher,
        },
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
          cell: ({ revenue, priceUnit, winners }) => {
            if (winners === 0) return NOTHING;
            const amount = toolsFor({ ...market, priceUnit }).perUnit(price(revenue));
            return winners > 1 ? `${amount}, summed` : amount;
          },
        },
      ]}
    />
  );
}

function Paging({ next }: Pick<Found, 'next'>): ReactNode {
  const { href } = useMarket();
  const address = useAddressQuery();
  const trail = address.getAll('after');
  const link = (label: string, cursors: string[]): ReactNode => {
    const filters = [...address].filter(([name]) => name !== 'after');
    const query = new URLSearchParams([...filters, ...cursors.map((cursor) => ['after', cursor])]);
    return (
      <Button
        component={Link}
        href={href(auctionsAddress(query))}
        variant="default"
        size="xs"
        onClick={() => scrollTo(0, 0)}
      >
        {label}
      </Button>
    );
  };
  return (
    <Group gap="xs">
      {trail.length > 0 && link('Newest', [])}
      {trail.length > 1 && link('Newer', trail.slice(0, -1))}
      {next !== null && link('Older', [...trail, next].slice(-PAGES_REMEMBERED_MAX))}
    </Group>
  );
}
