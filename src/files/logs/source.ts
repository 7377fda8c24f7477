import { Problem } from '../../core/base/problem.js';
import type { LogLayout } from '../../core/samples/layout.js';
import { type ByteSource, readBytes, startingWith } from './bytes.js';
import { convert } from './conversion.js';
import type { ReadOptions } from './options.js';
import type { FileReport } from './report.js';
import { TextReader } from './text.js';

export interface Source {
  /** The file as CSV. */
  text: AsyncGenerator<string, void>;
  /** Complete once the text has been read. */
  file: FileReport;
}

const SIGNATURES: Record<string, FileReport['format']> = { '504b0304': 'workbook', '50415231': 'parquet' };

/** Tells a file's format by its content. Every format becomes CSV, so that one reader knows headers and cells. */
export function openSource(bytes: ByteSource, layout: LogLayout, options: ReadOptions): Source {
  const file: FileReport = { format: 'csv' };
  async function* read(): AsyncGenerator<string, void> {
    const pieces = readBytes(bytes);
    try {
      const first = (await pieces.next()).value || Buffer.of();
      const signature = first.toString('hex', 0, 4);
      if (signature === 'd0cf11e0') {
        throw new Problem(
          'invalid-file',
          'this is an old .xls workbook, or one with a password: save it as .xlsx without one, or as CSV',
        );
      }
      const whole = startingWith(first, pieces);
      file.format = SIGNATURES[signature] ?? 'csv';
      if (options.sheet !== undefined && file.format !== 'workbook')
        throw new Problem('invalid-file', 'the sheet option is for workbooks, and this is not one');
      if (file.format !== 'csv') return yield* convert(whole, file, layout, options);

      const reader = new TextReader(options.encoding);
      const rest = reader.read(whole);
      const opening = (await rest.next()).value || '';
      if (/^\s*</.test(opening))
        throw new Problem('invalid-file', 'this looks like HTML or XML: save it as CSV');
      if (/^(\s*(#|\/\/|```).*\n){0,20}\s*(\[\s*)?\{/.test(opening)) file.format = 'json-lines';
      const text = startingWith(opening, rest);
      yield* file.format === 'csv' ? text : convert(text, file, layout, options);
      file.encoding = reader.encoding;
    } finally {
      // Not awaited: a read from a stalled sender may be pending.
      pieces.return().catch(() => {});
    }
  }
  return { text: read(), file };
}
