import { expect, it } from 'vitest';
import { parseTimeMs } from '../../../src/platform/runtime/time.js';

it.each([
  ['2028-02-29', '2028-02-29T00:00:00.000Z'],
  ['2030-01-31 12:00z', '2030-01-31T12:00:00.000Z'],
  ['2030-01-31t12:00:01.123456789+05:30', '2030-01-31T06:30:01.123Z'],
])('reads %s', (text, time) => expect(new Date(parseTimeMs(text)).toISOString()).toBe(time));

it.each([
  '2030-02-29',
  '2030-01-31T12:00:00',
  '2030-01-31T25:00Z',
  '2030-01-31T12:00+99:00',
  '2030-W05-4',
  '',
])('refuses "%s"', (text) => expect(parseTimeMs(text)).toBeNaN());
