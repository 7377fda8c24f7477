import type { Game, Shift, Trials } from '../../../contracts/game.js';
import { toMicros } from '../../../base/money.js';
import type { Samples } from '../../../samples/table.js';
import type { Language } from './language.js';
import type { Bids } from './mechanism.js';
import { type BundleModel, modelInForce } from './model.js';
import { forEachChance, runNetwork, surplusesOf } from './network.js';
import { bidsAt, type Profiles, profilesOf } from './profiles.js';
import type { BundleSettings } from './settings.js';

/** Bounds the memory of one run of a network. */
const AUCTIONS_PER_RUN = 2_048;

const VALUATIONS = {
  additive: 'A bidder values a set of items at the sum of its values for them.',
  'unit-demand': 'A bidder wins at most one item.',
  combinatorial: 'A bidder gives a value for each bundle, such as a+b, and wins at most one of them.',
};

export function bundleGame(samples: Samples, settings: BundleSettings, model: BundleModel | null): Game {
  const inForce = modelInForce(settings, model);
  return gameOf(
    profilesOf(samples, inForce.language, inForce.network?.namedSeats),
    inForce,
    toMicros(settings.floor),
  );
}

export function gameOf(profiles: Profiles, model: BundleModel, floorMicros: number): Game {
  const { language, network } = model;
  const width = language.entries.length;
  const truthAt = ({ auctions, seats }: Trials, trial: number): number =>
    (auctions[trial] * language.bidders + seats[trial]) * width;
  const reported = (trials: Trials, trial: number): Bids => {
    const bids = bidsAt(
      { ...profiles, values: trials.values },
      language,
      trials.auctions[trial],
      floorMicros,
    );
    const values = bids.values as number[];
    for (let at = 0; at < width; at++)
      values[trials.seats[trial] * width + at] = trials.reports[trial * width + at];
    return bids;
  };
  const game: Game = {
    description: `A sale of ${language.shape.items.length} items to at most ${language.bidders} bidders, by the mechanism "${model.name}". ${VALUATIONS[language.shape.valuation]}`,
    entryNames: language.entries.map(({ name }) => name),
    auctionCount: profiles.count,
    seatCount: language.bidders,
    values: profiles.values,
    bidders: profiles.names,
    searchSteps: (model.network ?? model.mechanism).searchSteps,
    shifts: complementShifts(language),
    async utilities(trials) {
      const utilities = new Float64Array(trials.count);
      await forEachWin(
        model,
        trials.count,
        (trial) => reported(trials, trial),
        (trial, slot, probability, paymentMicros) => {
          if (Math.floor(slot / width) !== trials.seats[trial]) return;
          utilities[trial] +=
            probability * (trials.values[truthAt(trials, trial) + (slot % width)] - paymentMicros);
        },
      );
      return utilities;
    },
    async gains(values) {
      const revenues = new Float64Array(profiles.count);
      await forEachWin(
        model,
        profiles.count,
        (auction) => bidsAt({ ...profiles, values }, language, auction, floorMicros),
        (auction, _, probability, paymentMicros) => (revenues[auction] += probability * paymentMicros),
      );
      return revenues;
    },
  };
  if (!network?.slopes) return game;
  game.slopes = (trials) => {
    const size = language.bidders * width;
    const [values, truths] = [new Float64Array(trials.count * size), new Float64Array(trials.count * width)];
    for (let trial = 0; trial < trials.count; trial++) {
      values.set(reported(trials, trial).values, trial * size);
      for (let at = 0; at < width; at++)
        truths[trial * width + at] = trials.values[truthAt(trials, trial) + at];
    }
    return network.slopes!(
      surplusesOf(language, values, floorMicros),
      trials.seats,
      surplusesOf(language, truths, floorMicros),
    );
  };
  return game;
}

/** Clears `count` auctions, and visits every slot that may be won, with its chance and its part of the payment. */
async function forEachWin(
  model: BundleModel,
  count: number,
  bidsOf: (auction: number) => Bids,
  visit: (auction: number, slot: number, probability: number, paymentMicros: number) => void,
): Promise<void> {
  const { language } = model;
  if (!model.network) {
    for (let auction = 0; auction < count; auction++) {
      for (const { seat, entries, paymentMicros } of model.mechanism(bidsOf(auction))) {
        const first = seat * language.entries.length;
        entries.forEach((entry, at) => visit(auction, first + entry, 1, at === 0 ? paymentMicros : 0));
      }
    }
    return;
  }
  for (let first = 0; first < count; first += AUCTIONS_PER_RUN) {
    const auctions = Array.from({ length: Math.min(AUCTIONS_PER_RUN, count - first) }, (_, at) =>
      bidsOf(first + at),
    );
    for (const [at, output] of (await runNetwork(language, model.network, auctions)).entries()) {
      forEachChance(language, auctions[at], output, (slot, probability, paymentMicros) =>
        visit(first + at, slot, probability, paymentMicros),
      );
    }
  }
}

/** A bundle's complement is its value less those of its items, so only bundles whose items are on offer have one. */
function complementShifts({ entries, entryByName, shape }: Language): Shift[] {
  const bundles = entries
    .map(({ items }, entry) => ({
      entry,
      parts: items.map((item) => entryByName.get(shape.items[item]) ?? -1),
    }))
    .filter(({ parts }) => parts.length > 1 && !parts.includes(-1));
  const scaled = (name: string, factor: (entry: number, seat: number) => number): Shift => ({
    name,
    apply(row, seat) {
      for (const { entry, parts } of bundles) {
        const apart = parts.reduce((total, part) => total + row[part], 0);
        if (row[entry] > 0) row[entry] = apart + factor(entry, seat) * (row[entry] - apart);
      }
    },
  });
  if (bundles.length === 0) return [];
  return [
    scaled('complements twice as strong', () => 2),
    scaled('half of the complements removed', (entry, seat) => (entry + seat) % 2),
  ];
}
