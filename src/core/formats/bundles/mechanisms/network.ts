import type { Language } from './language.js';
import {
  allocationsOf,
  CHANCE_PARTS,
  lotteryOfAllocations,
  lotteryOfItems,
  lotteryOfMatchings,
} from './lottery.js';
import { addWin, type Award, type Bids, entryFloorMicros, meetsFloor, type Ticket } from './mechanism.js';

/** What a network decides, for one auction or for many laid end to end. */
export interface NetworkOutput {
  /** For combinatorial values, the chance of each of `allocationsOf`. Otherwise of each slot: seats × entries. */
  chances: Float32Array;
  /** By seat: the share that a winner pays of what it bid above the floor, for whatever the draw gives it. */
  paidShares: Float32Array;
  /** By entry: the most of a bid above the floor that the share is taken of. */
  ceilingsMicros?: number[];
}

/** A learned mechanism. The format seats the bidders, keeps to the floor, and turns its output into a lottery. */
export interface BundleNetwork {
  /** The bidder that each seat is kept for, if any. */
  namedSeats: (string | null)[];
  /** Roughly what one auction costs, in an audit's steps. */
  searchSteps?: number;
  /** `surpluses` is `count` × seats × entries: what each bid offers above its floor in micros, and 0 in an empty seat. */
  run(surpluses: Float64Array, count: number): Promise<NetworkOutput>;
  /** The slope of one seat's utility in each entry of its surplus, given its true surpluses (`count` × entries). */
  slopes?(surpluses: Float64Array, seats: Uint32Array, truths: Float64Array): Promise<Float64Array>;
}

/** What a network is shown of some values, which are any number of rows of entries. */
export function surplusesOf(
  language: Language,
  values: ArrayLike<number>,
  floorMicros: number,
): Float64Array {
  const floors = language.entries.map((_, entry) => entryFloorMicros(language, entry, floorMicros));
  const surpluses = new Float64Array(values.length);
  for (let at = 0; at < values.length; at++)
    surpluses[at] = Math.max(0, values[at] - floors[at % floors.length]);
  return surpluses;
}

/** Runs a network once for all the auctions, and returns each one's output. */
export async function runNetwork(
  language: Language,
  network: BundleNetwork,
  auctions: Bids[],
): Promise<NetworkOutput[]> {
  if (auctions.length === 0) return [];
  const width = language.entries.length;
  const surpluses = new Float64Array(auctions.length * language.bidders * width);
  let into = 0;
  for (const { values, floorMicros } of auctions) {
    for (let slot = 0; slot < values.length; slot++) {
      surpluses[into++] = Math.max(0, values[slot] - entryFloorMicros(language, slot % width, floorMicros));
    }
  }
  const { chances, paidShares, ceilingsMicros } = await network.run(surpluses, auctions.length);
  const size = chances.length / auctions.length;
  return auctions.map((_, at) => ({
    chances: chances.subarray(at * size, (at + 1) * size),
    paidShares: paidShares.subarray(at * language.bidders, (at + 1) * language.bidders),
    ceilingsMicros,
  }));
}

/** Whatever the network says, every ticket is feasible and no winner pays more than it bid for what it gets. */
export function lotteryOf(language: Language, bids: Bids, output: NetworkOutput): Ticket[] {
  const parts = feasibleParts(language, bids, output.chances);
  const decompose = {
    additive: lotteryOfItems,
    'unit-demand': lotteryOfMatchings,
    combinatorial: lotteryOfAllocations,
  };
  const width = language.entries.length;
  const tickets = new Map<string, Ticket>();
  for (const share of decompose[language.shape.valuation](language, parts)) {
    const slots = share.slots.filter((slot) => isWanted(language, bids, slot));
    const key = slots.join();
    let ticket = tickets.get(key);
    if (!ticket) {
      const awards: Award[] = [];
      for (const slot of slots) {
        addWin(
          awards,
          Math.floor(slot / width),
          slot % width,
          slotPaymentMicros(language, bids, output, slot),
        );
      }
      tickets.set(key, (ticket = { probability: 0, awards }));
    }
    ticket.probability += share.parts / CHANCE_PARTS;
  }
  return [...tickets.values()];
}

/** Visits each slot that `lotteryOf` may award, with the chance and payment it would have, without building the lottery. */
export function forEachChance(
  language: Language,
  bids: Bids,
  output: NetworkOutput,
  visit: (slot: number, probability: number, paymentMicros: number) => void,
): void {
  const parts = feasibleParts(language, bids, output.chances);
  const offer = (slot: number, share: number): void => {
    if (share === 0 || !isWanted(language, bids, slot)) return;
    visit(slot, share / CHANCE_PARTS, slotPaymentMicros(language, bids, output, slot));
  };
  if (language.shape.valuation !== 'combinatorial') return parts.forEach((share, slot) => offer(slot, share));
  for (const [at, slots] of allocationsOf(language).entries())
    for (const slot of slots) offer(slot, parts[at]);
}

function isWanted(language: Language, bids: Bids, slot: number): boolean {
  return meetsFloor(
    bids.values[slot],
    entryFloorMicros(language, slot % language.entries.length, bids.floorMicros),
  );
}

function slotPaymentMicros(
  language: Language,
  bids: Bids,
  { paidShares, ceilingsMicros }: NetworkOutput,
  slot: number,
): number {
  const width = language.entries.length;
  const floorMicros = entryFloorMicros(language, slot % width, bids.floorMicros);
  const surplusMicros = Math.min(bids.values[slot] - floorMicros, ceilingsMicros?.[slot % width] ?? Infinity);
  return floorMicros + Math.round(fraction(paidShares[Math.floor(slot / width)]) * surplusMicros);
}

/** Rounds chances down to whole parts, and cuts any that would overfill an item, a unit-demand seat or the lottery. */
function feasibleParts(language: Language, bids: Bids, chances: Float32Array): number[] {
  const width = language.entries.length;
  const byAllocation = language.shape.valuation === 'combinatorial';
  const itemRoom = language.entries.map(() => CHANCE_PARTS);
  const parts: number[] = [];
  let room = CHANCE_PARTS;
  for (let at = 0; at < chances.length; at++) {
    let share = Math.floor(fraction(chances[at]) * CHANCE_PARTS);
    if (!byAllocation) {
      if (language.additive || at % width === 0) room = CHANCE_PARTS;
      share = isWanted(language, bids, at) ? Math.min(share, room, itemRoom[at % width]) : 0;
      itemRoom[at % width] -= share;
    }
    parts.push(Math.min(share, room));
    room -= parts[at];
  }
  return parts;
}

function fraction(value: number): number {
  return value > 0 ? Math.min(value, 1) : 0;
}
