import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import iconv from 'iconv-lite';
import { describe, expect, it } from 'vitest';
import { wideHash } from '../../../src/core/base/hash.js';
import { Problem } from '../../../src/core/base/problem.js';
import { labelAt } from '../../../src/core/samples/table.js';
import { readLog, streamLog } from '../../../src/files/logs/reader.js';
import { toCsv } from '../../../src/files/output/csv.js';

const LAYOUT = {
  columns: [
    { name: 'price', kind: 'amount', required: true },
    { name: 'signal', kind: 'number' },
    { name: 'quality', kind: 'number', share: true },
    { name: 'bid_count', kind: 'integer', aliases: ['bids'] },
  ],
  otherColumns: 'features',
};

const read = (file, options = {}) => readLog([Buffer.from(file)], LAYOUT, options);
const plain = ({ numbers, labels }) => ({
  ...Object.fromEntries(
    [...labels].map(([name, column]) => [name, Array.from(column.codes, (_, row) => labelAt(column, row))]),
  ),
  ...Object.fromEntries([...numbers].map(([name, column]) => [name, [...column]])),
});
const column = async (name, file, options) => plain(await read(file, options))[name];

const CLEAN = `auction_id,bidder_id,price,signal,area
a1,Müller €,1234.5,0.75,1500.25
a1,"Acme, Inc",3.25,-0.5,2
a2,zen,12000,,0.5
`;
const EXPECTED = {
  auction_id: ['a1', 'a1', 'a2'].map(wideHash),
  bidder_id: ['Müller €', 'Acme, Inc', 'zen'],
  price: [1_234_500_000, 3_250_000, 12_000_000_000],
  signal: [0.75, -0.5, NaN],
  'feature:area': [1500.25, 2, 0.5],
};
const GERMAN = `auction_id;bidder_id;price;signal;area
a1;Müller €;1.234,50 €;0,75;1.500,25
a1;Acme, Inc;3,25 €;−0,5;2
a2;zen;12.000 €;n/a;0,5
`;

