import { NumberField } from '../../parts/number-field.js';
import { SALE_WORDS, type SaleFormat } from '../../shared/sale-format.js';
import { counted } from '../../shared/text.js';

export const singlePriceSale: SaleFormat<{ price?: number }, { slots?: number }> = {
  words: SALE_WORDS,
  catalogueColumns: {
    signal: 'Estimate',
    reserve: 'Reserve',
    floor: 'Floor',
    cost: 'Worth to you unsold',
    slots: 'Winners',
  },
  catalogueExample: 'Lot,Description,Estimate,Reserve\n1,Pillar drill,400,250\n2,Pine dresser,300,\n',
  offerOf: ({ slots = 1 }) => (slots > 1 ? counted(slots, 'winner') : ''),
  emptyBid: () => ({}),
  BidFields: ({ at }) => (
    <NumberField label="Bid" unit="money" required data-autofocus {...at<number>('price')} />
  ),
  describeBid: (bid, price) => price(bid.price!),
  missesReserve: ({ price }, reserve) => price! < reserve,
  bidOfResult: ({ price }) => ({ price: Number(price) }),
};
