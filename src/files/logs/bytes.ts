import { pipeline, Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { LIMITS } from '../../core/base/limits.js';
import { messageOf, Problem } from '../../core/base/problem.js';

/** A stream, or a whole file as `[bytes]`. */
export type ByteSource = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

/** About a millisecond of work, after which other requests get a turn. */
const PIECE_BYTES = 32 * 1024;

/** Yields a file's bytes in small pieces, gunzipped if they need it. */
export async function* readBytes(source: ByteSource): AsyncGenerator<Buffer, void> {
  const pieces = inPieces(source);
  try {
    const { value: first } = await pieces.next();
    if (!first) return;
    const whole = startingWith(first, pieces);
    const unpacked =
      first.toString('hex', 0, 2) === '1f8b'
        ? inPieces(pipeline(Readable.from(whole), createGunzip({ chunkSize: PIECE_BYTES }), () => {}))
        : whole;
    let byteCount = 0;
    for await (const piece of unpacked) {
      if ((byteCount += piece.length) > LIMITS.csvBytesMax) {
        throw new Problem('too-large', `the file has more than ${LIMITS.csvBytesMax} bytes: split it`);
      }
      yield piece;
    }
  } catch (error) {
    if (!(error as NodeJS.ErrnoException).code?.startsWith?.('Z_')) throw error;
    throw new Problem('invalid-file', `the gzip data is damaged: ${messageOf(error)}`);
  } finally {
    // Not awaited: a read from a stalled sender may be pending.
    pieces.return().catch(() => {});
  }
}

/** Puts back a piece that was taken to be looked at. */
export async function* startingWith<Piece>(
  first: Piece,
  rest: AsyncIterable<Piece>,
): AsyncGenerator<Piece, void> {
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