describe('a log as people save it', () => {
  it.each(
    Object.entries({
      clean: CLEAN,
      'UTF-8 with a mark': `\ufeff${CLEAN}`,
      'UTF-16': iconv.encode(CLEAN, 'utf16le', { addBOM: true }),
      'big-endian UTF-16': iconv.encode(CLEAN, 'utf16be', { addBOM: true }),
      'UTF-16 without a mark': iconv.encode(CLEAN, 'utf16le'),
      'Windows-1252': iconv.encode(CLEAN, 'windows1252'),
      'separate accents': CLEAN.normalize('NFD'),
      gzip: gzipSync(CLEAN),
      'Windows line ends': CLEAN.replaceAll('\n', '\r\n'),
      'old Mac line ends': CLEAN.replaceAll('\n', '\r'),
      'no last line end': CLEAN.trim(),
      'titles and empty rows': `Bids; March\nPrice,all\n\n${CLEAN.replace('a2', ',,,,\n  \na2')}\n\n`,
      'a line for Excel': `sep=;\n${GERMAN}`,
      'other spellings of headers': CLEAN.replace(/.*/, 'Auction ID,bidder-id,Price (EUR), SIGNAL ,Area'),
      'wrapped headings': CLEAN.replace(/.*/, '"Auction\nID",Bidder,"Price\n(EUR)",signal,area'),
      'spaces after commas': CLEAN.replace(/,(?! Inc)/g, ', '),
      'a last empty column': CLEAN.replaceAll('\n', ',\n'),
      'an index column': CLEAN.replace(/^a(?=\d)/gm, '7,a').replace(/^/, ','),
      'decimal commas': GERMAN,
      'spaces between thousands': GERMAN.replace(/\.(?=\d{3})/g, '\u00a0'),
      tabs: GERMAN.replaceAll(';', '\t'),
      'thousands commas': CLEAN.replace('1234.5', '"$1,234.50"')
        .replace('12000', '"12,000"')
        .replace('1500.25', '"1,500.25"'),
      "accountants' negatives": CLEAN.replace('-0.5', '(0.5)'),
      'a row of units': CLEAN.replace('\n', '\n,,(EUR),-,\n'),
      'a total': `${CLEAN}Total,,13237.75,,\n`,
      'a total without a name': `${CLEAN},,13237.75,,\n`,
      'a repeated header': CLEAN.replace('a2', `${CLEAN.split('\n')[0]}\na2`),
    }),
  )('%s', async (_, file) => {
    expect(plain(await read(file))).toEqual(EXPECTED);
  });

  it('says how each column was read', async () => {
    const { columns, skippedLines } = (await read(`${GERMAN}Summe;;13.237,75 €;;\n`, { ignore: 'bidder id' }))
      .reading;
    expect(columns).toEqual([
      { header: 'auction_id', readAs: 'auction_id', type: 'text' },
      { header: 'bidder_id', readAs: 'ignored' },
      { header: 'price', readAs: 'price', type: 'amount', unit: '€' },
      { header: 'signal', readAs: 'signal', type: 'number', empty: 1 },
      { header: 'area', readAs: 'feature', type: 'number' },
    ]);
    expect(skippedLines).toEqual([5]);
  });

  it('takes other column names by option, and by alias', async () => {
    const log = await read('Bid,Price,Bids\n2,9,3\n', { column: 'price=bid' });
    expect(plain(log)).toEqual({ price: [2e6], 'feature:price': [9], bid_count: [3] });
  });

  it.each([
    ['utf-8', CLEAN, {}],
    ['windows-1252', iconv.encode(CLEAN, 'windows1252'), {}],
    ['utf-16', iconv.encode(CLEAN, 'utf16le', { addBOM: true }), {}],
    ['windows-1251', iconv.encode('bidder,price\nИванов,1', 'windows1251'), { encoding: 'windows-1251' }],
  ])('names the encoding %s', async (encoding, file, options) => {
    const log = await read(file, options);
    expect([log.reading.encoding, plain(log).bidder_id[0]]).toEqual([
      encoding,
      expect.stringMatching(/^(Müller €|Иванов)$/),
    ]);
  });

  it('reads a first accent that a piece of the file ends in', async () => {
    for (let shift = 0; shift < 4; shift++) {
      const file = `price,x\n${'1,a\n'.repeat(8188)}1,${'b'.repeat(2 + shift)}€\n`;
      expect((await column('feature:x', file)).at(-1)).toMatch(/^b+€$/);
    }
  });

  it.each([
    ['7\tnews\t1,25\n8\tsport\t0,8\n', 'feature:2', [1, 2]],
    ['No;Site;Won at\n7;news;1.25\n8;sport;0.8\n', 'feature:site', [2, 3]],
    ['Report for March, by site, final\nNo,Site,Won at\n7,news,1.25\n8,sport,0.8\n', 'feature:site', [3, 4]],
  ])('takes columns by number in %j', async (file, feature, lines) => {
    const log = await read(file, { column: 'price=3', ignore: '1' });
    expect([plain(log), log.lines]).toEqual([
      { price: [1.25e6, 0.8e6], [feature]: ['news', 'sport'] },
      lines,
    ]);
  });

  it('passes over and counts rows with no bid', async () => {
    const log = await read('bidder,price,signal\na,,1\nb,No bid,2\nc,3,\nd,Declined,4\ne,n/a,5\n');
    expect([plain(log), log.reading.rowsWithoutBid]).toEqual([{ bidder_id: ['c'], price: [3e6] }, 4]);
  });

  it('reads yes, no and percentages as numbers', async () => {
    expect(await column('signal', 'price,signal\n1,Yes\n1,no\n1,5%\n')).toEqual([1, 0, 0.05]);
  });

  it('takes full-width letters for another spelling of a name', async () => {
    const file = [Buffer.from('bidder,price\nAcme,1\nＡｃｍｅ,2\n')];
    expect((await readLog(file, LAYOUT)).reading.notes[0]).toContain('has both "Acme" and "Ａｃｍｅ"');
    expect((await readLog(file, LAYOUT, { case: 'ignore' })).labels.get('bidder_id')!.values).toEqual([
      'Acme',
    ]);
  });

  it('notes names that differ only in case, or makes them one', async () => {
    const file = 'bidder,price,kind\nAcme,1,Tools\nACME,2,tools\n';
    expect((await read(file)).reading.notes).toEqual([
      expect.stringMatching(/bidder has both "Acme" and "ACME"/),
      expect.stringMatching(/kind has both "Tools" and "tools"/),
    ]);
    expect(plain(await read(file, { case: 'ignore' }))).toMatchObject({
      bidder_id: ['Acme', 'Acme'],
      'feature:kind': ['Tools', 'Tools'],
    });
  });

  it('keeps a bidder called Total', async () => {
    expect(await column('bidder_id', 'bidder_id,price\nShell,2\nBP,3\nTotal,4\nTotal,9\n')).toEqual([
      'Shell',
      'BP',
      'Total',
    ]);
  });

  it('undoes what a spreadsheet does to ids and truth values', async () => {
    const log = plain(await read('bidder_id,price,new\n12.0,1,TRUE\n12,1,true\n'));
    expect([log.bidder_id, log['feature:new']]).toEqual([
      ['12', '12'],
      ['true', 'true'],
    ]);
  });

  it('reads a percentage as a share', async () => {
    expect(await column('quality', 'price,quality\n1,2.9%\n1,0.5\n')).toEqual([0.029, 0.5]);
  });

  it('leaves features that only look like numbers as text', async () => {
    const values = ['1,2', '1.2.3', '300x250', '12345678901234567890', '5 stars', 'NA'];
    expect(
      await column('feature:x', toCsv({ columns: ['price', 'x'], rows: values.map((value) => [1, value]) })),
    ).toEqual(values);
  });
});

