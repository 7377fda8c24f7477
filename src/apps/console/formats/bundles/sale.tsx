import { SimpleGrid } from '@mantine/core';
import { NumberField } from '../../parts/number-field.js';
import { nameOf } from '../../shared/paths.js';
import { SALE_WORDS, type SaleFormat } from '../../shared/sale-format.js';

type Bid = { values: Record<string, number> };

export const bundleSale: SaleFormat<Bid> = {
  words: { ...SALE_WORDS, reserve: 'Reserve for an item' },
  catalogueColumns: { floor: 'Reserve', cost: 'Worth to you unsold' },
  catalogueExample: 'Lot,Description,Reserve\n1,Spring fair,200\n2,Autumn fair,150\n',
  emptyBid: () => ({ values: {} }),
  BidFields: ({ asked, at }) => (
    <SimpleGrid cols={{ base: 1, xs: 2 }}>
      {asked.map((name) => (
        <NumberField
          key={name}
          label={name}
          unit="money"
          placeholder="No bid"
          {...at<number>('values', name)}
        />
      ))}
    </SimpleGrid>
  ),
  check: ({ values }, [first]) => ({
    [nameOf(['values', first])]:
      Object.values(values).every((value) => value === null) && 'Bid for at least one.',
  }),
  describeBid: ({ values }, price) =>
    Object.entries(values)
      .map(([name, value]) => `${price(value)} for ${name}`)
      .join(', '),
  missesReserve: ({ values }, reserve) => Object.values(values).some((value) => value < reserve),
  bidOfResult: ({ values = {} }) => ({ values }) as Bid,
  winningsOf: ({ items }) => (items as string[] | undefined)?.join(', '),
};
