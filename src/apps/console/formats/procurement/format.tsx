import type { ProcurementRequest } from '../../../../core/formats/procurement/mechanisms/request.js';
import { type ConsoleFormat, editable, exampleBids } from '../../shared/format.js';
import { AUDIT_FIELDS } from '../../shared/fields.js';
import { FIELDS, GROUPS } from './fields.js';
import { type Explained, ProcurementOutcome } from './outcome.js';
import { procurementSale } from './sale.js';

export const procurement: ConsoleFormat<ProcurementRequest, Explained> = {
  label: 'Procurement',
  about: 'You buy. Suppliers are scored on price and quality.',
  words: {
    auctions: 'Awards',
    total: 'Spend',
    added: 'Savings',
    bidders: 'suppliers',
    atCeiling: 'Paid about the same every day',
    gain: 'Saving at unchanged bids',
    sold: 'Awarded',
    earn: 'cost',
    earned: 'cost',
    gainSign: -1,
  },
  fields: FIELDS,
  groups: GROUPS,
  learning: {
    guardRails: AUDIT_FIELDS,
    isReplayable: true,
    log: ({ attributes = {} }) => ({
      about: 'It needs the unit price and the quantity that you asked for, and a column for each attribute.',
      columns: {
        bidder_id: 'Supplier',
        lot: 'Lot',
        quantity: 'Quantity asked for',
        price: 'Unit price',
        capacity: 'Most that it can supply',
        max_unit_price: 'Your highest price',
        ...Object.fromEntries(Object.keys(attributes).map((name) => [name, `Attribute: ${name}`])),
      },
    }),
  },
  sale: procurementSale,
  Outcome: ProcurementOutcome,
  editables: ({ attributes = {} }, { lots }) => ({
    auction: lots.map(({ id }, lot) => editable(`Units of ${id}`, 'whole', 'lots', lot, 'quantity')),
    bid: [
      editable('Price', 'money', 'price'),
      editable('Capacity', 'whole', 'capacity'),
      ...Object.keys(attributes).map((name) => editable(name, 'number', 'attributes', name)),
    ],
  }),
  example: ({ maxUnitPrice = 0, attributes = {} }) => ({
    id: 'what-if',
    lots: [{ id: 'the lot', quantity: 100 }],
    bids: exampleBids((price) => ({
      price: (maxUnitPrice * price) / 4,
      attributes: Object.fromEntries(Object.entries(attributes).map(([name, { target }]) => [name, target])),
    })),
  }),
};
