import { Button, Group, NativeSelect, TextInput } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link, useLocation } from 'wouter';
import { useMarket, useParty } from '../../shared/context.js';
import { auctionsAddress } from './address.js';

const FILTERS = ['bidder', 'publisher', 'show', 'before'];

export function isFiltered(address: URLSearchParams): boolean {
  return FILTERS.some((name) => address.has(name));
}

interface Search {
  bidder?: string;
  publisher?: string;
  before?: string;
  sold?: boolean;
  highestBidLost?: boolean;
}

const SHOWN: Record<string, Search> = {
  sold: { sold: true },
  unsold: { sold: false },
  upset: { highestBidLost: true },
};

/** The address holds a time as its field does, by the reader's own clock. */
export function searchOf(address: URLSearchParams): Search {
  const [bidder, publisher, show = '', before] = FILTERS.map((name) => address.get(name) || undefined);
  return { bidder, publisher, before: before && (new Date(before).toJSON() ?? before), ...SHOWN[show] };
}

export function Filters({ address }: { address: URLSearchParams }): ReactNode {
  const { format, href } = useMarket();
  const party = useParty();
  const [, navigate] = useLocation();
  const field = (name: string): object => ({
    name,
    defaultValue: address.get(name) ?? '',
    flex: '1 1 150px',
  });
  const shown = [
    { value: '', label: 'All' },
    { value: 'sold', label: 'With a winner' },
    { value: 'unsold', label: 'With no winner' },
    ...(party ? [] : [{ value: 'upset', label: 'Where the best price lost' }]),
  ];
  return (
    <form
      // Back and Forward change the address, and the fields must follow.
      key={String(address)}
      role="search"
      onSubmit={(event) => {
        event.preventDefault();
        const typed = [...new FormData(event.currentTarget)].map(([name, text]) => [
          name,
          (text as string).trim(),
        ]);
        navigate(href(auctionsAddress(new URLSearchParams(typed.filter(([, text]) => text)))));
      }}
    >
      <Group gap="xs" align="flex-end">
        {!party && <TextInput label="Bidder" placeholder="Exact name" {...field('bidder')} />}
        {!party && format.sellsByOpenRtb && (
          <TextInput label="Publisher" placeholder="Exact name" {...field('publisher')} />
        )}
        {party !== 'bidders' && <NativeSelect label="Show" data={shown} {...field('show')} />}
        <TextInput type="datetime-local" label="Before" {...field('before')} maw={240} />
        <Button type="submit" variant="default">
          Search
        </Button>
        {isFiltered(address) && (
          <Button component={Link} href={href('auctions')} variant="subtle">
            Clear
          </Button>
        )}
      </Group>
    </form>
  );
}
