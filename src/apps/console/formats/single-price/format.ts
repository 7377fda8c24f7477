import type { Auction } from '../../../../core/formats/single-price/terms/request.js';
import { type ConsoleFormat, editable, exampleBids, SELLING } from '../../shared/format.js';
import { withAdsAsBids } from './ads-as-bids.js';
import { FIELDS, GROUPS, GUARD_RAILS } from './fields.js';
import { type Explained, isBid, SinglePriceOutcome } from './outcome.js';
import { singlePriceSale } from './sale.js';

const learning: ConsoleFormat['learning'] = {
  guardRails: GUARD_RAILS,
  isReplayable: true,
  log: ({ format }) => ({
    about:
      'It needs a column of bids. Columns for the auction, the bidder and a signal make the model better, and any other is learned from as a feature.',
    columns: {
      price: 'Bid',
      ...(format !== 'first-price' && { payment: 'Price paid for the lot' }),
      signal: 'Signal, such as an estimate',
      quality: 'Quality',
      floor_in_force: 'Floor at the time',
      bid_count: 'Number of bids',
    },
    options: {
      ...(format !== 'first-price' && {
        prices: { label: 'Prices are', values: { bids: 'Bids', paid: 'What was paid for each lot' } },
      }),
      pricing: {
        label: 'The bids were made in',
        values: { 'second-price': 'Second-price auctions', 'first-price': 'First-price auctions' },
      },
    },
  }),
};

export const myerson: ConsoleFormat<Auction, Explained> = {
  label: 'Learned ranking',
  about: 'Earns the most at unchanged bids. Reserves and the ranking are learned, so a lower bid can win.',
  words: SELLING,
  fields: FIELDS,
  groups: GROUPS,
  learning,
  sellsByOpenRtb: true,
  takesCampaigns: true,
  sale: singlePriceSale,
  Outcome: SinglePriceOutcome,
  editables: () => ({
    auction: [
      editable('Floor', 'money', 'floor'),
      editable('Winners allowed', 'whole', 'slots'),
      editable('Signal for all bids', 'number', 'signal'),
    ],
    bid: [
      editable('Bid', 'money', 'price'),
      editable('Signal', 'number', 'signal'),
      editable('Quality', 'number', 'quality'),
    ],
  }),
  example: () => ({ id: 'what-if', bids: exampleBids((price) => ({ price })) }),
  asCleared: (request, { bids }) => withAdsAsBids(request, bids.filter(isBid)),
};

export const secondPrice: typeof myerson = {
  ...myerson,
  label: 'Second price',
  about: 'The highest bid wins, and pays the next bid or a learned reserve.',
};

export const firstPrice: typeof myerson = {
  ...myerson,
  label: 'First price',
  about: 'The highest bid above a learned floor wins, and pays what it bid.',
  learning: { ...learning, isReplayable: false },
};
