// The process that turns standard input into CSV on standard output.
import { once } from 'node:events';
import { LIMITS } from '../../core/base/limits.js';
import { messageOf, Problem } from '../../core/base/problem.js';
import type { LogLayout } from '../../core/samples/layout.js';
import { boundMemory } from '../memory-bound.js';
import type { ReadOptions } from './options.js';
import type { FileReport } from './report.js';
import { csvLine, type TypedTable } from './typed-cells.js';

export interface ConversionTask {
  format: FileReport['format'];
  layout: LogLayout;
  options: ReadOptions;
}

export type ConversionNews = { sheet: string } | { code: Problem['code']; detail: string };

const WRITE_CHARACTERS = 32 * 1024;

async function open({ format, layout, options }: ConversionTask): Promise<TypedTable> {
  const pieces: Buffer[] = await process.stdin.toArray();
  if (format === 'json-lines') return (await import('./json-lines.js')).readJsonLines(pieces);
  const bytes = Buffer.concat(pieces.splice(0));
  if (format === 'parquet') return (await import('./parquet.js')).readParquet(bytes);
  return (await import('./workbook.js')).readWorkbook(bytes, layout, options);
}

const tell = (news: ConversionNews): Promise<unknown> => new Promise((sent) => process.send!(news, sent));
const write = (text: string): Promise<unknown> =>
  new Promise((written) => process.stdout.write(text, written));

boundMemory(LIMITS.conversionBytesMax);
const [task] = (await once(process, 'message')) as [ConversionTask];
try {
  const { sheet, batches } = await open(task);
  if (sheet !== undefined) await tell({ sheet });
  let text = '';
  for await (const rows of batches) {
    for (const row of rows) {
      text += `${csvLine(row, task.options.decimal)}\n`;
      if (text.length < WRITE_CHARACTERS) continue;
      await write(text);
      text = '';
    }
  }
  await write(text);
} catch (error) {
  const detail = `this cannot be read as ${task.format === 'workbook' ? 'an .xlsx workbook' : task.format}: ${messageOf(error).slice(0, 200)}`;
  await tell(
    error instanceof Problem ? { code: error.code, detail: error.message } : { code: 'invalid-file', detail },
  );
}
process.exit(0);
