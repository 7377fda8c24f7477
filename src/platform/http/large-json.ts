// `JSON.parse` cannot pause, so a large text is given to it piece by piece. It still judges every byte but the commas between them.
import { Turn } from '../runtime/turns.js';
import { type Container, notJsonNear, outlineOf, type Piece } from './json-outline.js';
import type { JsonSize } from './json-sizes.js';

type Entries = unknown[] | Record<string, unknown>;

export async function parseInTurns(
  bytes: Buffer,
  size: JsonSize,
): Promise<{ value: unknown; entryBounds: number[] }> {
  const { whole, entryBounds } = await outlineOf(bytes, size);
  const turn = new Turn();

  /** A value that is in pieces is left as null. */
  const parse = ({ from, to, inner }: Piece, opening = '', closing = ''): Entries => {
    const text = inner
      ? `${bytes.toString('utf8', from, inner.opensAt)}null${bytes.toString('utf8', inner.closesAt + 1, to)}`
      : bytes.toString('utf8', from, to);
    try {
      return JSON.parse(opening + text + closing);
    } catch (error) {
      const position = Number(/at position (\d+)/.exec((error as Error).message)?.[1] ?? 0);
      throw notJsonNear(from + position);
    }
  };

  const build = async ({ opensAt, closesAt, pieces = [] }: Container): Promise<Entries> => {
    const [opening, closing] = String.fromCharCode(bytes[opensAt], bytes[closesAt]);
    const built: Entries = opening === '[' ? [] : {};
    for (const piece of pieces) {
      if (turn.isOver) await turn.next();
      const entries = parse(piece, opening, closing);
      const added: unknown[] = Array.isArray(entries) ? entries : Object.entries(entries);
      // A comma with nothing on one side of it.
      if (added.length === 0 && pieces.length > 1) throw notJsonNear(piece.from);
      const inner = piece.inner && (await build(piece.inner));
      if (Array.isArray(built)) for (const value of added) built.push(inner ?? value);
      else for (const [name, value] of added as [string, unknown][]) setField(built, name, inner ?? value);
    }
    return built;
  };

  const outermost = parse(whole);
  const value = whole.inner ? await build(whole.inner) : outermost;
  // Whoever checks it starts a turn of its own.
  await turn.next();
  return { value, entryBounds };
}

/** Assigning to `__proto__` would set no field. */
function setField(object: object, name: string, value: unknown): void {
  Object.defineProperty(object, name, { value, writable: true, enumerable: true, configurable: true });
}
