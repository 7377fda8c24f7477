import { StringDecoder } from 'node:string_decoder';
import { LIMITS } from '../../core/base/limits.js';
import { messageOf } from '../../core/base/problem.js';
import { problemAt } from './options.js';
import { eachField, isRecord, type TypedTable } from './typed-cells.js';

const TOKEN = /"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*|NaN/g;

/** An object on each line, or one array of objects. A field may first appear on any line, so the file is read twice. */
export function readJsonLines(pieces: Buffer[]): TypedTable {
  const array =
    /^\s*\[/.test(pieces[0].toString()) && (parse(Buffer.concat(pieces).toString(), 1) as unknown[]);
  const records = (): Iterable<unknown> => array || parsedLines(pieces);
  const places = new Map<string, number>();
  let line = 0;
  for (const record of records()) {
    line++;
    if (!isRecord(record)) throw problemAt(line, 'each bid must be a JSON object');
    eachField(record, (name, value) => {
      // A null may stand for a whole nested object, and is no column.
      if (value !== null && !places.has(name)) places.set(name, places.size);
    });
    if (places.size > LIMITS.csvColumnsMax)
      throw problemAt(line, `there are more than ${LIMITS.csvColumnsMax} fields`);
  }
  function* rows(): Generator<unknown[]> {
    const header = [...places.keys()];
    yield header;
    for (const record of records()) {
      const row: unknown[] = header.map(() => null);
      eachField(record as object, (name, value) => {
        if (value !== null) row[places.get(name)!] = value;
      });
      yield row;
    }
  }
  return { batches: [rows()] };
}

function* parsedLines(pieces: Buffer[]): Generator {
  const decoder = new StringDecoder();
  let [pending, line] = ['', 0];
  for (const piece of [...pieces, Buffer.from('\n')]) {
    const lines = (pending + decoder.write(piece)).split('\n');
    pending = lines.pop()!;
    for (const text of lines) {
      line++;
      yield /^\s*($|#|\/\/|```)/.test(text) ? {} : parse(text, line);
    }
    if (pending.length > LIMITS.csvRowLengthMax)
      throw problemAt(line + 1, `the line runs past ${LIMITS.csvRowLengthMax} characters`);
  }
}

/** A double would round a 64-bit id, and so merge auctions. Python writes a missing number as NaN. */
function exactToken(token: string): string {
  if (token === 'NaN') return 'null';
  return /^-?\d{16,}$/.test(token) ? `"${token}"` : token;
}

function parse(json: string, line: number): unknown {
  const exact = /(?<![\d.])\d{16}|NaN/.test(json) ? json.replace(TOKEN, exactToken) : json;
  try {
    // Joining files leaves their byte-order marks at the starts of lines.
    return JSON.parse(exact.trim());
  } catch (error) {
    throw problemAt(
      line,
      `this is not JSON (${messageOf(error).slice(0, 100)}). Write one object on each line`,
    );
  }
}
