import { fromMicros, toDecimalString } from '../../../core/base/money.js';
import { Problem } from '../../../core/base/problem.js';
import { clear } from '../../../core/formats/procurement/mechanisms/clear.js';
import {
  explain,
  type ExplainedBid,
  type Tranche,
} from '../../../core/formats/procurement/mechanisms/explain.js';
import { attributesOf } from '../../../core/formats/procurement/mechanisms/lots.js';
import type { Block } from '../../../files/output/page.js';
import type { Table } from '../../../files/output/table.js';
import { writeCsvFile } from '../shared/files.js';
import { describeReading, printResult } from '../shared/output.js';
import { ignoredHeadersOf, warnOfIgnored } from './sheet.js';
import { readTender, type Tender, type TenderFlags } from './tender.js';

const SETTERS: Record<Tranche['setBy'], string> = {
  rival: '',
  'several-rivals': 'further rivals',
  'max-unit-price': 'the highest price allowed',
  'own-bid': 'its own bid',
  network: 'the network',
  'award-without-it': 'the best award without it',
};

function clearTender({ request, settings, lines }: Tender): ReturnType<typeof clear> {
  try {
    return clear(request, { settings, model: null, secret: '', nowMs: 0 });
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    throw new Problem(
      error.code,
      error.message.replace(/^bids\[(\d+)\]\./, (_, at) => `line ${lines[at]}: `),
    );
  }
}

/** Lot by lot, and the best score first. */
function tableOf({ request, settings }: Tender, bids: ExplainedBid[]): Table {
  const names = attributesOf(settings).map(({ name }) => name);
  const places = new Map(request.lots.map(({ id }, place) => [id, place]));
  const rents = settings.mechanism === 'myerson' ? ['information rent'] : [];
  const rankOf = ({ score }: ExplainedBid): number => score ?? Number.MAX_VALUE;
  const rows = bids
    .toSorted(
      (a, b) => places.get(a.lot)! - places.get(b.lot)! || rankOf(a) - rankOf(b) || b.quantity - a.quantity,
    )
    .map(({ lot, bidder, parts, score, quantity, payment, reason, limit, paidFor }) => [
      lot,
      bidder,
      parts.price,
      ...rents.map(() => parts.informationRent),
      ...names.map((name) => parts.attributes[name]),
      score,
      quantity,
      payment,
      reason.replaceAll('-', ' ') + (limit ? `: ${limit}` : ''),
      paidFor
        .map((part) => `${part.quantity} at ${part.unitPrice} (${part.rival ?? SETTERS[part.setBy]})`)
        .join('; '),
    ]);
  const costs = names.map((name) => `${name} cost`);
  return {
    columns: [
      'lot',
      'supplier',
      'price',
      ...rents,
      ...costs,
      'score',
      'awarded',
      'payment',
      'result',
      'payment set by',
    ],
    rows,
  };
}

export async function award(
  path: string,
  flags: TenderFlags & { out?: string; json?: boolean },
): Promise<void> {
  const tender = await readTender(path, flags);
  const { outcome, trace, revenueMicros, gainMicros } = clearTender(tender);
  const { mechanism, bids } = explain({ ...tender, trace });
  const table = tableOf(tender, bids);
  if (flags.out) await writeCsvFile(flags.out, table);

  const [totalPayment, totalCost] = [toDecimalString(revenueMicros), fromMicros(Math.round(-gainMicros))];
  const { columns, ...file } = tender.reading;
  const ignoredColumns = ignoredHeadersOf(tender.reading);
  const blocks: Block[] = [
    ...describeReading(tender.reading),
    table,
    `Awarded by ${mechanism}. Payments: ${totalPayment}. With the cost of attributes: ${totalCost}.`,
  ];
  for (const [lot, units] of Object.entries(outcome.unfilled))
    if (units > 0) blocks.push({ warning: `${units} units of ${lot} are unfilled.` });
  const uncapped = tender.request.bids.filter(({ capacity }) => capacity === undefined).length;
  if (uncapped > 0)
    blocks.push({ warning: `${uncapped} bids give no capacity, and may each take a whole lot.` });
  blocks.push(...warnOfIgnored(ignoredColumns, 'To weigh one, add --attribute.'));
  printResult(
    flags,
    { ...outcome, mechanism, totalPayment, totalCost, bids, ignoredColumns, columns, file },
    blocks,
  );
}
