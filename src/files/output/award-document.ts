/** A tender's award with all that it rests on, as a spreadsheet and as a page. */
import { addToGroup } from '../../core/base/groups.js';
import { fromMicros, toDecimalString, toMicros } from '../../core/base/money.js';
import { sum } from '../../core/base/statistics.js';
import type {
  ExplainedBid,
  TenderExplanation,
  Tranche,
} from '../../core/formats/procurement/mechanisms/explain.js';
import { attributesOf } from '../../core/formats/procurement/mechanisms/lots.js';
import { pricePercentOf } from '../../core/formats/procurement/mechanisms/points.js';
import type {
  ProcurementBid,
  ProcurementRequest,
  ProcurementSettings,
} from '../../core/formats/procurement/mechanisms/request.js';
import { supplierChargesOf } from '../../core/formats/procurement/mechanisms/terms.js';
import { capOf, constraintsOf, ruleOf, supplierLimitsOf, weightsOf } from './award-rules.js';
import type { Block } from './page.js';
import { type Cell, present, type Table } from './table.js';

/** A row of a file that was not taken as a quote. */
export interface LeftOut {
  line: number;
  supplier: string;
  lot: string;
  price: number | null;
  why: string;
}

export interface AwardDocument extends TenderExplanation {
  request: ProcurementRequest;
  settings: ProcurementSettings;
  /** Where each bid stands in its file. */
  lines?: number[][];
  leftOut?: LeftOut[];
  notes: string[];
}

interface Row {
  bid: ProcurementBid;
  fate: ExplainedBid;
  lines?: number[];
}

type Column = [heading: string, cellOf: (row: Row) => Cell | undefined, namedBy?: 'user'];

const SETTERS: Record<Tranche['setBy'], string> = {
  rival: '',
  'several-rivals': 'further rivals',
  'max-unit-price': 'the cap',
  'own-bid': 'as quoted',
  network: 'the network',
  'award-without-it': 'the best award without it',
};

const RESULTS: Record<ExplainedBid['reason'], string> = {
  filled: 'filled',
  'partly-filled': 'partly filled',
  outscored: 'outscored',
  tied: 'lost the tie-break',
  'above-max-unit-price': 'above the cap',
  'above-adjusted-cap': 'above the cap, once its weaker attributes are counted',
  'package-lost': 'its package was not awarded',
  'outside-limit': 'outside limit',
  'no-capacity': 'no capacity',
  'minimum-too-large': 'minimum order too large',
  'supplier-limit': 'limit on suppliers reached',
  'share-limit': "limit on a supplier's share reached",
  'dearer-overall': 'no better award uses it, given minimum orders and charges',
};

const NAMES: Column[] = [
  ['lot', ({ fate }) => fate.lot],
  ['supplier', ({ fate }) => fate.bidder],
];

function quoteColumns({ settings }: AwardDocument): Column[] {
  const discountsOf = ({ bid }: Row): string | undefined =>
    bid.discounts
      ?.map(
        ({ price, minQuantity, fixedCharge }) =>
          `${price} from ${minQuantity}${fixedCharge === undefined ? '' : `, charge ${fixedCharge}`}`,
      )
      .join('; ');
  return [
    ['line', ({ lines }) => lines?.join(' ')],
    ['bid', ({ bid }) => bid.id],
    ['price', ({ bid }) => bid.price],
    ['package', ({ bid }) => bid.package],
    ['lump sum', ({ bid }) => bid.lumpSum],
    ['discounts', discountsOf],
    ['capacity', ({ bid }) => bid.capacity],
    ['minimum order', ({ bid }) => bid.minQuantity],
    ['fixed charge', ({ bid }) => bid.fixedCharge],
    ['supplier charge', ({ bid }) => bid.supplierCharge],
    ...attributesOf(settings).map(({ name }): Column => [name, ({ bid }) => bid.attributes?.[name], 'user']),
  ];
}

function resultOf({ fate: { reason, limit, tiedWith } }: Row): string {
  return `${tiedWith ? `tied with ${tiedWith}: ` : ''}${RESULTS[reason]}${limit ? `: ${limit}` : ''}`;
}

