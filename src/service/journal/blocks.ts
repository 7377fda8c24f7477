// A block holds the records of one kind, in the order of their commits. A record has a short head, which is all that
// events and lists need, and may have a body. Stored data depends on all that is in this file.
import { promisify } from 'node:util';
import { deflateRawSync, inflateRaw } from 'node:zlib';
import { hashText } from '../../core/base/hash.js';

export const KIND = { auctions: 0, charges: 1 } as const;
export type Kind = (typeof KIND)[keyof typeof KIND];

/** JSON holds no control character, so this stands between records and needs no escape. */
export const RECORD_SEPARATOR = '\x1e';

/** Where a record stands in its market's journal, for good. */
export interface Position {
  commit: number;
  /** Among the records of that commit, from 0. */
  place: number;
}

export interface JournalRecord extends Position {
  atMs: number;
  head: string;
  /** Undefined for a charge, and where bodies were not read. */
  body: string | undefined;
  quotedReserveMicros: number | null;
}

/** A row of `recent_blocks` or of `packed_blocks`. */
export type BlockRow = { number: number; firstNumber: number } & (
  | {
      isPacked: false;
      atMs: number;
      heads: string;
      bodies: string | null;
      quotedReserves: (number | null)[] | null;
    }
  | { isPacked: true; packedHeads: Buffer; packedBodies: Buffer | null }
);

export interface PackedBlock {
  firstNumber: number;
  number: number;
  firstAtMs: number;
  lastAtMs: number;
  unpackedBytes: number;
  heads: Uint8Array;
  bodies: Uint8Array | null;
}

/** For each record, its commit and time less those of the one before, its place less the one expected, and its quote. */
type Columns = [commits: number[], times: number[], places: number[], quotes: (number | null)[]];

const inflate = promisify(inflateRaw);
const [ZERO, NINE] = Buffer.from('09');

export function pack(records: JournalRecord[]): PackedBlock {
  const columns: Columns = [[], [], [], []];
  let last = { commit: 0, atMs: 0, place: 0 };
  for (const record of records) {
    columns[0].push(record.commit - last.commit);
    columns[1].push(record.atMs - last.atMs);
    columns[2].push(record.place - (record.commit === last.commit ? last.place + 1 : 0));
    columns[3].push(record.quotedReserveMicros);
    last = record;
  }
  const heads = Buffer.from(
    [JSON.stringify(columns), ...records.map(({ head }) => head)].join(RECORD_SEPARATOR),
  );
  const bodies =
    records[0].body === undefined
      ? null
      : Buffer.from(records.map(({ body }) => body).join(RECORD_SEPARATOR));
  const timesMs = records.map(({ atMs }) => atMs).sort((one, other) => one - other);
  return {
    firstNumber: records[0].commit,
    number: last.commit,
    firstAtMs: timesMs[0],
    lastAtMs: timesMs[timesMs.length - 1],
    unpackedBytes: heads.length + (bodies?.length ?? 0),
    heads: deflateRawSync(heads),
    bodies: bodies && deflateRawSync(withDigitsApart(bodies)),
  };
}

export async function recordsOf(block: BlockRow): Promise<JournalRecord[]> {
  if (!block.isPacked) {
    const { number: commit, atMs, quotedReserves } = block;
    const bodies = block.bodies?.split(RECORD_SEPARATOR);
    return block.heads.split(RECORD_SEPARATOR).map((head, place) => ({
      commit,
      place,
      atMs,
      head,
      body: bodies?.[place],
      quotedReserveMicros: quotedReserves?.[place] ?? null,
    }));
  }
  const [columns, ...heads] = (await inflate(block.packedHeads)).toString().split(RECORD_SEPARATOR);
  const bodies =
    block.packedBodies &&
    withDigitsInPlace(await inflate(block.packedBodies))
      .toString()
      .split(RECORD_SEPARATOR);
  const [commits, times, places, quotes]: Columns = JSON.parse(columns);
  let [commit, atMs, place] = [0, 0, 0];
  return heads.map((head, at) => {
    place = places[at] + (commits[at] === 0 ? place + 1 : 0);
    commit += commits[at];
    atMs += times[at];
    return { commit, place, atMs, head, body: bodies?.[at], quotedReserveMicros: quotes[at] };
  });
}

/**
 * Turns every digit into 0, and appends the true digits and then the text's length. What is left repeats, and the
 * digits get a code of their own. For ten-bid auctions that makes the compressed bodies a fifth smaller.
 */
function withDigitsApart(text: Buffer): Buffer {
  const bytes = Buffer.allocUnsafe(2 * text.length + 4);
  let end = text.length;
  for (let at = 0; at < text.length; at++) {
    const byte = text[at];
    const isDigit = byte >= ZERO && byte <= NINE;
    bytes[at] = isDigit ? ZERO : byte;
    if (isDigit) bytes[end++] = byte;
  }
  return bytes.subarray(0, bytes.writeUInt32LE(text.length, end));
}

function withDigitsInPlace(bytes: Buffer): Buffer {
  const length = bytes.readUInt32LE(bytes.length - 4);
  for (let at = 0, next = length; at < length; at++) if (bytes[at] === ZERO) bytes[at] = bytes[next++];
  return bytes.subarray(0, length);
}

/** A packed block lists these for its bidders and publishers, so that a search can pass over it unread. */
export function partyHash(name: string): number {
  return hashText(name) | 0;
}

export function comparePositions(one: Position, other: Position): number {
  return one.commit - other.commit || one.place - other.place;
}
