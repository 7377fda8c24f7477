// `pg` sends a Buffer as it is, and escapes an array's elements into text, which costs more than clearing does.
// These write Postgres's binary array format.

const HEADER_BYTES = 20;
const ELEMENT_TYPE = { int4: 23, int8: 20, float8: 701, text: 25 };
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

export function float8Array<Row>(rows: readonly Row[], valueOf: (row: Row) => number): Buffer {
  const [bytes, view] = startArray(ELEMENT_TYPE.float8, rows.length, 8 * rows.length);
  for (let index = 0, at = HEADER_BYTES; index < rows.length; index++, at += 12) {
    view.setInt32(at, 8);
    view.setFloat64(at + 4, valueOf(rows[index]));
  }
  return bytes;
}

/** Bytes must be valid UTF-8. */
export function textArray<Row>(
  rows: readonly Row[],
  valueOf: (row: Row) => string | Uint8Array | undefined,
): Buffer {
  const values = rows.map(valueOf);
  let roomBytes = 0;
  for (const value of values) {
    roomBytes += typeof value === 'string' ? value.length * UTF8_BYTES_PER_UNIT_MAX : (value?.length ?? 0);
  }
  const [bytes, view] = startArray(ELEMENT_TYPE.text, rows.length, roomBytes);
  let at = HEADER_BYTES;
  for (const value of values) {
    if (typeof value === 'object') bytes.set(value, at + 4);
    const length = typeof value === 'string' ? bytes.write(value, at + 4) : (value?.length ?? 0);
    view.setInt32(at, value === undefined ? NULL_LENGTH : length);
    at += 4 + length;
  }
  return bytes.subarray(0, at);
}
