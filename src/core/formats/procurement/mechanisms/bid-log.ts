import { getOrCreate } from '../../../base/groups.js';
import { LIMITS } from '../../../base/limits.js';
import { fromMicros, toMicros } from '../../../base/money.js';
import type { SampleBuilder } from '../../../samples/builder.js';
import type { ColumnSpec, LogLayout } from '../../../samples/layout.js';
import {
  COLUMN,
  filterAuctions,
  labelAt,
  normalName,
  numberAt,
  type Samples,
} from '../../../samples/table.js';
import { addOffer, attributesOf, type Lot, totalCostMicros, weighPoints } from './lots.js';
import { awardAll, type Mechanism, mechanismInForce } from './model.js';
import type { ProcurementRequest, ProcurementSettings } from './request.js';
import { hasTerms } from './terms.js';

export const BID_COLUMNS: ColumnSpec[] = [
  {
    name: COLUMN.bidder,
    kind: 'label',
    aliases: ['supplier', 'supplier name', 'vendor', 'carrier', 'bidder'],
  },
  { name: 'lot', kind: 'label', aliases: ['lot id'] },
  {
    name: 'quantity',
    kind: 'integer',
    required: true,
    minimum: 1,
    maximum: LIMITS.unitsMax,
    aliases: ['demand'],
  },
  { name: 'price', kind: 'amount', required: true, aliases: ['unit price', 'price per unit', 'unit cost'] },
  { name: 'capacity', kind: 'integer', minimum: 0, maximum: LIMITS.unitsMax },
  { name: 'max_unit_price', kind: 'amount' },
];

/** The terms of a bid, as people head them. */
export const TERM_COLUMNS: ColumnSpec[] = [
  {
    name: 'min_quantity',
    kind: 'integer',
    minimum: 0,
    maximum: LIMITS.unitsMax,
    aliases: [
      'moq',
      ...['min', 'minimum'].flatMap((least) =>
        ['order', 'qty', 'quantity', 'order qty', 'order quantity', 'units'].map(
          (what) => `${least} ${what}`,
        ),
      ),
      ...['qty', 'quantity'].flatMap((what) => [
        `from ${what}`,
        `${what} from`,
        `${what} break`,
        `break ${what}`,
      ]),
    ],
  },
  {
    name: 'fixed_charge',
    mayBeFree: true,
    kind: 'amount',
    aliases: ['fixed', 'delivery', 'shipping', 'freight', 'carriage', 'setup', 'tooling'].flatMap((what) =>
      ['charge', 'charges', 'cost', 'costs', 'fee'].map((word) => `${what} ${word}`),
    ),
  },
  {
    name: 'supplier_charge',
    mayBeFree: true,
    kind: 'amount',
    aliases: ['supplier fee', 'account fee', 'onboarding fee', 'onboarding cost', 'charge per supplier'],
  },
  {
    name: 'discount_from',
    kind: 'integer',
    minimum: 0,
    aliases: ['discount qty', 'discount quantity', 'discount threshold', 'bulk qty'],
  },
];

/** Set on the rows of a live tender that had terms of any kind. */
const HAS_TERMS = 'has terms';

/** Those that the market does not weigh as attributes. */
export function termColumnsOf(settings: ProcurementSettings): ColumnSpec[] {
  const taken = new Set(attributesOf(settings).map(({ name }) => normalName(name)));
  return TERM_COLUMNS.filter(({ name }) => !taken.has(normalName(name)));
}

/** A unit price beside a minimum order or a charge is not the cost of a unit, so nothing is learned from such a tender. */
function hadTerms(samples: Samples, auction: number, settings: ProcurementSettings): boolean {
  return [HAS_TERMS, ...termColumnsOf(settings).map(({ name }) => name)].some((name) =>
    samples.numbers
      .get(name)
      ?.subarray(samples.starts[auction], samples.starts[auction + 1])
      .some((value) => value > (name === 'min_quantity' ? 1 : 0)),
  );
}

