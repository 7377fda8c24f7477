import { type AuditResult, sheetBlocks, sheetTitle } from '../../../files/output/audit-sheet.js';
import type { AuditOptions } from '../../../core/learning/audit/audit.js';
import { Problem } from '../../../core/base/problem.js';
import { type JobStatus, marketPath, ServerClient } from '../shared/client.js';
import { writePageFile } from '../shared/files.js';
import type { MarketFlags } from '../shared/flags.js';
import { printResult } from '../shared/output.js';

type Flags = MarketFlags & AuditOptions & { model?: number | 'none'; html?: string };

export async function auditMarket(flags: Flags): Promise<void> {
  const { market, model, auctions, effort, shifts, html } = flags;
  const [client, path] = [new ServerClient(flags), `${marketPath(market)}/audits`];
  const body = { model: model === 'none' ? null : model, auctions, effort, shifts };
  const { id } = await client.call<{ id: string }>('POST', path, body);
  const audit = await client.awaitJob<JobStatus & AuditResult & { reason?: string }>(`${path}/${id}`);
  if (audit.status === 'failed') throw new Problem('wrong-state', `the audit failed: ${audit.reason}`);
  const [title, blocks] = [sheetTitle(market, audit), sheetBlocks(audit.sheet)];
  printResult(flags, audit, [{ heading: title }, ...blocks]);
  if (html) await writePageFile(html, title, blocks);
}