function evaluationColumns({ settings, hasTerms }: AwardDocument): Column[] {
  const weighed = attributesOf(settings).filter(({ weight, percent }) => weight !== 0 || percent);
  const parts: Column[] =
    pricePercentOf(settings) < 100
      ? [
          ['price points', ({ fate }) => fate.points?.price],
          ...weighed.map(({ name }): Column => [
            `${name} points`,
            ({ fate }) => fate.points?.attributes[name],
          ]),
          ['points', ({ fate }) => fate.points?.total],
        ]
      : [
          ['information rent', ({ fate }) => fate.parts.informationRent || undefined],
          ...weighed.map(({ name }): Column => [`${name} cost`, ({ fate }) => fate.parts.attributes[name]]),
        ];
  const allInOf = ({ fate: { score, parts: own } }: Row): number | undefined =>
    hasTerms && score !== null ? Number((own.price + (own.charges ?? 0)).toFixed(6)) : undefined;
  // A lot without terms has its sum too, or the column would not add up.
  const quotedOf = ({ fate: { quoted, quantity, parts: own } }: Row): number | undefined =>
    quoted ?? (hasTerms && quantity > 0 ? fromMicros(quantity * toMicros(own.price)) : undefined);
  const settersOf = ({ fate }: Row): string =>
    fate.paidFor
      .map((part) => `${part.quantity} at ${part.unitPrice} (${part.rival ?? SETTERS[part.setBy]})`)
      .join('; ');
  return [
    ['price with charge', allInOf],
    ...parts,
    ['score', ({ fate }) => fate.score],
    ['awarded', ({ fate }) => fate.quantity],
    ['quoted', quotedOf],
    ['payment', ({ fate }) => fate.payment],
    ['result', resultOf],
    ['payment set by', settersOf],
  ];
}

/** Lot by lot, and the best score first. */
function rowsOf({ request, bids, lines }: AwardDocument): Row[] {
  const places = new Map(request.lots.map(({ id }, place) => [id, place]));
  const rankOf = ({ score }: ExplainedBid): number => score ?? Number.MAX_VALUE;
  return bids
    .map((fate, at) => ({ fate, bid: request.bids[at], lines: lines?.[at] }))
    .sort(
      ({ fate: a }, { fate: b }) =>
        places.get(a.lot)! - places.get(b.lot)! || rankOf(a) - rankOf(b) || b.quantity - a.quantity,
    );
}

/** Leaves out the columns that no row has. */
function tableOf(rows: Row[], columns: Column[]): Table {
  const used = columns.filter(
    ([, cellOf]) => rows.length === 0 || rows.some((row) => cellOf(row) !== undefined),
  );
  // An attribute may well be called "score".
  const ours = new Set(columns.flatMap(([heading, , namedBy]) => (namedBy ? [] : heading)));
  return {
    columns: used.map(([heading, , namedBy]) =>
      namedBy && ours.has(heading.toLowerCase()) ? `${heading} (attribute)` : heading,
    ),
    rows: rows.map((row) => used.map(([, cellOf]) => cellOf(row) ?? null)),
  };
}

function bidsBy(key: 'lot' | 'bidder', bids: ExplainedBid[]): Map<string, ExplainedBid[]> {
  const groups = new Map<string, ExplainedBid[]>();
  for (const bid of bids) if (bid.won) addToGroup(groups, bid[key], bid);
  return groups;
}

const totalOf = (amounts: number[]): string =>
  toDecimalString(amounts.reduce((total, amount) => total + BigInt(toMicros(amount)), 0n));
const paymentsOf = (bids: ExplainedBid[] = []): string => totalOf(bids.map(({ payment }) => payment));
const unitsOf = (bids: ExplainedBid[] = []): number => sum(bids.map(({ quantity }) => quantity));

function findingsOf({ request, bids, savings = [], notes }: AwardDocument): string[] {
  const [byLot, bySupplier] = [bidsBy('lot', bids), bidsBy('bidder', bids)];
  return present<string>([
    ...request.lots.map(({ id, quantity }) => {
      const unfilled = quantity - unitsOf(byLot.get(id));
      return unfilled > 0 && `${unfilled} of ${quantity} units of ${id} are unfilled.`;
    }),
    ...[...supplierChargesOf(request.bids)].map(
      ([bidder, micros]) =>
        bySupplier.has(bidder) &&
        `The payments to ${bidder} include its charge of ${toDecimalString(BigInt(micros))}, once.`,
    ),
    request.bids.some((bid) => bid.package !== undefined) &&
      "A package's lump sum is the price of all its lots. It is shown shared among them in proportion to their lowest other quotes, within their caps.",
    ...savings.map(
      ({ bidder, lots, saving }) =>
        `The best award of ${lots.join(', ')} without the prices of ${bidder} costs ${saving} more, which it is paid beside its quotes.`,
    ),
    ...notes,
  ]);
}

