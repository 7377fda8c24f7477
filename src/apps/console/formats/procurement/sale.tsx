import { Divider, SimpleGrid } from '@mantine/core';
import { Fragment, type ReactNode } from 'react';
import type {
  ProcurementBid,
  ProcurementRequest,
} from '../../../../core/formats/procurement/mechanisms/request.js';
import { NumberField } from '../../parts/number-field.js';
import type { BidFieldsProps, Price, SaleFormat } from '../../shared/sale-format.js';
import { counted, formatNumber } from '../../shared/text.js';

type Quote = Omit<ProcurementBid, 'bidder'>;
type Tender = Pick<ProcurementRequest, 'lots'>;

const isPriced = ({ price }: Quote): boolean => typeof price === 'number';

function QuoteFields({ lot: { lots }, asked, at }: BidFieldsProps<Tender>): ReactNode {
  return lots.map(({ id, quantity }, place) => {
    const field = (...path: string[]): ReturnType<typeof at<number>> => at<number>('bids', place, ...path);
    const isQuoted = lots.length === 1 || typeof field('price').value === 'number';
    return (
      <Fragment key={id}>
        {lots.length > 1 && <Divider label={`${id}: ${counted(quantity, 'unit')}`} labelPosition="left" />}
        <SimpleGrid cols={{ base: 1, xs: 2 }}>
          <NumberField label="Price of a unit" unit="money" required={isQuoted} {...field('price')} />
          <NumberField
            label="Most units"
            unit="whole"
            min={1}
            placeholder={`All ${formatNumber(quantity)}`}
            {...field('capacity')}
          />
          <NumberField
            label="Smallest order"
            unit="whole"
            max={quantity}
            placeholder="Any"
            {...field('minQuantity')}
          />
          <NumberField label="Fixed charge" unit="money" placeholder="None" {...field('fixedCharge')} />
          {asked.map((name) => (
            <NumberField
              key={name}
              label={name}
              min={-Infinity}
              required={isQuoted}
              {...field('attributes', name)}
            />
          ))}
        </SimpleGrid>
      </Fragment>
    );
  });
}

function describeQuote(
  { price: unitPrice, capacity, minQuantity, fixedCharge, attributes = {} }: Quote,
  price: Price,
): string {
  return [
    unitPrice !== undefined && `${price(unitPrice)} a unit`,
    capacity !== undefined && `up to ${formatNumber(capacity)}`,
    minQuantity && `at least ${formatNumber(minQuantity)}`,
    fixedCharge && `${price(fixedCharge)} fixed`,
    ...Object.entries(attributes).map(([name, value]) => `${name} ${formatNumber(value)}`),
  ]
    .filter(Boolean)
    .join(', ');
}

export const procurementSale: SaleFormat<{ bids: Quote[] }, Tender> = {
  words: {
    sales: 'Tenders',
    sale: 'tender',
    bid: 'quote',
    bidder: 'Supplier',
    reserve: 'Most paid for a unit',
    payment: 'Is paid',
    missedReserve: 'A price above the most that is paid cannot win.',
  },
  catalogueColumns: { quantity: 'Quantity', maxUnitPrice: 'Most paid for a unit' },
  catalogueExample:
    'Lot,Description,Quantity,Max unit price\n1,Pallets to the coast,100,9.50\n2,Pallets inland,250,\n',
  offerOf: ({ lots }) =>
    lots
      .map(({ id, quantity }) => counted(quantity, 'unit') + (lots.length > 1 ? ` of ${id}` : ''))
      .join(', '),
  emptyBid: ({ lots }) => ({ bids: lots.map(({ id }) => ({ lot: id })) }),
  BidFields: QuoteFields,
  check: ({ bids }) => ({
    'bids[0].price': !bids.some(isPriced) && 'Quote for at least one lot.',
    ...Object.fromEntries(
      bids.flatMap(({ minQuantity, capacity }, at) =>
        (minQuantity ?? 0) > (capacity ?? Infinity)
          ? [[`bids[${at}].minQuantity`, 'Cannot be above “Most units”.']]
          : [],
      ),
    ),
  }),
  bodyOf: ({ bids }) => ({ bids: bids.filter(isPriced) }),
  describeBid: ({ bids }, price) =>
    bids.map((quote) => (bids.length > 1 ? `${quote.lot}: ` : '') + describeQuote(quote, price)).join('; '),
  missesReserve: ({ bids }, reserve) => bids.some(({ price }) => price! > reserve),
  bidOfResult: ({ price, capacity, attributes }) => ({ bids: [{ price, capacity, attributes } as Quote] }),
  winningsOf: ({ quantity }) => counted(Number(quantity), 'unit'),
  hasAward: true,
};
