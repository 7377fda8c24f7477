import { Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { DataTable } from '../../parts/data-table.js';
import { Section } from '../../parts/layout.js';
import { useMarket } from '../../shared/context.js';
import { formatTime, words } from '../../shared/text.js';

const WHEN_BILLED = {
  sale: 'Each win was billed with the auction.',
  click: 'A win is billed by its first click.',
  thousand: 'A win is billed by its first impression, at a thousandth of its price for each one shown.',
};

/** What followed an auction, and what each event added to the bill. */
export function Events({ events, hasWinners }: { events: object[]; hasWinners: boolean }): ReactNode {
  const { market, price } = useMarket();
  if (!hasWinners) return null;
  const rows = events as Record<string, string>[];
  return (
    <Section title="What followed" about={WHEN_BILLED[market.priceUnit ?? 'sale']}>
      {rows.length === 0 ? (
        <Text size="sm">No event has been reported.</Text>
      ) : (
        <DataTable
          label="What followed"
          rows={rows}
          columns={[
            { title: 'When', cell: ({ createdAt }) => formatTime(createdAt) },
            { title: 'Event', cell: ({ type }) => words(type) },
            { title: 'Bidder', cell: ({ bidder }) => bidder },
            { title: 'Charged', kind: 'figure', cell: ({ charged }) => price(charged) },
            rows.some(({ reason }) => reason) && {
              title: 'Reason',
              kind: 'prose',
              cell: ({ reason }) => reason,
            },
          ]}
        />
      )}
    </Section>
  );
}
