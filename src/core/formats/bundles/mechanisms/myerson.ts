import { type Static, Type } from '@sinclair/typebox';
import { Closed } from '../../../base/schema.js';
import { CurveSchema } from '../../single-price/model/model.js';
import { CurveRule } from '../../single-price/terms/rules.js';
import type { Language } from './language.js';
import { addWin, type Award, type Bids, entryFloorMicros, type Mechanism, meetsFloor } from './mechanism.js';

/** Entries sold as one thing by Myerson's auction, with a curve of virtual values for each kind of bidder. */
export const Package = Closed({
  entries: Type.Array(Type.Integer({ minimum: 0 }), { minItems: 1 }),
  curves: Type.Array(CurveSchema),
});
export type Package = Static<typeof Package>;

interface Taken {
  entries: number[];
  surplusMicros: number;
}

/** What a seat would take from a package, and how much more than their floors it bid for those entries. */
export function takenFrom(language: Language, entries: number[], bids: Bids, seat: number): Taken {
  const taken: Taken = { entries: [], surplusMicros: 0 };
  for (const entry of entries) {
    const valueMicros = bids.values[seat * language.entries.length + entry];
    const floorMicros = entryFloorMicros(language, entry, bids.floorMicros);
    if (!meetsFloor(valueMicros, floorMicros)) continue;
    if (language.additive) {
      taken.entries.push(entry);
      taken.surplusMicros += valueMicros - floorMicros;
    } else if (taken.entries.length === 0 || valueMicros - floorMicros > taken.surplusMicros) {
      taken.entries = [entry];
      taken.surplusMicros = valueMicros - floorMicros;
    }
  }
  return taken;
}

export function myersonMechanism(
  language: Language,
  packages: Package[],
  kindOf: (bidder: string | undefined) => number,
): Mechanism {
  const auctions = packages.map(({ entries, curves }) => ({
    entries,
    rules: curves.map((curve) => new CurveRule(curve, 1)),
    itemCount: language.additive
      ? entries.length
      : Math.max(...entries.map((entry) => language.entries[entry].items.length)),
  }));
  return (bids) => {
    const awards: Award[] = [];
    for (const { entries, rules, itemCount } of auctions) {
      const packageFloorMicros = bids.floorMicros * itemCount;
      const offers = bids.names
        .map((name, seat) => {
          const [rule, taken] = [rules[kindOf(name)], takenFrom(language, entries, bids, seat)];
          const priceMicros = packageFloorMicros + taken.surplusMicros;
          const competes = taken.entries.length > 0 && priceMicros >= rule.reserveMicros;
          return { seat, rule, taken, score: competes ? rule.score(priceMicros) : 0 };
        })
        .filter(({ score }) => score > 0)
        .sort((left, right) => right.score - left.score);
      if (offers.length === 0) continue;
      const [{ seat, rule, taken }, rival] = offers;
      const thresholdMicros = rival
        ? rule.lowestPriceMicros(rival.score, rival.seat < seat)
        : rule.reserveMicros;
      let premiumMicros = Math.min(Math.max(0, thresholdMicros - packageFloorMicros), taken.surplusMicros);
      for (const entry of taken.entries) {
        addWin(awards, seat, entry, entryFloorMicros(language, entry, bids.floorMicros) + premiumMicros);
        premiumMicros = 0;
      }
    }
    return awards;
  };
}