describe('doubtful numbers and dates', () => {
  const filler = (row) => `${row}\n`.repeat(30_000);

  it('are settled by a row far below', async () => {
    expect((await column('price', `price;x\n1.250;a\n${filler('7;a')}2,5;a\n`))[0]).toBe(1250e6);
    expect((await column('price', `price;x\n1.250;a\n${filler('7;a')}2.5;a\n`))[0]).toBe(1.25e6);
    const times = await column('timestamp', `price,timestamp\n${filler('1,01/02/2024')}1,13/02/2024\n`);
    expect([times[0], times.length]).toEqual([Date.UTC(2024, 1, 1), 30_001]);
  });

  it('are settled by a feature, where nothing else shows the mark', async () => {
    expect(await column('price', 'price,width\n"1,800",2.5\n')).toEqual([1800e6]);
  });

  it('are settled by an option', async () => {
    expect(await column('price', 'price;x\n1,250;a\n', { decimal: 'point' })).toEqual([1250e6]);
    expect(await column('price', 'price;x\n1,250;a\n', { decimal: 'comma' })).toEqual([1.25e6]);
    expect(await column('timestamp', 'price,timestamp\n1,01/02/2024', { dates: 'mdy' })).toEqual([
      Date.UTC(2024, 0, 2),
    ]);
  });

  it('refuse a file that changes its way after one was read', async () => {
    await expect(read(`price,x\n1.250,a\n${filler('7,a')}"2,5",a\n`)).rejects.toThrow(
      /line 30003: .*earlier rows/,
    );
  });

  it.each([
    '2024-03-14T18:30:00Z',
    '2024-03-14 18:30',
    '2024-03-14 18:30:00.000 UTC',
    '2024-03-15T00:00:00+05:30',
    '2024-03-14 14:30:00-04',
    '2024/3/14 18:30:00',
    '14.03.2024 18:30',
    '14/03/24 18:30',
    '3/14/2024 6:30:00 PM',
    '14-Mar-24 18:30',
    'March 14, 2024 6:30 pm',
    'Thu, 14 Mar 2024 19:30:00 +0100',
    '20240314183000',
    '20240314T183000Z',
    '1710441000',
    '1710441000000',
    '1710441000000000000',
    '45365.7708333333',
  ])('reads the time %s', async (time) => {
    expect(await column('timestamp', `price;timestamp\n1;${time}\n`)).toEqual([
      Date.UTC(2024, 2, 14, 18, 30),
    ]);
  });
});

