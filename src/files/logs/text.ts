import { isAscii } from 'node:buffer';
import { setImmediate as nextTurn } from 'node:timers/promises';
import iconv from 'iconv-lite';
import { invalid } from '../../core/base/problem.js';
import { problemAt, shown } from './options.js';

/** A table holds too few words to tell one old code page from another, so the others need the option. */
const GUESSED_ENCODINGS = ['utf-8', 'utf-8-sig', 'utf-16', 'utf-16-le', 'utf-16-be', 'windows-1252'];
const UNDECODED = /\ufffd/;
/** What UTF-8, or another alphabet, looks like when it is read as Windows-1252. */
const GARBLED = /[ÂÃ][¡-¿‚-›]|â[€‚][^ -~\n]|[À-ÿ]{4}|\ufffd/;

/** Turns a file's bytes into text, with `\n` for every kind of line end. */
export class TextReader {
  encoding: string;
  private decoder: ReturnType<typeof iconv.getDecoder> | undefined;
  private endedInReturn = false;
  private line = 1;

  constructor(private readonly given: string | undefined) {
    this.encoding = given ?? 'utf-8';
    if (!iconv.encodingExists(this.encoding)) throw invalid(`encoding ${shown(given!)} is not known`);
    if (given !== undefined) this.decoder = iconv.getDecoder(this.encoding);
  }

  async *read(pieces: AsyncIterableIterator<Buffer>): AsyncGenerator<string, void> {
    for await (let piece of pieces) {
      // Plain ASCII says nothing of the encoding, so the guess waits for something else.
      if (!this.decoder && (!isAscii(piece) || piece.includes(0))) {
        // With the next piece, a character at the end of this one is whole.
        piece = Buffer.concat([piece, (await pieces.next()).value ?? Buffer.of()]);
        const { detect } = await import('jschardet');
        const guess = detect(piece, { detectEncodings: GUESSED_ENCODINGS }).encoding ?? 'utf-8';
        // The two libraries spell names differently, and the guess leaves the order of bytes to the mark.
        const name = guess.toLowerCase().replace(/-sig$|-(?=[bl]e$)/, '');
        this.encoding = name === 'utf-16' && piece[0] === 0xfe ? 'utf-16be' : name;
        this.decoder = iconv.getDecoder(this.encoding as 'utf-8');
      }
      yield this.checked(this.decoder ? this.decoder.write(piece) : piece.toString('latin1'));
      await nextTurn();
    }
    yield this.checked(this.decoder?.end() ?? '');
  }

  private checked(decoded: string): string {
    let text = this.endedInReturn && decoded.startsWith('\n') ? decoded.slice(1) : decoded;
    this.endedInReturn = decoded.endsWith('\r');
    if (text.includes('\r')) text = text.replace(/\r\n?/g, '\n');
    if (this.given !== undefined) return text;
    const at = this.decoder ? text.search(this.encoding.startsWith('utf') ? UNDECODED : GARBLED) : -1;
    if (at >= 0) {
      const row = text.slice(Math.max(at - 30, text.lastIndexOf('\n', at) + 1)).split('\n', 1)[0];
      throw problemAt(
        this.line + countLineEnds(text.slice(0, at)),
        `${shown(row)} makes no sense as ${this.encoding}. Set the encoding option: to utf-8 if the file is that but for a stray byte, or else to its code page, such as windows-1251`,
      );
    }
    this.line += countLineEnds(text);
    return text;
  }
}

export function countLineEnds(text: string): number {
  let count = 0;
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) count++;
  return count;
}
