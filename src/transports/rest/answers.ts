import { Type } from '@sinclair/typebox';
import { LIMITS } from '../../core/base/limits.js';
import { asRefusal, Problem } from '../../core/base/problem.js';
import { checkerFor, Closed } from '../../core/base/schema.js';
import type { Format } from '../../core/contracts/format.js';
import { checkedRequest } from '../../core/formats/registry.js';
import type { Caller } from '../../platform/auth/caller.js';
import type { ParsedJson } from '../../platform/http/json.js';
import type { AuctionResult } from '../../service/auctions/auctions.service.js';
import type { Submission } from '../../service/auctions/clear.js';

/** From a request's body to its answer's. It empties `json`, so that parsed bids can go as soon as they are cleared. */
export type Answerer = (
  format: Format,
  json: ParsedJson | undefined,
  caller: Caller,
  run: (submissions: Submission[]) => Promise<AuctionResult[]>,
) => Promise<string>;

const checkBatch = checkerFor(
  Closed({ auctions: Type.Array(Type.Unknown(), { maxItems: LIMITS.auctionsPerBatchMax }) }),
);

export const answerSingle: Answerer = async (format, json, caller, run) => {
  const [result] = await run(takeSingle(format, json, caller));
  if (result instanceof Problem) throw result;
  return result;
};

export const answerBatch: Answerer = async (format, json, caller, run) => {
  const { ids, refusals, submissions } = takeBatch(format, json, caller);
  const results = await run(submissions);
  let next = 0;
  const entries = refusals.map((refusal, index) => {
    const result = refusal ?? results[next++];
    return typeof result === 'string' ? result : JSON.stringify({ id: ids[index], error: result });
  });
  return `{"results":[${entries.join(',')}]}`;
};

function takeValue(json: ParsedJson | undefined): unknown {
  if (!json) throw new Problem('invalid-input', 'the body must be a JSON object');
  const { value } = json;
  json.value = undefined;
  return value;
}

function takeSingle(format: Format, json: ParsedJson | undefined, caller: Caller): Submission[] {
  return [{ request: checkedRequest(format, takeValue(json)), requestJson: json!.bytes, caller }];
}

/** Each entry has an id, if it can be read, and either a refusal or the next of the submissions. */
function takeBatch(
  format: Format,
  json: ParsedJson | undefined,
  caller: Caller,
): { ids: (string | null)[]; refusals: (Problem | undefined)[]; submissions: Submission[] } {
  const { auctions } = checkBatch(takeValue(json));
  const { bytes, entryBounds } = json!;
  const submissions: Submission[] = [];
  const refusals = auctions.map((body, index) => {
    try {
      const requestJson = bytes.subarray(entryBounds[index] + 1, entryBounds[index + 1]);
      return void submissions.push({ request: checkedRequest(format, body), requestJson, caller });
    } catch (error) {
      return asRefusal(error);
    }
  });
  const ids = (auctions as ({ id?: unknown } | null)[]).map((body) =>
    typeof body?.id === 'string' ? body.id : null,
  );
  return { ids, refusals, submissions };
}