/** Every quote's row carries the rules, so that it still stands alone once the sheet is sorted or filtered. Notes come last. */
export function awardTable(document: AwardDocument): Table {
  const { request, settings, mechanism, hasTerms = false, leftOut = [] } = document;
  const lots = new Map(request.lots.map((lot) => [lot.id, lot]));
  const [rule, weights, constraints] = [
    ruleOf(mechanism, hasTerms),
    weightsOf(settings),
    constraintsOf(request, settings),
  ];
  const { columns, rows } = tableOf(rowsOf(document), [
    ['tender', () => request.id],
    ...NAMES,
    ...quoteColumns(document),
    ...evaluationColumns(document),
    ['lot quantity', ({ fate }) => lots.get(fate.lot)!.quantity],
    ['cap', ({ fate }) => capOf(lots.get(fate.lot)!, settings)],
    ['rule', () => rule],
    ['weights', () => weights],
    [
      'constraints',
      ({ fate }) => [...constraints, ...supplierLimitsOf(lots.get(fate.lot)!, 'the lot')].join('; '),
    ],
  ]);
  const others = [
    ...leftOut.map(({ why, ...row }) => ({ ...row, result: `left out: ${why}` })),
    ...findingsOf(document).map((note) => ({ result: `note: ${note}` })),
  ].map((cells) => new Map<string, Cell>([['tender', request.id], ...Object.entries(cells)]));
  return {
    columns,
    rows: [...rows, ...others.map((cells) => columns.map((heading) => cells.get(heading) ?? null))],
  };
}

export const awardTitle = ({ request }: AwardDocument): string => `Award of ${request.id}`;

/** A page would round numbers, and an award must show them in full. */
function inFull({ columns, rows }: Table): Table {
  return {
    columns,
    rows: rows.map((row) => row.map((cell) => (typeof cell === 'number' ? String(cell) : cell))),
  };
}

export function awardBlocks(document: AwardDocument): Block[] {
  const { request, settings, mechanism, hasTerms = false, bids, leftOut = [] } = document;
  const [rows, byLot, constraints] = [
    rowsOf(document),
    bidsBy('lot', bids),
    constraintsOf(request, settings),
  ];
  const lots = request.lots.map((lot) => [
    lot.id,
    lot.quantity,
    capOf(lot, settings) ?? 'none',
    supplierLimitsOf(lot, 'the lot').join('; ') || 'none',
    unitsOf(byLot.get(lot.id)),
    paymentsOf(byLot.get(lot.id)),
  ]);
  const winners = [...bidsBy('bidder', bids)].map(([bidder, won]) => [
    bidder,
    won.map(({ quantity, lot }) => `${quantity} of ${lot}`).join('; '),
    paymentsOf(won),
  ]);
  return present<Block>([
    { heading: 'Rules' },
    ruleOf(mechanism, hasTerms),
    weightsOf(settings),
    constraints.length > 0 && `Constraints: ${constraints.join('; ')}.`,
    { heading: 'Quotes' },
    inFull(tableOf(rows, [...NAMES, ...quoteColumns(document)])),
    leftOut.length > 0 &&
      inFull({
        columns: ['lot', 'left out', 'line', 'price', 'why'],
        rows: leftOut.map(({ lot, supplier, line, price, why }) => [lot, supplier, line, price, why]),
      }),
    { heading: 'Evaluation' },
    hasTerms && 'A quote is scored at the order that it was awarded, or else at its largest.',
    inFull(tableOf(rows, [...NAMES, ...evaluationColumns(document)])),
    { heading: 'Award' },
    inFull({ columns: ['lot', 'quantity', 'cap', 'limits', 'awarded', 'payment'], rows: lots }),
    { columns: ['supplier', 'supplies', 'payment'], rows: [...winners, ['Total', '', paymentsOf(bids)]] },
    ...findingsOf(document).map((warning) => ({ warning })),
  ]);
}
