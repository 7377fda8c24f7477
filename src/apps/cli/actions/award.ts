import { fromMicros, toDecimalString } from '../../../core/base/money.js';
import { invalid, Problem } from '../../../core/base/problem.js';
import { procurementFormat } from '../../../core/formats/procurement/format.js';
import { clear } from '../../../core/formats/procurement/mechanisms/clear.js';
import { explain, type ExplainedBid } from '../../../core/formats/procurement/mechanisms/explain.js';
import { loadSolver } from '../../../core/formats/procurement/mechanisms/solver.js';
import { checkedRequest } from '../../../core/formats/registry.js';
import { shown } from '../../../files/logs/options.js';
import { awardBlocks, awardTable, awardTitle } from '../../../files/output/award-document.js';
import { present } from '../../../files/output/table.js';
import { writeCsvFile, writePageFile } from '../shared/files.js';
import { describeReading, notesOn, printResult } from '../shared/output.js';
import { ignoredHeadersOf } from './sheet.js';
import { readTender, type Tender, type TenderFlags } from './tender.js';

type Flags = TenderFlags & { out?: string; html?: string; timeLimit?: number; json?: boolean };

function clearTender({ request, settings, lines }: Tender, secondsMax?: number): ReturnType<typeof clear> {
  try {
    return clear(checkedRequest(procurementFormat, request), {
      settings,
      model: null,
      secret: '',
      nowMs: 0,
      secondsMax,
    });
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    throw new Problem(
      error.code,
      error.message.replace(/^bids\[(\d+)\]\./, (_, at) => `line ${lines[at][0]}: `),
    );
  }
}

/** A cap that suits one lot can be many times the price of another, and a sole quote would be paid all of it. */
function checkSharedCap({ request: { lots }, settings }: Tender, bids: ExplainedBid[]): void {
  const shared = new Set(lots.filter(({ maxUnitPrice }) => maxUnitPrice === undefined).map(({ id }) => id));
  const paidCap = bids.find(
    ({ lot, paidFor }) => shared.has(lot) && paidFor.some(({ setBy }) => setBy === 'max-unit-price'),
  );
  if (paidCap && lots.length > 1)
    throw invalid(
      `${shown(paidCap.bidder)} quoted ${paidCap.parts.price} for ${shown(paidCap.lot)}, and for lack of rivals its payment would be set by ${settings.maxUnitPrice}, the cap for all lots. Give that lot its own, with --max-unit-price ${shown(`${paidCap.lot}=PRICE`)}`,
    );
}

export async function award(path: string, flags: Flags): Promise<void> {
  const [tender] = await Promise.all([readTender(path, flags), loadSolver()]);
  const { request, reading, leftOut } = tender;
  const { outcome, trace, revenueMicros, gainMicros } = clearTender(tender, flags.timeLimit);
  const explanation = explain({ ...tender, trace });
  checkSharedCap(tender, explanation.bids);

  const ignoredColumns = ignoredHeadersOf(reading);
  const uncapped = request.bids.filter(
    ({ capacity, price }) => capacity === undefined && price !== undefined,
  ).length;
  const notes = present<string>([
    ...notesOn({ ...reading, rowsWithoutBid: 0 }),
    uncapped > 0 && `Quotes that give no capacity, and may each take a whole lot: ${uncapped}.`,
    ignoredColumns.length > 0 && `These columns played no part: ${ignoredColumns.join(', ')}.`,
  ]);
  const document = { ...tender, ...explanation, notes };
  const [title, blocks] = [awardTitle(document), awardBlocks(document)];
  if (flags.out) await writeCsvFile(flags.out, awardTable(document));
  if (flags.html) await writePageFile(flags.html, title, blocks);

  const [totalPayment, totalCost] = [toDecimalString(revenueMicros), fromMicros(Math.round(-gainMicros))];
  const { columns, ...file } = reading;
  printResult(
    flags,
    {
      id: request.id,
      ...outcome,
      ...explanation,
      totalPayment,
      totalCost,
      leftOut,
      ignoredColumns,
      columns,
      file,
    },
    [
      ...describeReading(reading).slice(0, 2),
      { heading: title },
      ...blocks,
      `Payments: ${totalPayment}. With the cost of attributes: ${totalCost}.`,
    ],
  );
}
