import { languageOf } from '../../dist/core/formats/bundles/mechanisms/language.js';
import { toMicros } from '../../dist/core/base/money.js';
import { type Random, seededRandom } from '../../dist/core/base/random.js';
import { SampleBuilder } from '../../dist/core/samples/builder.js';
import { splitIntoAuctions } from '../../dist/core/samples/table.js';

type Draw = (random: Random, seat: number, common: number) => number[];
export type Case = [name: string, bidders: number, items: number, draw: Draw, more?: object];

export const each =
  (count: number, value: (random: Random, seat: number, item: number) => number): Draw =>
  (random, seat) =>
    Array.from({ length: count }, (_, item) => value(random, seat, item));
export const uniform = (bidders: number, items: number): Case => [
  `${bidders}×${items}`,
  bidders,
  items,
  each(items, (random) => random()),
];
export const complements = (name: string, secondHigh: number): Case => [
  name,
  2,
  2,
  (random, seat) => {
    const [a, b] = [0, 1].map(() => 1 + random() * (seat === 0 ? 1 : secondHigh - 1));
    return [a, b, a + b + 2 * random() - 1];
  },
  { valuation: 'combinatorial' },
];

export function settingsOf([, bidders, itemCount, , more]: Case) {
  const items = Array.from({ length: itemCount }, (_, item) => String.fromCharCode(97 + item));
  const common = { format: 'bundles', floor: 0, lotteries: true, drawPeriodSeconds: 3600 };
  return { ...common, items, bidders, valuation: 'additive' as const, ...more };
}

export function samplesOf(example: Case, count: number, seed: number) {
  const [random, builder] = [seededRandom(seed), new SampleBuilder()];
  const { entries } = languageOf(settingsOf(example));
  for (let auction = 0; auction < count; auction++) {
    const common = random();
    for (let seat = 0; seat < example[1]; seat++) {
      builder.addRow();
      builder.setNumber('auction_id', auction);
      builder.setLabel('bidder_id', `bidder-${seat}`);
      example[3](random, seat, common).forEach((value, at) =>
        builder.setNumber(entries[at].name, toMicros(value)),
      );
    }
  }
  return splitIntoAuctions(builder.finish());
}
