// Writes out what is shown of one auction. Each function takes plain data, so that it can run on any thread.
import type { BaseRequest, PastAuction } from '../../core/contracts/format.js';
import type { BaseSettings } from '../../core/contracts/settings.js';
import type { Side } from '../../core/formats/bid-rows.js';
import type { procurementFormat } from '../../core/formats/procurement/format.js';
import { explain } from '../../core/formats/procurement/mechanisms/explain.js';
import { formatNamed } from '../../core/formats/registry.js';
import { awardBlocks, awardTable, awardTitle } from '../../files/output/award-document.js';
import { toCsv } from '../../files/output/csv.js';
import { explained, pastAuctionOf } from '../auctions/past-auction.js';
import type { StoredAuction } from '../journal/auction-records.js';
import type { MarketSettings } from '../markets/settings.js';
import { type AuctionHistory, sideView, wholeView } from './auction-views.js';
import { openPastModel, type PastModel } from './past-models.js';

async function stored(task: { history: AuctionHistory; side?: Side; model?: PastModel }): Promise<string> {
  const { history, side, model } = task;
  if (side) return JSON.stringify(sideView(history, side));
  const loaded = model && (await openPastModel(formatNamed(history.settings.format), model));
  return JSON.stringify(wholeView(history, loaded));
}

async function whatIf(task: {
  past: PastAuction<BaseSettings, BaseRequest, unknown>;
  answerJson: string;
  model: (PastModel & { strength: number }) | null;
}): Promise<string> {
  const { past, answerJson, model } = task;
  const format = formatNamed(past.settings.format);
  const clearedBy = model && { ...model, ...(await openPastModel(format, model)) };
  return JSON.stringify(explained(format, { ...past, clearedBy }, answerJson));
}

async function award(task: {
  auction: StoredAuction;
  settings: MarketSettings;
  notes: string[];
  form: 'csv' | 'html';
}): Promise<string> {
  const tender = pastAuctionOf(task.auction, task.settings) as Parameters<
    typeof procurementFormat.explain
  >[0];
  const document = { ...tender, ...explain(tender), notes: task.notes };
  if (task.form === 'csv') return `\ufeff${toCsv(awardTable(document))}`;
  const { renderPage } = await import('../../files/output/page.js');
  return renderPage(awardTitle(document), awardBlocks(document));
}

export const VIEWS = { stored, whatIf, award };

/** The bytes are handed to the serving thread, and not copied. */
export async function encoded({ name, task }: { name: keyof typeof VIEWS; task: never }): Promise<unknown> {
  const { move } = await import('piscina');
  return move(new TextEncoder().encode(await VIEWS[name](task)));
}
