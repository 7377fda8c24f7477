// What the list of statements and one bidder's statement have in common.
import type { ReactNode } from 'react';
import type { Column } from '../../parts/data-table.js';
import { Stats } from '../../parts/layout.js';
import type { Answer } from '../../shared/api.js';
import { type MarketTools, useMarket } from '../../shared/context.js';
import { formatNumber } from '../../shared/text.js';

type Month = Answer<'/v1/markets/{market}/statements'>;
type Line = Omit<Month['statements'][number], 'bidder' | 'days'>;

export function statementHref({ href }: MarketTools, bidder: string, month?: string): string {
  return href(`billing?${new URLSearchParams({ ...(month && { month }), bidder })}`);
}

export function MonthStats({
  total,
  prepaid,
  due,
  billedWins,
  closed,
}: Line & { closed: boolean }): ReactNode {
  const { price } = useMarket();
  return (
    <Stats
      stats={[
        { label: 'Total', value: price(total), note: 'After voids and refunds' },
        ...(prepaid === '0'
          ? []
          : [{ label: 'Due', value: price(due), note: `${price(prepaid)} was prepaid` }]),
        { label: 'Wins billed', value: formatNumber(billedWins) },
        closed
          ? { label: 'Month', value: 'Closed', note: 'Its figures will never change' }
          : { label: 'Month', value: 'Open', note: 'Its figures are final once it has ended' },
      ]}
    />
  );
}

export function amountColumns({ price }: MarketTools, lines: Line[]): (Column<Line> | false)[] {
  const hasPrepaid = lines.some(({ prepaid }) => prepaid !== '0');
  return [
    { title: 'Wins billed', kind: 'figure', cell: (line) => formatNumber(line.billedWins) },
    { title: 'Charged', kind: 'figure', cell: (line) => price(line.charged) },
    { title: 'Voided', kind: 'figure', cell: (line) => price(line.voided) },
    { title: 'Refunded', kind: 'figure', cell: (line) => price(line.refunded) },
    { title: 'Total', kind: 'figure', cell: (line) => <b>{price(line.total)}</b> },
    hasPrepaid && { title: 'Prepaid', kind: 'figure', cell: (line) => price(line.prepaid) },
    hasPrepaid && { title: 'Due', kind: 'figure', cell: (line) => <b>{price(line.due)}</b> },
  ];
}
