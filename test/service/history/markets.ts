// Small auctions of every format, with their rows worked out by hand.
import { clientFor, type Server } from '../../support/server.js';

export async function keyFor(server: Server, grant: object) {
  const { token } = await server.call('POST', '/v1/keys', { name: 'party', rights: ['read'], ...grant });
  return clientFor(server.url, token);
}

/** In each, `acme` wins and `rival` loses with the telltale figure 1.234567 or 9.876543, which sets no price. */
export const FORMATS = {
  'single-price': {
    settings: { format: 'second-price' },
    auction: {
      floor: 2,
      signal: 0.5,
      features: { site: 'a' },
      bids: [
        { bidder: 'acme', id: 'b1', seat: 's1', deal: 'd1', price: 3999999999.999999, features: { hour: 3 } },
        { bidder: 'rival', price: 1.234567, signal: 7 },
      ],
    },
    rows: [
      {
        bid: 'b1',
        seat: 's1',
        deal: 'd1',
        price: 3999999999.999999,
        reason: 'won',
        payment: 2,
        slot: 1,
        pricing: 'second-price',
        signal: 0.5,
        features: { site: 'a', hour: 3 },
      },
      { price: 1.234567, reason: 'below-floor', floor: 2, slot: null, signal: 7, features: { site: 'a' } },
    ],
    highestLoses: {
      bids: [
        { bidder: 'acme', price: 3, quality: 2 },
        { bidder: 'rival', price: 4 },
      ],
    },
    tie: { bids: ['acme', 'rival'].map((bidder) => ({ bidder, price: 3 })) },
  },
  'multi-unit': {
    settings: { format: 'pay-as-bid' },
    auction: {
      units: 3,
      bids: [
        { bidder: 'acme', ladder: [5, 5, 4] },
        { bidder: 'rival', steps: [{ price: 1.234567, quantity: 2 }] },
      ],
    },
    rows: [
      {
        price: 5,
        reason: 'filled',
        payment: 14,
        units: 3,
        supply: 3,
        steps: [
          { price: 5, quantity: 2 },
          { price: 4, quantity: 1 },
        ],
      },
      { price: 1.234567, reason: 'outbid', units: 0 },
    ],
    highestLoses: { units: 1, floor: 9, bids: [{ bidder: 'acme', ladder: [5] }] },
    tie: { units: 1, bids: ['acme', 'rival'].map((bidder) => ({ bidder, ladder: [3] })) },
  },
  bundles: {
    settings: { format: 'bundles', items: ['a', 'b'], bidders: 2, valuation: 'additive' },
    auction: {
      floor: 2,
      bids: [
        { bidder: 'acme', values: { a: 5, b: 4 } },
        { bidder: 'rival', values: { a: 1.234567 } },
      ],
    },
    rows: [
      { price: 9, reason: 'won', payment: 4, items: ['a', 'b'], values: { a: 5, b: 4 } },
      { price: 1.234567, reason: 'below-floor', items: null },
    ],
    highestLoses: { floor: 2, bids: [{ bidder: 'acme', values: { a: 5, b: 1 } }] },
    tie: { bids: ['acme', 'rival'].map((bidder) => ({ bidder, values: { a: 3 } })) },
  },
  procurement: {
    settings: { format: 'procurement', maxUnitPrice: 8, attributes: { days: { weight: 1 } } },
    auction: {
      lots: [{ id: 'milk', quantity: 10 }],
      bids: [
        { bidder: 'acme', price: 3, attributes: { days: 0 } },
        { bidder: 'rival', price: 9.876543, capacity: 4, attributes: { days: 0 } },
      ],
    },
    rows: [
      { price: 3, reason: 'filled', payment: 80, lot: 'milk', quantity: 10, attributes: { days: 0 } },
      { price: 9.876543, reason: 'above-max-unit-price', quantity: 0, capacity: 4 },
    ],
    highestLoses: {
      lots: [
        { id: 'milk', quantity: 1 },
        { id: 'eggs', quantity: 1 },
      ],
      bids: [
        { bidder: 'acme', lot: 'milk', price: 1, attributes: { days: 0 } },
        { bidder: 'acme', lot: 'eggs', price: 3, attributes: { days: 0 } },
        { bidder: 'rival', lot: 'eggs', price: 2, attributes: { days: 4 } },
      ],
    },
    tie: {
      lots: [{ id: 'milk', quantity: 1 }],
      bids: ['acme', 'rival'].map((bidder) => ({ bidder, price: 3, attributes: { days: 0 } })),
    },
  },
};

export const RIVALS_TRACES = /rival|1\.234567|9\.876543/;
