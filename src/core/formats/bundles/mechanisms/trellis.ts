import { type Language, maskOf } from './language.js';

/**
 * Every feasible allocation of a group of entries, as the paths through a graph, so that one dynamic programme
 * finds the best for any valuation. An edge is a slot: `seat * width + k` gives the group's k-th entry to a seat,
 * and the last slot gives nothing. Two paths merge when they allow the same continuations and have the same boost.
 */
export interface Trellis {
  nodeCount: number;
  /** The edges into node k are those from `firstEdge[k]` to `firstEdge[k + 1]`, and come from earlier nodes. */
  firstEdge: Int32Array;
  from: Int32Array;
  slot: Int32Array;
  /** Paths start at node 0, and end at any node from this one on. */
  firstEnd: number;
  /** For each end, its place in `patterns`. */
  endPattern: Int32Array;
  /** The keys of the boosts. Each letter is the tally of an item sold, and "|" separates additive winners. */
  patterns: string[];
  stageCount: number;
  emptySlot: number;
}

interface Walk<State> {
  /** The slots on offer at each stage. */
  stages: number[][];
  start: State;
  /** Those of the slots that do not clash with what is already given. */
  open(state: State, slots: number[]): number[];
  advance(state: State, slot: number): State;
  pattern(state: State): string;
}

const letter = (tally: number): string => String.fromCharCode(97 + tally);
const sorted = (parts: Iterable<string>, between = ''): string => [...parts].sort().join(between);

/** `tallies` has a number for each item. Boosts count the items sold under each number, and no more finely. */
export function buildTrellis(language: Language, entries: number[], tallies: number[]): Trellis {
  const { bidders } = language;
  const width = entries.length;
  const seats = Array.from({ length: bidders }, (_, seat) => seat);
  const byEntry = entries.map((_, at) => seats.map((seat) => seat * width + at));
  const seatOf = (slot: number): number => Math.floor(slot / width);
  if (language.additive) {
    // A state has a character for each item sold, made of its seat and its tally.
    return unfold<string>(bidders * width, {
      stages: byEntry,
      start: '',
      open: (_, slots) => slots,
      advance: (state, slot) =>
        sorted(state + String.fromCharCode(seatOf(slot) * 32 + tallies[entries[slot % width]])),
      pattern(state) {
        const parts = seats.map(() => '');
        for (const sold of state) parts[sold.charCodeAt(0) >> 5] += letter(sold.charCodeAt(0) & 31);
        return sorted(parts.filter(Boolean), '|');
      },
    });
  }
  // A state is the set of items taken or, where that is the smaller search, of unit-demand bidders served.
  const servesSeats = language.shape.valuation === 'unit-demand' && bidders < width;
  const masks = entries.map((entry) => maskOf(language.entries[entry].items));
  const members = servesSeats ? seats.map(() => 0) : tallies;
  const takes = Int32Array.from({ length: bidders * width }, (_, slot) =>
    servesSeats ? 1 << seatOf(slot) : masks[slot % width],
  );
  return unfold<number>(bidders * width, {
    stages: servesSeats ? byEntry : seats.map((seat) => entries.map((_, at) => seat * width + at)),
    start: 0,
    // Millions of slots are tried, so this is a plain loop.
    open(state, slots) {
      const free: number[] = [];
      for (let at = 0; at < slots.length; at++) if ((state & takes[slots[at]]) === 0) free.push(slots[at]);
      return free;
    },
    advance: (state, slot) => state | takes[slot],
    pattern: (state) => sorted(members.filter((_, at) => (state >> at) & 1).map(letter)),
  });
}

function unfold<State>(emptySlot: number, walk: Walk<State>): Trellis {
  const [firstEdge, from, slot]: number[][] = [[0, 0], [], []];
  let states = [walk.start];
  let firstEnd = 0;
  for (const choices of walk.stages) {
    const arrivals = new Map<State, number[]>();
    const arrive = (state: State, node: number, by: number): void => {
      const edges = arrivals.get(state);
      if (edges) edges.push(node, by);
      else arrivals.set(state, [node, by]);
    };
    for (const [at, state] of states.entries()) {
      for (const choice of walk.open(state, choices))
        arrive(walk.advance(state, choice), firstEnd + at, choice);
      arrive(state, firstEnd + at, emptySlot);
    }
    for (const edges of arrivals.values()) {
      for (let at = 0; at < edges.length; at += 2) {
        from.push(edges[at]);
        slot.push(edges[at + 1]);
      }
      firstEdge.push(from.length);
    }
    firstEnd += states.length;
    states = [...arrivals.keys()];
  }
  const ends = states.map((state) => walk.pattern(state));
  const places = new Map([...new Set(ends)].map((pattern, at) => [pattern, at]));
  return {
    nodeCount: firstEnd + states.length,
    firstEdge: new Int32Array(firstEdge),
    from: new Int32Array(from),
    slot: new Int32Array(slot),
    firstEnd,
    endPattern: Int32Array.from(ends, (pattern) => places.get(pattern)!),
    patterns: [...places.keys()],
    stageCount: walk.stages.length,
    emptySlot,
  };
}

/** An auction searches its trellis once, and again for each winner. */
export function stepsToClear({ bidders, shape }: Language, entries: number[], trellis: Trellis): number {
  return trellis.from.length * (1 + Math.min(bidders, entries.length, shape.items.length));
}

/** Doubles, or bigints in their place where sums would outgrow them. */
export type Scores = Record<number, number>;

/** Fills `best` with the best score of a path to each node, and returns the end whose boosted score is highest. */
export function bestEnd(trellis: Trellis, scores: Scores, boosts: Scores, best: Scores): number {
  const { nodeCount, firstEdge, from, slot, firstEnd, endPattern } = trellis;
  best[0] = scores[trellis.emptySlot];
  for (let node = 1, edge = 0; node < nodeCount; node++) {
    let highest = best[from[edge]] + scores[slot[edge]];
    for (const end = firstEdge[node + 1]; ++edge < end;) {
      const score = best[from[edge]] + scores[slot[edge]];
      if (score > highest) highest = score;
    }
    best[node] = highest;
  }
  let winner = firstEnd;
  let highest = best[firstEnd] + boosts[endPattern[0]];
  for (let node = firstEnd + 1; node < nodeCount; node++) {
    const score = best[node] + boosts[endPattern[node - firstEnd]];
    if (score > highest) {
      highest = score;
      winner = node;
    }
  }
  return winner;
}

/** The slots along the best path to an end, after `bestEnd`. */
export function pathTo(trellis: Trellis, scores: Scores, best: Scores, end: number): number[] {
  const { firstEdge, from, slot, emptySlot } = trellis;
  const slots: number[] = [];
  for (let node = end; node > 0;) {
    let edge = firstEdge[node];
    while (best[from[edge]] + scores[slot[edge]] !== best[node]) edge++;
    if (slot[edge] !== emptySlot) slots.push(slot[edge]);
    node = from[edge];
  }
  return slots;
}

/** Exchanges one seat's scores with those it would have had without a bid, and back again. */
export function swapRow(scores: Scores, others: Scores, first: number, width: number): void {
  for (let slot = first; slot < first + width; slot++) {
    const score = scores[slot];
    scores[slot] = others[slot];
    others[slot] = score;
  }
}
