import { isAscii, isUtf8 } from 'node:buffer';
import { pipeline, Readable } from 'node:stream';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { createGunzip } from 'node:zlib';
import iconv from 'iconv-lite';
import { LIMITS } from '../../core/base/limits.js';
import { invalid, messageOf, Problem } from '../../core/base/problem.js';
import { shown } from './options.js';

/** A stream, or a whole file as `[bytes]`. */
export type ByteSource = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

/** About a millisecond of work, after which other requests get a turn. */
const PIECE_BYTES = 32 * 1024;

/** Yields a file's text in small pieces, with `\n` for every kind of line end. */
export async function* readText(source: ByteSource, encoding?: string): AsyncGenerator<string> {
  if (encoding !== undefined && !iconv.encodingExists(encoding)) {
    throw invalid(`encoding ${shown(encoding)} is not known`);
  }
  let decoder = encoding === undefined ? undefined : iconv.getDecoder(encoding);
  let byteCount = 0;
  let endedInReturn = false;
  for await (const piece of unpacked(source)) {
    byteCount += piece.length;
    if (byteCount > LIMITS.csvBytesMax) {
      throw new Problem('too-large', `the file has more than ${LIMITS.csvBytesMax} bytes: split it`);
    }
    // These encodings agree on ASCII, so the choice waits for the first byte that is not.
    if (!decoder && (!isAscii(piece) || isUtf16(piece))) decoder = iconv.getDecoder(encodingOf(piece));
    const decoded: string = decoder ? decoder.write(piece) : piece.toString('latin1');
    const text = endedInReturn && decoded.startsWith('\n') ? decoded.slice(1) : decoded;
    endedInReturn = decoded.endsWith('\r');
    yield text.includes('\r') ? text.replace(/\r\n?/g, '\n') : text;
    await nextTurn();
  }
  yield decoder?.end() ?? '';
}

function isUtf16(piece: Buffer): boolean {
  return /^(fffe|feff|(..00){3}|(00..){3})/.test(piece.toString('hex', 0, 6));
}

function encodingOf(piece: Buffer): string {
  if (isUtf16(piece)) return piece[0] === 0xfe || piece[0] === 0 ? 'utf16be' : 'utf16le';
  // A full piece can end inside a character.
  const cuts = piece.length === PIECE_BYTES ? [0, 1, 2, 3] : [0];
  return cuts.some((cut) => isUtf8(piece.subarray(0, piece.length - cut))) ? 'utf8' : 'windows1252';
}

async function* unpacked(source: ByteSource): AsyncGenerator<Buffer> {
  const pieces = inPieces(source);
  try {
    const { value: first } = await pieces.next();
    if (!first) return;
    const signature = first.toString('hex', 0, 4);
    if (signature === '504b0304' || signature === 'd0cf11e0') {
      throw new Problem('invalid-file', 'this is a workbook or a zip archive: save the sheet as CSV');
    }
    const whole = startingWith(first, pieces);
    yield* signature.startsWith('1f8b')
      ? inPieces(pipeline(Readable.from(whole), createGunzip({ chunkSize: PIECE_BYTES }), () => {}))
      : whole;
  } catch (error) {
    if (!(error as NodeJS.ErrnoException).code?.startsWith?.('Z_')) throw error;
    throw new Problem('invalid-file', `the gzip data is damaged: ${messageOf(error)}`);
  } finally {
    // Not awaited: a read from a stalled sender may be pending.
    pieces.return().catch(() => {});
  }
}

async function* startingWith(first: Buffer, rest: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  yield first;
  yield* rest;
}

/** Cuts at fixed offsets, so that how a file arrives never changes how it is read. */
async function* inPieces(source: ByteSource): AsyncGenerator<Buffer, void> {
  let piece = Buffer.allocUnsafe(PIECE_BYTES);
  let filled = 0;
  for await (const bytes of source) {
    for (let at = 0; at < bytes.length;) {
      const part = bytes.subarray(at, at + PIECE_BYTES - filled);
      piece.set(part, filled);
      at += part.length;
      filled += part.length;
      if (filled < PIECE_BYTES) continue;
      yield piece;
      [piece, filled] = [Buffer.allocUnsafe(PIECE_BYTES), 0];
    }
  }
  if (filled > 0) yield piece.subarray(0, filled);
}
