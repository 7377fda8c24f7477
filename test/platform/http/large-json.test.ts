import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { LIMITS } from '../../../src/core/base/limits.js';
import { JSON_SIZES } from '../../../src/platform/http/json-sizes.js';
import { parseSmallJson } from '../../../src/platform/http/json.js';
import { parseInTurns } from '../../../src/platform/http/large-json.js';

const parse = (text: string, size = JSON_SIZES.bulk) => parseInTurns(Buffer.from(text), size);
const listOf = (count: number, entry: string) => `[${Array(count).fill(entry).join()}]`;
const LONG = JSON.stringify('é\\"],:'.repeat(5_000));
const BIG = listOf(3, LONG);

describe('JSON that is read in pieces', () => {
  const { text } = fc.letrec<{ text: string }>((tie) => ({
    text: fc.oneof(
      { depthSize: 'medium', maxDepth: 4 },
      fc.constantFrom('1', '-2.5e3', 'null', ' true ', '"a"', '{}', '[ ]', LONG, `[${' '.repeat(40_000)}]`),
      fc.array(tie('text'), { maxLength: 5 }).map((entries) => `[${entries.join(' ,')}]`),
      fc
        .array(fc.tuple(fc.constantFrom('a', 'b', '7', '__proto__', '\\"'), tie('text')), { maxLength: 5 })
        .map((fields) => `{${fields.map(([name, value]) => `"${name}" : ${value}`).join()}\n}`),
    ),
  }));

  test('is what JSON.parse makes of it, with the same bounds of its entries', async () => {
    const agrees = async (json: string) => {
      const [inPieces, whole] = [await parse(json), parseSmallJson(Buffer.from(json))];
      expect(JSON.stringify(inPieces.value) === JSON.stringify(whole.value)).toBe(true);
      expect(inPieces.entryBounds).toEqual(whole.entryBounds);
    };
    await fc.assert(fc.asyncProperty(text, agrees), { seed: 1, numRuns: 200 });
  });

  test.each(
    [
      `[${BIG},]`,
      `[,${BIG}]`,
      `[${LONG}, ,${BIG}]`,
      `[${BIG} ${BIG}]`,
      `[1 ${BIG}]`,
      `[${BIG}}`,
      `{${BIG}}`,
      `{${BIG}:1}`,
      `{"a" ${BIG}}`,
      `{"a":${BIG},}`,
      `["a":${BIG}]`,
      `[${BIG}`,
      `${BIG}]`,
      `${BIG},1`,
      `${BIG}x`,
      `[${BIG},"open]`,
    ].map((json, at) => ({ json, at })),
  )('is refused where JSON.parse would refuse it ($at)', async ({ json }) => {
    expect(() => JSON.parse(json)).toThrow(SyntaxError);
    await expect(parse(json)).rejects.toMatchObject({ code: 'invalid-input' });
  });

  test('may hold as many values as its size allows, and no more', async () => {
    const { values } = JSON_SIZES.auction;
    const size = { ...JSON_SIZES.bulk, values };
    expect((await parse(listOf(values, '0'), size)).value).toHaveLength(values);
    await expect(parse(listOf(values + 1, '0'), size)).rejects.toThrow(`more than ${values} values`);
  });

  test('holds each entry of a batch to the size of one auction', async () => {
    const { bytes, values } = JSON_SIZES.auction;
    await expect(parse(`{"auctions":[{},${listOf(values + 1, '0')}]}`)).rejects.toThrow(
      `entry 1 of the list holds more than ${values} values`,
    );
    await expect(parse(`{"auctions":[${listOf(100, LONG)}]}`)).rejects.toThrow(`is over ${bytes} bytes`);
    await expect(parse(`{"id":"${'x'.repeat(bytes)}"}`)).rejects.toThrow(`is over ${bytes} bytes`);
  });

  test('may repeat a name at will, but not make up new ones without end', async () => {
    const fields = Array.from({ length: LIMITS.jsonNamesMax + 100 }, (_, at) => `{"f${at}":1}`);
    expect((await parse(listOf(fields.length, fields[0]))).value).toHaveLength(fields.length);
    await expect(parse(`[${fields.join()}]`)).rejects.toThrow('different field names');
  });
});
