import Papa from 'papaparse';
import { LIMITS } from '../../core/base/limits.js';
import { problemAt } from './options.js';
import { countLineEnds } from './text.js';

/** Rows of cells, with the line on which each row starts. */
export interface Records {
  rows: string[][];
  lines: number[];
  characterCount: number;
}

/** Splits text into rows as it arrives, keeping back a row that is not yet whole. */
export class RecordSplitter {
  private pending = '';
  private readonly spacedQuote: RegExp;

  constructor(
    private readonly delimiter: string,
    private line: number,
  ) {
    this.spacedQuote = new RegExp(`(^|[${delimiter}\\n]) *("[^"]*(?:""[^"]*)*"?)`, 'g');
  }

  /** Splits the next piece, or what is left when there is none. */
  split(piece: string | undefined): Records {
    let text = this.pending + (piece ?? '\n');
    // People type `a, "b"`, where CSV wants the quote first in its cell.
    if (text.includes(' "')) text = text.replace(this.spacedQuote, '$1$2');
    const parser = new Papa.Parser({ delimiter: this.delimiter, newline: '\n', fastMode: false });
    const { data: rows, errors, meta } = parser.parse(text, 0, true) as Papa.ParseResult<string[]>;
    this.pending = text.slice(meta.cursor);
    const lines = this.numberLines(rows, text.includes('"'));
    // An error in the row kept back may only mean that the piece ended there.
    const broken = errors.find(({ row }) => row! < rows.length);
    if (broken || (piece === undefined && this.pending !== '')) {
      throw problemAt(
        broken ? lines[broken.row!] : this.line,
        'a quote is not closed where its cell ends. Inside a quoted cell, write a quote as ""',
      );
    }
    if (this.pending.length > LIMITS.csvRowLengthMax) {
      throw problemAt(this.line, `the row runs past ${LIMITS.csvRowLengthMax} characters. Is a quote open?`);
    }
    return { rows, lines, characterCount: meta.cursor };
  }

  private numberLines(rows: string[][], mayHoldLineEnds: boolean): number[] {
    return rows.map((cells) => {
      const start = this.line++;
      if (mayHoldLineEnds) for (const cell of cells) this.line += countLineEnds(cell);
      return start;
    });
  }
}
