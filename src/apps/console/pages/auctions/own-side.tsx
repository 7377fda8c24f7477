import type { ReactNode } from 'react';
import { adColumns, WHO_AND_RESULT } from '../../parts/bid-table.js';
import { DataTable } from '../../parts/data-table.js';
import { Section } from '../../parts/layout.js';
import { useMarket } from '../../shared/context.js';
import { outcomeInWords } from '../../shared/reasons.js';
import { formatNumber, NOTHING } from '../../shared/text.js';

interface Row {
  bidder: string;
  campaign?: string;
  item?: string;
  won: boolean;
  reason?: string;
  price?: number;
  payment?: number;
  units?: number;
  quantity?: number;
}

const unitsOf = ({ units, quantity }: Row): number | undefined => units ?? quantity;

/** An auction as a limited key sees it, in any format: a bidder's own bids, or a publisher's winners. */
export function OwnSide({
  auction: { bids, winners },
}: {
  auction: { bids?: Row[]; winners: Omit<Row, 'won'>[] };
}): ReactNode {
  const { format, price, perUnit } = useMarket();
  const rows: Row[] = bids ?? winners.map((winner) => ({ ...winner, won: true }));
  const optional = (amount: number | undefined): string => (amount === undefined ? NOTHING : price(amount));
  if (rows.length === 0) return <Section title="Nothing is sold" />;
  const title = bids ? 'Your bids' : 'Winners';
  return (
    <Section title={title}>
      <DataTable<Row>
        label={title}
        rows={rows}
        columns={[
          ...WHO_AND_RESULT,
          ...adColumns(rows),
          bids !== undefined && { title: perUnit('Bid'), kind: 'figure', cell: (row) => optional(row.price) },
          rows.some((row) => unitsOf(row) !== undefined) && {
            title: 'Units won',
            kind: 'figure',
            cell: (row) => formatNumber(unitsOf(row) ?? 0),
          },
          {
            title: perUnit(bids ? format.sale.words.payment : 'Your part'),
            kind: 'figure',
            cell: ({ payment }) => optional(payment),
          },
          bids !== undefined && {
            title: 'Why',
            kind: 'prose',
            cell: ({ reason }) => reason && outcomeInWords(reason),
          },
        ]}
      />
    </Section>
  );
}
