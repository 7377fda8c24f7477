import type { ReactNode } from 'react';
import { Stats } from '../../parts/layout.js';
import { useMarket } from '../../shared/context.js';
import { counted, formatNumber, formatReturn } from '../../shared/text.js';
import { billedWinsOf } from './words.js';

interface Spend {
  wins: number;
  billedWins: number;
  spent: number | string;
  purchases: number;
  sales: number | string;
}

export function SpendStats({ wins, billedWins, spent, purchases, sales }: Spend): ReactNode {
  const { market, money } = useMarket();
  return (
    <Stats
      stats={[
        { label: 'Spend', value: money(spent), note: 'After voids and refunds' },
        {
          label: billedWinsOf(market),
          value: formatNumber(billedWins),
          note: `From ${counted(wins, 'win')}`,
        },
        { label: 'Sales', value: money(sales), note: `${counted(purchases, 'item')} bought after a click` },
        {
          label: 'Return',
          value: formatReturn(Number(spent) > 0 ? Number(sales) / Number(spent) : null),
          note: 'Sales divided by spend',
        },
      ]}
    />
  );
}
