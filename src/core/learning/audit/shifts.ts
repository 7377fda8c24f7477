import type { Game, Shift } from '../../contracts/game.js';
import { legalise } from './search.js';

/** The ways in which tomorrow's values may differ from the samples. */
export function shiftsOf(game: Game, highs: number[]): Shift[] {
  const scaled = (name: string, factor: (seat: number) => number): Shift => ({
    name,
    apply: (row, seat) => row.set(row.map((value) => value * factor(seat))),
  });
  const correlated: Shift = {
    name: "a bidder's values more correlated",
    // Every entry moves half way to the level of the first, each in its own scale.
    apply: (row) =>
      row.set(row.map((value, entry) => value && (value + (row[0] / highs[0]) * highs[entry]) / 2)),
  };
  return [
    scaled('values × 0.7', () => 0.7),
    scaled('values × 1.5', () => 1.5),
    ...(game.seatCount > 1
      ? [scaled('bidders spread apart, × 0.7 and × 1.3', (seat) => (seat % 2 ? 1.3 : 0.7))]
      : []),
    ...(highs.length > 1 ? [correlated] : []),
    ...(game.shifts ?? []),
  ];
}

export function shiftedValues(game: Game, shift: Shift): Float64Array {
  const width = game.entryNames.length;
  const values = game.values.slice();
  for (const [row, bidder] of game.bidders.entries()) {
    if (bidder === undefined) continue;
    const cells = values.subarray(row * width, (row + 1) * width);
    shift.apply(cells, row % game.seatCount);
    legalise(game, cells);
  }
  return values;
}
