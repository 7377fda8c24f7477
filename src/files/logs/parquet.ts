import { parquetMetadataAsync, parquetReadObjects, parquetSchema, type SchemaTree } from 'hyparquet';
import { compressors } from 'hyparquet-compressors';
import { fieldPrefix, type TypedTable } from './typed-cells.js';

interface Field {
  name: string;
  valueIn: (record: unknown) => unknown;
}

/** Decodes one row group at a time. */
export async function readParquet(bytes: Buffer): Promise<TypedTable> {
  const file = {
    byteLength: bytes.length,
    slice: (start: number, end?: number): ArrayBuffer => new Uint8Array(bytes.subarray(start, end)).buffer,
  };
  const metadata = await parquetMetadataAsync(file);
  // pandas stores a table's index as a column.
  const fields = fieldsOf(parquetSchema(metadata), '').filter(
    ({ name }) => !/^__index_level_\d+__$/.test(name),
  );
  function* rowsOf(records: unknown[]): Generator<unknown[]> {
    for (const record of records) yield fields.map(({ valueIn }) => valueIn(record));
  }
  async function* batches(): AsyncGenerator<Iterable<unknown[]>> {
    yield [fields.map(({ name }) => name)];
    let rowStart = 0;
    for (const group of metadata.row_groups) {
      const rowEnd = rowStart + Number(group.num_rows);
      yield rowsOf(await parquetReadObjects({ file, metadata, compressors, rowStart, rowEnd }));
      rowStart = rowEnd;
    }
  }
  return { batches: batches() };
}

/** The leaves of structs. A list or a map is one value. */
function fieldsOf({ children }: SchemaTree, prefix: string): Field[] {
  return children.flatMap((child): Field[] => {
    const { name, type, converted_type, logical_type, repetition_type } = child.element;
    const own = (record: unknown): unknown => (record as Record<string, unknown> | null)?.[name];
    if (type === undefined && !converted_type && !logical_type && repetition_type !== 'REPEATED') {
      return fieldsOf(child, fieldPrefix(prefix, name)).map((inner) => ({
        name: inner.name,
        valueIn: (record) => inner.valueIn(own(record)),
      }));
    }
    return [{ name: prefix + name, valueIn: type === 'FLOAT' ? (record) => shortest(own(record)) : own }];
  });
}

/** A 32-bit float holds 1234.56 as 1234.56005859375. */
function shortest(value: unknown): unknown {
  if (typeof value !== 'number') return value;
  for (let digits = 6; digits < 9; digits++) {
    const short = Number(value.toPrecision(digits));
    if (Math.fround(short) === value) return short;
  }
  return value;
}
