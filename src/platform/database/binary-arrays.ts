// `pg` sends a Buffer as it is, and escapes an array's elements into text, which costs more than clearing does.
// These write Postgres's binary array format.

const HEADER_BYTES = 20;
const ELEMENT_TYPE = { int4: 23, int8: 20, text: 25 };
const NULL_LENGTH = -1;
const UTF8_BYTES_PER_UNIT_MAX = 3;

function startArray(type: number, count: number, payloadBytes: number): [Buffer, DataView] {
  const bytes = Buffer.allocUnsafe(HEADER_BYTES + 4 * count + payloadBytes);
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  // Dimensions, whether nulls may occur, element type, length, first index.
  [1, 1, type, count, 1].forEach((field, index) => view.setInt32(4 * index, field));
  return [bytes, view];
}

export function int4Array<Row>(rows: readonly Row[], valueOf: (row: Row) => number): Buffer {
  const [bytes, view] = startArray(ELEMENT_TYPE.int4, rows.length, 4 * rows.length);
  for (let index = 0, at = HEADER_BYTES; index < rows.length; index++, at += 8) {
    view.setInt32(at, 4);
    view.setInt32(at + 4, valueOf(rows[index]));
  }
  return bytes;
}

export function int8Array<Row>(rows: readonly Row[], valueOf: (row: Row) => bigint): Buffer {
  const [bytes, view] = startArray(ELEMENT_TYPE.int8, rows.length, 8 * rows.length);
  for (let index = 0, at = HEADER_BYTES; index < rows.length; index++, at += 12) {
    view.setInt32(at, 8);
    view.setBigInt64(at + 4, valueOf(rows[index]));
  }
  return bytes;
}

/** Each value is 16 hex digits. */
export function hexInt8Array(values: readonly string[]): Buffer {
  const [bytes, view] = startArray(ELEMENT_TYPE.int8, values.length, 8 * values.length);
  for (let index = 0, at = HEADER_BYTES; index < values.length; index++, at += 12) {
    view.setInt32(at, 8);
    bytes.write(values[index], at + 4, 8, 'hex');
  }
  return bytes;
}

type Text = string | Uint8Array;

/** Bytes must be valid UTF-8. A value that is a list is written as its pieces, one after another. */
export function textArray<Row>(
  rows: readonly Row[],
  valueOf: (row: Row) => Text | Text[] | undefined,
): Buffer {
  const values = rows.map(valueOf);
  const roomFor = (text: Text): number =>
    text.length * (typeof text === 'string' ? UTF8_BYTES_PER_UNIT_MAX : 1);
  let roomBytes = 0;
  for (const value of values) {
    if (Array.isArray(value)) for (const piece of value) roomBytes += roomFor(piece);
    else if (value !== undefined) roomBytes += roomFor(value);
  }
  const [bytes, view] = startArray(ELEMENT_TYPE.text, rows.length, roomBytes);
  let at = HEADER_BYTES;
  const write = (text: Text): void => {
    if (typeof text !== 'string') bytes.set(text, at);
    at += typeof text === 'string' ? bytes.write(text, at) : text.length;
  };
  for (const value of values) {
    const start = (at += 4);
    if (Array.isArray(value)) for (const piece of value) write(piece);
    else if (value !== undefined) write(value);
    view.setInt32(start - 4, value === undefined ? NULL_LENGTH : at - start);
  }
  return bytes.subarray(0, at);
}