export function plainTenders(samples: Samples, settings: ProcurementSettings): Samples {
  return filterAuctions(samples, (_, auction) => !hadTerms(samples, auction, settings));
}

export function logLayout(settings: ProcurementSettings): LogLayout {
  const [minimum, maximum] = [-LIMITS.attributeSizeMax, LIMITS.attributeSizeMax];
  const attributes = attributesOf(settings).map(({ name }): ColumnSpec => ({
    name,
    kind: 'number',
    required: true,
    minimum,
    maximum,
  }));
  return { columns: [...BID_COLUMNS, ...termColumnsOf(settings), ...attributes], otherColumns: 'ignored' };
}

export function addSamples(
  { request }: { request: ProcurementRequest },
  builder: SampleBuilder,
  addRow: (bidder: string, place: number) => void,
): void {
  const lots = new Map<string | undefined, ProcurementRequest['lots'][number]>(
    request.lots.map((lot) => [lot.id, lot]),
  );
  const isMarked = hasTerms(request);
  for (const [place, bid] of request.bids.entries()) {
    const lot = lots.get(bid.lot) ?? request.lots[0];
    addRow(bid.bidder, place);
    builder.setLabel('lot', lot.id);
    builder.setNumber('quantity', lot.quantity);
    builder.setNumber('price', toMicros(bid.price ?? 0));
    if (isMarked) builder.setNumber(HAS_TERMS, 1);
    builder.setNumber('capacity', bid.capacity);
    if (lot.maxUnitPrice !== undefined) builder.setNumber('max_unit_price', toMicros(lot.maxUnitPrice));
    for (const name in bid.attributes) builder.setNumber(name, bid.attributes[name]);
  }
}

/** The lots of each sampled auction, under today's settings. An attribute added since counts as on target. A tender with terms has none. */
export function sampledLots(samples: Samples, settings: ProcurementSettings): Lot[][] {
  const rules = attributesOf(settings);

  return Array.from({ length: samples.auctionCount }, (_, auction) => {
    if (hadTerms(samples, auction, settings)) return [];
    const lots = new Map<string, Lot>();
    for (let row = samples.starts[auction]; row < samples.starts[auction + 1]; row++) {
      const id = labelAt(samples.labels.get('lot'), row) ?? '';
      const lot = getOrCreate(lots, id, () => ({
        auctionId: String(numberAt(samples, COLUMN.auction, row) ?? auction),
        id,
        quantity: numberAt(samples, 'quantity', row) ?? 1,
        capMicros: Math.min(
          toMicros(settings.maxUnitPrice),
          numberAt(samples, 'max_unit_price', row) ?? Infinity,
        ),
        offers: [],
      }));
      addOffer(lot, rules, row, {
        bidder: labelAt(samples.labels.get(COLUMN.bidder), row) ?? `#${row - samples.starts[auction] + 1}`,
        price: fromMicros(numberAt(samples, 'price', row) ?? Infinity),
        capacity: numberAt(samples, 'capacity', row) ?? Infinity,
        attributes: Object.fromEntries(
          rules.map(({ name, target }) => [name, numberAt(samples, name, row) ?? target]),
        ),
      });
    }
    for (const lot of lots.values()) weighPoints(lot, settings);
    return [...lots.values()];
  });
}

/** Minus the total cost of each auction. */
export async function gainsOf(auctions: Lot[][], mechanism: Mechanism): Promise<Float64Array> {
  await awardAll(auctions.flat(), mechanism);
  return Float64Array.from(auctions, (lots) => lots.reduce((gain, lot) => gain - totalCostMicros(lot), 0));
}

export function replay(
  samples: Samples,
  settings: ProcurementSettings,
  model: Mechanism | null,
): Promise<Float64Array> {
  return gainsOf(sampledLots(samples, settings), mechanismInForce(settings, model));
}
