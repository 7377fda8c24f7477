import { expect, test } from 'vitest';
import { samplesOf } from '../../../../../bench/learning/bids.js';
import { randomNormal, seededRandom } from '../../../../../src/core/base/random.js';
import { HOUR_MS, timeReaderOf } from '../../../../../src/core/formats/single-price/model/local-time.js';
import { cycleColumns, evenInTime } from '../../../../../src/core/formats/single-price/signals/cycles.js';

const MONDAY_MS = Date.parse('2026-06-01T00:00Z');

function logOf(days: number, levelAt: (hour: number) => number, seed = 1) {
  const random = seededRandom(seed);
  return samplesOf(
    Array.from({ length: 3000 }, (_, at) => {
      const hour = (at / 3000) * 24 * days;
      return [
        {
          timestamp: MONDAY_MS + hour * HOUR_MS,
          price: levelAt(hour) * Math.exp(0.5 * randomNormal(random)),
        },
      ];
    }),
  );
}

test.each([
  ['2026-03-08T06:59Z', 'America/New_York', 1, 7],
  ['2026-03-08T07:00Z', 'America/New_York', 3, 7],
  ['2026-06-01T18:14Z', 'Asia/Kathmandu', 23, 1],
  ['2026-06-01T18:15Z', 'Asia/Kathmandu', 0, 2],
  ['1969-12-20T05:00Z', 'UTC', 5, 6],
])('%s in %s is hour %d of weekday %d', (time, zone, ...expected) => {
  const read = (unit: string) => timeReaderOf(`${unit} in ${zone}`)!(Date.parse(time));
  expect([read('hour'), read('weekday')]).toEqual(expected);
});

test('hours and weekdays are found where prices follow them', () => {
  expect(
    cycleColumns(
      logOf(3, (hour) => (hour % 24 < 8 ? 0.7 : 1)),
      'UTC',
    ),
  ).toEqual(['hour in UTC']);
  expect(
    cycleColumns(
      logOf(21, (hour) => (hour % 168 < 120 ? 0.7 : 1)),
      'UTC',
    ),
  ).toEqual(['weekday in UTC']);
});

test.each([
  ['steady prices', 28, () => 1],
  ['a steady rise', 28, (hour: number) => 1 + hour / 300],
  ['one change', 28, (hour: number) => (hour < 400 ? 1 : 0.5)],
  ['a single day', 1, (hour: number) => 1 + hour],
])('no cycle is found in %s', (_, days, levelAt) => {
  expect([1, 2, 3].flatMap((seed) => cycleColumns(logOf(days, levelAt, seed), 'UTC'))).toEqual([]);
});

test('thinning takes from the busiest hours alone', () => {
  const auctions = [50, 1000, 4000].flatMap((count, hour) =>
    Array(count).fill([{ price: 1, timestamp: hour * HOUR_MS }]),
  );
  const times = evenInTime(samplesOf(auctions), 450).numbers.get('timestamp')!;
  const counts = [0, 1, 2].map((hour) => times.filter((timeMs) => timeMs === hour * HOUR_MS).length);
  expect(counts.map((count) => Math.round(count / 10))).toEqual([5, 20, 20]);
});