describe('a refusal names the line, the value and the fix', () => {
  it.each([
    ['', /the file is empty/],
    ['price\n', /line 1: there are no rows/],
    ['Bids\n\ncost,site\n1,a\n', /line 3: there is no price column among "cost", "site".*price=HEADER/],
    ['7\tnews\t1.25\n8\tsport\t0.8\n', /no header, set the column option to price=NUMBER/],
    ['price,Price\n1,2\n', /"price" and "Price" name the same column/],
    ['price,x\n1,"a\nb"\nabout 3,c\n', /line 4: price "about 3" is not a number/],
    ['price,x\n,a\n', /no row has a price/],
    ['price\n-1\n', /line 2: price "-1" is below 0/],
    ['price\n4000000001\n', /is above 4000000000/],
    ['price,signal\n1,1e999\n', /signal "1e999" is above/],
    ['price\n0x10\n', /is not a number/],
    ['x,price\n,cents\na,150\n', /line 2: price "cents" is not a number/],
    ['price\n1.5k\n', /Write it in full/],
    ['price (cents)\n150\n', /line 1: .* seems to be scaled/],
    ['price\n$1\n€2\n', /line 3: .* another unit/],
    ['price\n€2\n', /line 2: .* is not in USD/, { currency: 'USD' }],
    ['price\n5%\n', /is a percentage/],
    ['price,signal\n1,5%\n1,7\n', /line 3: .* both percentages and plain numbers/],
    [
      'price,timestamp\n1,1/1/2027\n1,5/5/2072\n',
      /line 3: .* future: it reads as 2072-05-05/,
      { nowMs: Date.UTC(2027, 0, 1) },
    ],
    ['price,bids\n1,2.5\n', /not a whole number/],
    ['price;x\n1.234;a\n', /line 2: price "1.234" .* decimal option to point or comma/],
    ['price,x\n"1,234",a\n', /decimal option/],
    ['price,x\n1.5,a\n', /does not fit decimal=comma/, { decimal: 'comma' }],
    ['price,timestamp\n1,01/02/2024\n', /line 2: timestamp "01\/02\/2024" .* dates option to dmy or mdy/],
    ['price,timestamp\n1,2024-02-30\n', /is not a time/],
    ['price,x\n1,5,a\n', /line 2: .* has 3 cells, but the header has 2/],
    ['price,x,y\n1,a,b\n2,c', /line 3: .* has 2 cells/],
    ['price,x\n1,a\n2,"b\n3,c\n', /line 3: a quote is not closed/],
    [`price,x\n1,"${'a\n'.repeat(200_000)}`, /line 2: the row runs past/],
    ['auction_id,price\n1.23457E+15,1\n', /a spreadsheet has rounded/],
    ['auction_id,price\na,1\n,2\n', /line 3: auction_id is empty/],
    [Buffer.from('d0cf11e0a1b1', 'hex'), /save it as .xlsx/],
    ['<table>', /looks like HTML/],
    [
      Buffer.concat([Buffer.from('price,x\n1,Müller\n1,caf'), Buffer.of(0xe9, 10)]),
      /line [23]: .* stray byte/,
    ],
    [iconv.encode('price,x\n1,Иванов\n', 'windows1251'), /line 2: .* windows-1251/],
    [gzipSync(CLEAN).subarray(0, 40), /gzip data is damaged/],
    [
      Buffer.concat([Buffer.from(`price,x\n${'1,é\n'.repeat(9000)}1,`), Buffer.of(0xe9, 10)]),
      /line 9002: .* makes no sense as utf-8/,
    ],
  ])('case %#', async (file, message, options = {}) => {
    await expect(read(file, options)).rejects.toThrow(message);
  });
});

