import fc from 'fast-check';
import { expect, test } from 'vitest';
import { type NumberRules, readNumber, writeNumber } from '../../../src/apps/console/shared/numbers.js';

const EUROS: NumberRules = { unit: 'money', currency: 'EUR' };
const DAYS: NumberRules = { unit: 'whole', suffix: 'days', min: 1 };
const SHARE: NumberRules = { unit: 'percent', max: 1 };

test.each<[string, NumberRules, number | null]>([
  ['1,250.50', EUROS, 1250.5],
  ['1,000', EUROS, 1000],
  ['1.250,50', EUROS, 1250.5],
  ['1 250,50 €', EUROS, 1250.5],
  ["1'250.50", EUROS, 1250.5],
  ['1.250.000', EUROS, 1_250_000],
  ['12,50,000', EUROS, 1_250_000],
  ['0,125', EUROS, 0.125],
  ['1,5', EUROS, 1.5],
  ['.5', EUROS, 0.5],
  ['eur 3', EUROS, 3],
  ['１２', EUROS, 12],
  ['−€5', { ...EUROS, min: -Infinity }, -5],
  ['-0', EUROS, 0],
  ['7', SHARE, 0.07],
  ['0,5 %', SHARE, 0.005],
  ['30 days', DAYS, 30],
  ['30.0', DAYS, 30],
  ['  ', DAYS, null],
])('%s is read as meant', (typed, rules, value) => {
  expect(readNumber(typed, rules, 'en')).toEqual({ value });
});

test.each<[string, NumberRules, string]>([
  ['-5', EUROS, 'Cannot be negative.'],
  ['0.0000001', EUROS, 'Can have at most 6 decimal places.'],
  ['9'.repeat(400), EUROS, 'That number is too large.'],
  ['0', { ...EUROS, above: 0 }, 'Must be more than 0 EUR.'],
  ['150', SHARE, 'Must be at most 100%.'],
  ['1.5', DAYS, 'Must be a whole number.'],
  ['0', DAYS, 'Must be at least 1 day.'],
  ...['$5', '5k', '1e3', '1.2.3', '1,25,0', '1 2', '5%', '(5)', '-', ',', '€'].map(
    (typed): [string, NumberRules, string] => [typed, EUROS, 'Type a number, such as 12.5.'],
  ),
])('%s gets a message', (typed, rules, problem) => {
  expect(readNumber(typed, rules, 'en')).toEqual({ value: NaN, problem });
});

test('a reader whose decimal mark is a comma is asked about what has two meanings', () => {
  const read = (typed: string) => readNumber(typed, EUROS, 'de');
  for (const typed of ['1,250', '1.250'])
    expect(read(typed).problem).toBe('Write 1250 or 1.25, whichever you mean.');
  expect(['1,25', '1.25', '0,125', '1.250,5'].map((typed) => read(typed).value)).toEqual([
    1.25, 1.25, 0.125, 1250.5,
  ]);
});

test('what a field shows is read back as the same number, in any language', () => {
  const millionths = fc.integer({ min: 0, max: 4e15 }).map((count) => count / 1e6);
  fc.assert(
    fc.property(
      millionths,
      fc.constantFrom('money', 'percent'),
      fc.constantFrom('en', 'de'),
      (value, unit, locale) => {
        expect(readNumber(writeNumber(value, unit), { unit }, locale)).toEqual({ value });
      },
    ),
  );
});
