import type { ReactNode } from 'react';
import { type Column, DataTable } from '../../parts/data-table.js';
import { Note } from '../../parts/details.js';
import { useMarket } from '../../shared/context.js';
import type { Lot } from '../../shared/sale-format.js';
import { NOTHING, sentence } from '../../shared/text.js';

/** What a catalogue said of a lot in words. Only the seller is sent it. */
export function descriptionOf({ features = {} }: Lot): string {
  return Object.values(features)
    .filter((value) => typeof value === 'string')
    .join(' · ');
}

export function Lots({ lots, more = [] }: { lots: Lot[]; more?: (Column<Lot> | false)[] }): ReactNode {
  const { format, price } = useMarket();
  const offerOf = (lot: Lot): string => format.sale.offerOf?.(lot) ?? '';
  return (
    <DataTable<Lot>
      label="Lots"
      rows={lots}
      keyOf={({ id }) => id}
      columns={[
        {
          title: 'Lot',
          cell: (lot) => (
            <>
              {lot.id}
              <Note>{descriptionOf(lot)}</Note>
            </>
          ),
        },
        lots.some(offerOf) && { title: 'Holds', cell: offerOf },
        {
          title: format.sale.words.reserve,
          kind: 'figure',
          cell: ({ reserve }) => (reserve ? price(reserve) : NOTHING),
        },
        lots.some(({ warning }) => warning) && {
          title: 'Check the reserve',
          kind: 'prose',
          cell: ({ warning }) => warning && sentence(warning),
        },
        ...more,
      ]}
    />
  );
}
