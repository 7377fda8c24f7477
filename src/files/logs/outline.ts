/** The headings and first rows of a file, from which a person can say what its columns mean. */
import { type Static, Type } from '@sinclair/typebox';
import type { LogLayout } from '../../core/samples/layout.js';
import type { ByteSource } from './bytes.js';
import type { ReadOptions } from './options.js';
import { openTable } from './reader.js';
import { openSource } from './source.js';

const ROWS_SHOWN = 5;
const CHARACTERS_SHOWN = 60;

export const FileOutline = Type.Object({
  headers: Type.Array(Type.String()),
  rows: Type.Array(Type.Array(Type.String()), {
    description: `The first ${ROWS_SHOWN}, with each cell cut to ${CHARACTERS_SHOWN} characters.`,
  }),
});
export type FileOutline = Static<typeof FileOutline>;

/** `names` are headings that help to tell the header from a title. None of them needs to be there. */
export async function readOutline(
  source: ByteSource,
  names: string[],
  options: ReadOptions,
): Promise<FileOutline> {
  const layout: LogLayout = {
    columns: names.map((name) => ({ name, kind: 'amount' })),
    otherColumns: 'ignored',
    allowsRepeats: true,
  };
  const { text, file } = openSource(source, layout, options);
  try {
    const { header, batches } = await openTable(text, file, layout, options);
    const rows: string[][] = [];
    for await (const batch of batches) {
      rows.push(...batch.rows.filter((cells) => cells.some((cell) => cell.trim())).slice(0, ROWS_SHOWN));
      if (rows.length >= ROWS_SHOWN) break;
    }
    const headers = header.columns.map((column) => column.header);
    const shorten = (cells: string[]): string[] =>
      headers.map((_, at) => (cells[at] ?? '').trim().slice(0, CHARACTERS_SHOWN));
    return { headers, rows: rows.slice(0, ROWS_SHOWN).map(shorten) };
  } finally {
    await text.return(undefined);
  }
}
