// Finds where a large JSON text can be cut into pieces, and holds it to its limits before anything is built from it.
import { LIMITS } from '../../core/base/limits.js';
import { Problem } from '../../core/base/problem.js';
import { Turn } from '../runtime/turns.js';
import { type JsonSize, tooManyBytes, tooManyValues } from './json-sizes.js';

const [QUOTE, BACKSLASH, COMMA, COLON, OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] =
  Buffer.from('"\\,:[]{}');

/** `JSON.parse` takes a few milliseconds for this much at worst. */
const PIECE_BYTES = 32 * 1024;
/** How deep the entries of `{"name": [a, b]}` lie. */
const ENTRY_DEPTH = 3;

/** Adjacent entries of a list or object, or one entry whose value is itself in pieces. */
export interface Piece {
  from: number;
  to: number;
  inner?: Container;
}

/** A list or an object. A small one has no pieces. */
export interface Container {
  /** The offsets of its brackets. */
  opensAt: number;
  closesAt: number;
  pieces?: Piece[];
}

interface OpenContainer extends Container {
  pieceFrom: number;
  entryFrom: number;
  valuesBefore: number;
  inner?: Container;
}

export function tooDeep(): Problem {
  return new Problem('too-large', `the body is nested more than ${LIMITS.jsonDepthMax} deep`);
}

export function notJsonNear(offset: number): Problem {
  return new Problem('invalid-input', `the body is not JSON: there is a fault near byte ${offset}`);
}

/** The whole text as one piece, and the `entryBounds` of a `JsonSource`. */
export async function outlineOf(
  bytes: Buffer,
  size: JsonSize,
): Promise<{ whole: Piece; entryBounds: number[] }> {
  const [scanner, turn] = [new Scanner(bytes, size), new Turn()];
  for (let at = 0; at < bytes.length;) {
    if (turn.isOver) await turn.next();
    at = scanner.scan(at, Math.min(at + PIECE_BYTES, bytes.length));
  }
  if (scanner.open.length > 1) throw notJsonNear(bytes.length);
  const whole = scanner.checked({ from: 0, to: bytes.length, inner: scanner.open[0].inner });
  return { whole, entryBounds: scanner.entryBounds };
}

class Scanner {
  /** The first stands for the text around the outermost brackets. */
  readonly open: OpenContainer[] = [opened(-1, 0)];
  entryBounds: number[] = [];
  private values = 0;
  /** As hashes. V8 takes ten times as long for a field with a name that is new to it. */
  private readonly names = new Set<number>();
  private textHash = 0;
  private isInText = false;

  constructor(
    private readonly bytes: Buffer,
    private readonly size: JsonSize,
  ) {}

  /** Returns where to go on, which is past `to` after an escape. */
  scan(from: number, to: number): number {
    const { bytes } = this;
    let at = this.isInText ? this.scanText(from, to) + 1 : from;
    for (; at < to; at++) {
      const byte = bytes[at];
      if (byte === QUOTE) {
        this.textHash = 0;
        at = this.scanText(at + 1, to);
      } else if (byte === COLON) this.names.add(this.textHash >> 1);
      else if (byte === COMMA) this.endEntry(at, false);
      else if (byte === OPEN_LIST || byte === OPEN_OBJECT) this.enter(at);
      else if (byte === CLOSE_LIST || byte === CLOSE_OBJECT) this.leave(at);
    }
    if (this.values > this.size.values) throw tooManyValues(this.size);
    if (this.names.size > LIMITS.jsonNamesMax)
      throw new Problem('too-large', `the body has more than ${LIMITS.jsonNamesMax} different field names`);
    return at;
  }

  /** One long text, or much white space, cannot be cut. */
  checked(piece: Piece): Piece {
    const { from, to, inner } = piece;
    const { entry } = this.size;
    if (entry && to - from - (inner ? inner.closesAt - inner.opensAt : 0) > entry.bytes)
      throw tooManyBytes(entry, `the value at byte ${from}`);
    return piece;
  }

  /** Returns the last offset that it read. */
  private scanText(from: number, to: number): number {
    const { bytes } = this;
    let hash = this.textHash;
    let at = from;
    for (; at < to && bytes[at] !== QUOTE; at++) {
      if (bytes[at] === BACKSLASH) at++;
      hash = Math.imul(hash ^ bytes[at], 0x01000193);
    }
    this.textHash = hash;
    this.isInText = at >= to;
    return this.isInText ? at - 1 : at;
  }

  private enter(at: number): void {
    const depth = this.open.push(opened(at, this.values)) - 1;
    if (depth > LIMITS.jsonDepthMax) throw tooDeep();
    if (depth === ENTRY_DEPTH - 1) this.entryBounds = [at];
  }

  private endEntry(at: number, isLast: boolean): void {
    const depth = this.open.length - 1;
    const container = this.open[depth];
    const { pieceFrom, entryFrom, inner } = container;
    if (depth === 0) throw notJsonNear(at);
    if (depth === ENTRY_DEPTH - 1) this.entryBounds.push(at);
    this.values++;
    container.entryFrom = at + 1;
    if (!inner && at - pieceFrom < PIECE_BYTES && !(isLast && container.pieces)) return;
    const pieces = (container.pieces ??= []);
    if (inner && pieceFrom < entryFrom) pieces.push({ from: pieceFrom, to: entryFrom - 1 });
    pieces.push(this.checked({ from: inner ? entryFrom : pieceFrom, to: at, inner }));
    container.pieceFrom = at + 1;
    container.inner = undefined;
  }

  private leave(at: number): void {
    this.endEntry(at, true);
    const container = this.open.pop()!;
    container.closesAt = at;
    if (this.open.length === ENTRY_DEPTH && this.size.entry) this.checkEntry(container, this.size.entry);
    if (!container.pieces) return;
    const outer = this.open.at(-1)!;
    if (outer.inner) throw notJsonNear(container.opensAt);
    outer.inner = container;
  }

  private checkEntry({ opensAt, closesAt, valuesBefore }: OpenContainer, size: JsonSize): void {
    const what = `entry ${this.entryBounds.length - 1} of the list`;
    if (closesAt - opensAt >= size.bytes) throw tooManyBytes(size, what);
    if (this.values - valuesBefore > size.values) throw tooManyValues(size, what);
  }
}

function opened(at: number, valuesBefore: number): OpenContainer {
  return {
    opensAt: at,
    closesAt: at,
    pieces: undefined,
    pieceFrom: at + 1,
    entryFrom: at + 1,
    valuesBefore,
    inner: undefined,
  };
}
