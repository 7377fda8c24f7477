import { gzipSync } from 'node:zlib';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { describe, expect, it } from 'vitest';
import writeWorkbook from 'write-excel-file/node';
// These formats are read by a process of their own, which runs the build.
import { readLog } from '../../../dist/files/logs/reader.js';

const LAYOUT = { columns: [{ name: 'price', kind: 'amount', required: true }], otherColumns: 'features' };
const read = (file, options = {}) => readLog([Buffer.from(file)], LAYOUT, options);
const samplesOf = ({ numbers, labels }) => ({ numbers, labels });

const HEADER = ['auction_id', 'bidder_id', 'price', 'timestamp', 'size', 'new'];
const ROWS = [
  ['9007199254740993', 'Müller, "Sr"', 1.234, new Date('2024-03-14T18:30:00Z'), 1234.56, true],
  ['9007199254740992', 'zen', 1250, new Date('2024-02-01T00:00:00Z'), null, false],
];
const CSV = `${HEADER.join()}
9007199254740993,"Müller, ""Sr""",1.234,2024-03-14T18:30:00Z,1234.56,true
9007199254740992,zen,1250,2024-02-01,,false`;
const RECORDS = ROWS.map((row) => Object.fromEntries(HEADER.map((name, at) => [name, row[at]])));
const JSON_LINES = RECORDS.map((record) => JSON.stringify(record).replace(/"(\d{16})"/, '$1')).join('\r\n');

const workbook = (sheets) =>
  writeWorkbook(
    Object.entries(sheets).map(([sheet, data]) => ({ sheet, data, dateFormat: 'dd/mm/yyyy hh:mm' })),
  ).toBuffer();
const TYPES = ['INT64', 'STRING', 'DOUBLE', 'TIMESTAMP', 'FLOAT', 'BOOLEAN'];
const parquet = () =>
  parquetWriteBuffer({
    rowGroupSize: 1,
    columnData: HEADER.map((name, at) => ({
      name,
      type: TYPES[at],
      data: ROWS.map((row) => (at === 0 ? BigInt(row[at]) : row[at])),
    })),
  });

describe('every format gives the samples that CSV does', () => {
  it.each([
    [
      'workbook',
      () => workbook({ Notes: [['Made in March']], Bids: [['All bids'], [], HEADER, ...ROWS] }),
      [4, 5],
    ],
    ['parquet', parquet, [1, 2]],
    ['json-lines', () => JSON_LINES, [1, 2]],
    ['json-lines', () => `# March\n${JSON_LINES.replace('null', 'NaN')}`, [2, 3]],
    ['json-lines', () => gzipSync(`\ufeff\n${JSON_LINES}\n`), [2, 3]],
    ['json-lines', () => JSON.stringify(RECORDS, null, 2), [1, 2]],
  ])('%s %#', async (format, make, lines) => {
    const log = await read(await make());
    expect(samplesOf(log)).toEqual(samplesOf(await read(CSV)));
    expect([log.reading.format, log.lines]).toEqual([format, lines]);
  });
});

it('keeps a typed number beside text with decimal commas', async () => {
  const file = await workbook({
    Bids: [
      ['price', 'x'],
      [1.234, 'a'],
      ['2,5', 'b'],
    ],
  });
  for (const options of [{}, { decimal: 'comma' }])
    expect([...(await read(file, options)).numbers.get('price')]).toEqual([1_234_000, 2_500_000]);
});

it('asks which of several sheets to read', async () => {
  const file = await workbook({ March: [['price'], [1]], April: [['price'], [2]] });
  await expect(read(file)).rejects.toThrow(/sheet option to one of "March", "April"/);
  for (const sheet of ['april', '2']) {
    const { numbers, reading } = await read(file, { sheet });
    expect([numbers.get('price')[0], reading.sheet]).toEqual([2e6, 'April']);
  }
});

it('finds nested fields, and those that only a late line has', async () => {
  const { reading } = await read(
    `${'{"price":1,"device":null}\n'.repeat(9000)}{"price":2,"device":{"os":"ios"},"features":{"site":"a"}}`,
  );
  expect(reading.columns.map(({ header }) => header)).toEqual(['price', 'device.os', 'site']);
});

it.each([
  ['{"price":1}\n{"price":', /line 2: this is not JSON/],
  ['{"price":1}\n{"price":"much"}', /line 2: price "much" is not a number/],
  ['{"cost":1}', /^there is no price column among "cost"/],
  ['PK\x03\x04abc', /cannot be read as an .xlsx workbook/],
  [Buffer.from(parquet()).subarray(0, 200), /cannot be read as parquet/],
  [gzipSync('{"price":1}\n'.repeat(90_000)).subarray(0, -20), /gzip data is damaged/],
  ['{"price":1}', /only as CSV/, { takesOnlyCsv: true }],
])('refuses a bad file %#', async (file, message, options = {}) => {
  await expect(read(file, options)).rejects.toThrow(message);
});

it('stops a small file that inflates past the limit', async () => {
  const member = gzipSync(Buffer.alloc(64 * 1024 ** 2, ' '));
  const file = Buffer.concat([gzipSync('{"price":1}\n'), ...Array.from({ length: 20 }, () => member)]);
  await expect(read(file)).rejects.toThrow(/too large once unpacked/);
}, 120_000);