describe('fuzzing', () => {
  const label = fc
    .string({ unit: fc.constantFrom(...Array.from('ab,;"\n é中😀\t')), maxLength: 12 })
    .map((text) => `x${text}y`);

  it('reads back any table, however its bytes are cut', async () => {
    const row = fc.tuple(
      label,
      fc.integer({ min: 0, max: 4e9 }),
      fc.double({ noNaN: true, noDefaultInfinity: true }),
    );
    const cases = [
      fc.array(row, { minLength: 1 }),
      fc.constantFrom(',', ';', '\t'),
      fc.constantFrom('utf8', 'utf16'),
      fc.integer({ min: 1, max: 9000 }),
    ];
    await fc.assert(
      fc.asyncProperty(...cases, async (few, delimiter, encoding, size) => {
        const rows = Array.from({ length: 2000 }, (_, at) => few[at % few.length]);
        const cells = rows.map(([bidder, micros, signal]) => [bidder, micros / 1e6, signal]);
        const bytes = iconv.encode(
          toCsv({ columns: ['bidder_id', 'price', 'signal'], rows: cells }, delimiter),
          encoding,
        );
        const pieces = Array.from({ length: Math.ceil(bytes.length / size) }, (_, at) =>
          bytes.subarray(at * size, (at + 1) * size),
        );
        const log = plain(await readLog(pieces, LAYOUT, { decimal: 'point' }));
        expect(JSON.stringify(log.price.map((price, at) => [log.bidder_id[at], price, log.signal[at]]))).toBe(
          JSON.stringify(rows),
        );
      }),
      { seed: 1, numRuns: 30 },
    );
  });

  it('reads a damaged file into sound values, or refuses it as a problem', async () => {
    const junk = fc.oneof(
      fc.constantFrom(...Array.from('",;\n\r\0\t-.e%$( 9'), '__proto__', 'Total', '\ud800'),
      fc.string({ unit: 'binary', maxLength: 3 }),
    );
    const edits = fc.array(fc.tuple(fc.nat(170), fc.nat(4), junk), { minLength: 1, maxLength: 4 });
    const timed =
      'timestamp,price,quality\n14/03/2024 6:30 PM,$1.5,5%\n2024-03-14T18:30:00+01:00,"1,200",0.1\n';
    await fc.assert(
      fc.asyncProperty(fc.constantFrom(CLEAN, GERMAN, timed), edits, async (file, changes) => {
        const damaged = changes.reduce(
          (text, [at, cut, added]) => text.slice(0, at) + added + text.slice(at + cut),
          file,
        );
        const result = await read(damaged).catch((error) => error);
        if (result instanceof Error) {
          expect(result).toBeInstanceOf(Problem);
          return;
        }
        expect(result.numbers.get('price').every((price) => Number.isSafeInteger(price) && price >= 0)).toBe(
          true,
        );
        expect(
          [...result.numbers.values()].some((values) => values.some((value) => Math.abs(value) === Infinity)),
        ).toBe(false);
      }),
      { seed: 2, numRuns: 3000 },
    );
  });
});

it('hands over chunks before the file has ended', async () => {
  let [sentRows, sentAtFirstChunk] = [0, 0];
  function* file() {
    yield Buffer.from('price,signal\n');
    for (; sentRows < 300_000; sentRows += 1000) yield Buffer.from('1.5,2\n'.repeat(1000));
  }
  const { rowCount } = await streamLog(file(), LAYOUT, {}, () => void (sentAtFirstChunk ||= sentRows));
  expect(rowCount).toBe(300_000);
  expect(sentAtFirstChunk).toBeLessThan(100_000);
});
