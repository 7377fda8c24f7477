import { decode, encode } from '@msgpack/msgpack';
import { COLUMN, type SampleRows } from '../../core/samples/table.js';

/** Rows as they are stored. The auction keys stand apart, so that finding duplicates reads nothing else. */
export interface StoredChunk {
  keys: Uint8Array;
  cells: Uint8Array;
}

const ARRAYS = { u8: Uint8Array, u16: Uint16Array, u32: Uint32Array, f32: Float32Array, f64: Float64Array };

type Packed = [type: keyof typeof ARRAYS, littleEndianBytes: Uint8Array];

/** Stored data depends on this shape. */
interface Cells {
  numbers: [name: string, values: Packed][];
  labels: [name: string, codes: Packed, values: string[]][];
}

export function encodeChunk({ numbers, labels }: SampleRows): StoredChunk {
  const cells: Cells = {
    numbers: [...numbers]
      .filter(([name]) => name !== COLUMN.auction)
      .map(([name, column]) => [name, pack(column)]),
    labels: [...labels].map(([name, { codes, values }]) => [name, pack(codes), values]),
  };
  return { keys: bytesOf(numbers.get(COLUMN.auction)!), cells: encode(cells) };
}

export function decodeChunk(chunk: StoredChunk): SampleRows {
  const { numbers, labels } = decode(chunk.cells) as Cells;
  const keys = decodeKeys(chunk.keys);
  return {
    rowCount: keys.length,
    numbers: new Map([
      [COLUMN.auction, keys],
      ...numbers.map(([name, packed]): [string, Float64Array] => [name, new Float64Array(unpack(packed))]),
    ]),
    labels: new Map(
      labels.map(([name, packed, values]) => [name, { codes: new Uint32Array(unpack(packed)), values }]),
    ),
  };
}

export function decodeKeys(bytes: Uint8Array): Float64Array {
  return unpack(['f64', bytes]) as Float64Array;
}

/** Uses the narrowest type that holds every value exactly. */
function pack(column: Float64Array | Uint32Array): Packed {
  let bits = 0;
  let at = 0;
  for (; at < column.length && column[at] >>> 0 === column[at]; at++) bits |= column[at];
  let type: Packed[0] = bits >>> 8 === 0 ? 'u8' : bits >>> 16 === 0 ? 'u16' : 'u32';
  if (at < column.length)
    type = column.every((value) => Object.is(Math.fround(value), value)) ? 'f32' : 'f64';
  return [type, bytesOf(new ARRAYS[type](column))];
}

function unpack([type, bytes]: Packed): ArrayLike<number> {
  // The copy aligns the bytes.
  return new ARRAYS[type](new Uint8Array(bytes).buffer);
}

function bytesOf({ buffer, byteOffset, byteLength }: ArrayBufferView): Uint8Array {
  return Buffer.from(buffer, byteOffset, byteLength);
}
