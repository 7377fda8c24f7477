/** Search by a language model, which proposes misreports and is told what they gained. */
import { type Static, Type } from '@sinclair/typebox';
import { fromMicros, toMicros } from '../../base/money.js';
import { randomIndex } from '../../base/random.js';
import { messageOf } from '../../base/problem.js';
import { checkerFor, OneOf } from '../../base/schema.js';
import type { Oracle, Search } from './search.js';

/** This and the next two keep a prompt and its reply short, since the provider charges by the token. */
const PROPOSALS_MAX = 8;
const ENTRIES_SHOWN_MAX = 64;
const FEEDBACK_MAX = 10;
/** One failure may be chance. After this many, more calls would only delay the audit. */
const FAILURES_IN_A_ROW_MAX = 3;

/** A language model, or anything else that answers a prompt. It throws if it cannot answer. */
export interface Proposer {
  name: string;
  propose(instructions: string, question: string): Promise<string>;
}

const Edit = Type.Object({
  entry: Type.String(),
  action: OneOf(['set', 'add', 'scale']),
  amount: Type.Number(),
});
type Edit = Static<typeof Edit>;
const checkReply = checkerFor(Type.Object({ proposals: Type.Array(Type.Unknown(), { minItems: 1 }) }));
const checkProposal = checkerFor(Type.Object({ edits: Type.Array(Edit, { minItems: 1, maxItems: 256 }) }));

const INSTRUCTIONS = `You audit an auction by looking for misreports that earn a bidder more than the truth does.
You are given the rules, one bidder's true values as an example, and how your earlier proposals fared.
Each proposal is a list of edits to a truthful bid, and is simulated for many bidders.
Answer with one JSON object and nothing else, holding up to ${PROPOSALS_MAX} proposals:
{"proposals": [{"edits": [{"entry": "an entry's name, or * for all", "action": "set" | "add" | "scale", "amount": 0.9}]}]}`;

/** A reply is only ever data: each proposal is checked, made legal and simulated, and the best are fed back. */
export function languageModelOracle(proposer: Proposer, calls: number): Oracle {
  return {
    family: 'language-model',
    size: `${calls} calls to ${proposer.name}, ${PROPOSALS_MAX} proposals each`,
    trials: (_, cases) => cases * (calls * PROPOSALS_MAX + 1),
    async attack(search, random) {
      const tried: { edits: Edit[]; meanGain: number }[] = [];
      const faults: string[] = [];
      let [made, failuresInARow] = [0, 0];
      for (; made < calls && failuresInARow < FAILURES_IN_A_ROW_MAX; made++) {
        const question = JSON.stringify({
          ...(await exampleOf(search, randomIndex(random, search.count))),
          bestSoFar: tried.toSorted((left, right) => right.meanGain - left.meanGain).slice(0, FEEDBACK_MAX),
          lastFault: faults.at(-1),
        });
        const proposals = await proposer.propose(INSTRUCTIONS, question).then(
          (reply) => readProposals(reply, search.game.entryNames, faults),
          (error: Error) => void faults.push(error.message),
        );
        failuresInARow = proposals ? 0 : failuresInARow + 1;
        for (const edits of proposals ?? []) {
          const gains = await search.attempt(edited(search, edits));
          const meanGain = gains.reduce((total, gain) => total + Math.max(0, gain), 0) / search.count;
          tried.push({ edits, meanGain: fromMicros(Math.round(meanGain)) });
        }
      }
      const counts = `${made} calls gave ${tried.length} usable proposals`;
      return faults.length === 0
        ? counts
        : `${counts} and ${faults.length} faults. The last: ${faults.at(-1)!.slice(0, 200)}`;
    },
  };
}

/** It names no bidder and no auction. */
async function exampleOf(search: Search, at: number): Promise<Record<string, unknown>> {
  const { game, width, truths, highs } = search;
  return {
    rules: game.description,
    entries: game.entryNames.slice(0, ENTRIES_SHOWN_MAX).map((entry, place) => ({
      entry,
      trueValue: fromMicros(truths[at * width + place]),
      highBid: fromMicros(highs[place]),
    })),
    truthfulUtility: fromMicros(Math.round((await search.utilitiesOfTruth())[at])),
  };
}

function readProposals(reply: string, entryNames: string[], faults: string[]): Edit[][] {
  const attempt = <Result>(read: () => Result[]): Result[] => {
    try {
      return read();
    } catch (error) {
      faults.push(error instanceof SyntaxError ? 'the reply is not JSON' : messageOf(error));
      return [];
    }
  };
  // Models often wrap their JSON in prose or a code fence.
  const json = reply.slice(reply.indexOf('{'), reply.lastIndexOf('}') + 1);
  return attempt(() => checkReply(JSON.parse(json)).proposals.slice(0, PROPOSALS_MAX)).flatMap((proposal) =>
    attempt(() => {
      const edits = checkProposal(proposal).edits.map(({ entry, action, amount }) => ({
        entry,
        action,
        amount,
      }));
      const stray = edits.find(({ entry }) => entry !== '*' && !entryNames.includes(entry));
      if (stray) throw new Error(`there is no entry ${stray.entry.slice(0, 100)}`);
      return [edits];
    }),
  );
}

function edited(search: Search, edits: Edit[]): Float64Array {
  const byEntry = search.game.entryNames.map((name) =>
    edits.filter(({ entry }) => entry === '*' || entry === name),
  );
  return search.reports((index, _, entry) =>
    byEntry[entry].reduce(
      (micros, { action, amount }) =>
        action === 'scale' ? micros * amount : toMicros(amount) + (action === 'add' ? micros : 0),
      search.truths[index],
    ),
  );
}
