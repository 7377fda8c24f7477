import { sheetBlocks, sheetTitle } from '../../../files/output/audit-sheet.js';
import type { AuditOptions } from '../../../core/learning/audit/audit.js';
import { Problem } from '../../../core/base/problem.js';
import { unwrap } from '../../client/index.js';
import { awaitJob, serverClient } from '../shared/client.js';
import { writePageFile } from '../shared/files.js';
import type { MarketFlags } from '../shared/flags.js';
import { printResult } from '../shared/output.js';

type Flags = MarketFlags & AuditOptions & { model?: number | 'none'; html?: string };

export async function auditMarket(flags: Flags): Promise<void> {
  const { market, model, auctions, effort, shifts, claimWeight, html } = flags;
  const client = serverClient(flags);
  const body = { model: model === 'none' ? null : model, auctions, effort, shifts, claimWeight };
  const { id } = await unwrap(
    client.POST('/v1/markets/{market}/audits', { params: { path: { market } }, body }),
  );
  const audit = await awaitJob(() =>
    unwrap(client.GET('/v1/markets/{market}/audits/{id}', { params: { path: { market, id } } })),
  );
  if (!audit.sheet) throw new Problem('wrong-state', `the audit failed: ${audit.reason}`);
  const settings = await unwrap(client.GET('/v1/markets/{market}', { params: { path: { market } } }));
  const title = sheetTitle(market, audit);
  const blocks = sheetBlocks(audit.sheet, { ...settings, createdAt: audit.createdAt });
  printResult(flags, audit, [{ heading: title }, ...blocks]);
  if (html) await writePageFile(html, title, blocks);
}
