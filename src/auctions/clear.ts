import { randomBytes } from 'node:crypto';
import type { Caller } from '../auth/caller.js';
import type { BaseRequest, Clearing } from '../core/format.js';
import { Problem } from '../core/problem.js';
import { ARM, type Market, type Terms } from '../markets/market.js';

/** An auction as it came through any door. */
export interface Submission {
  request: BaseRequest;
  /** The request, as it is stored. */
  requestJson: string | Uint8Array;
  /** Absent for one that came without a key, from Kafka. */
  caller?: Caller;
}

/** An auction that is cleared and ready to store. */
export interface ClearedAuction {
  market: Market;
  id: string;
  terms: Terms;
  clearing: Clearing;
  bidCount: number;
  /** In the shadow arm, what the model would have added to the gain. */
  shadowLiftMicros: number;
  requestJson: string | Uint8Array;
  answerJson: string;
  /** Test traffic is stored, but is no part of learning or revenue. */
  test: boolean;
  /** What the door that it came through keeps with it. */
  attachmentJson: string | undefined;
}

/** A dry run draws from this, or it would reveal the draw of a live auction with the same id and bids. */
const DRY_RUN_SECRET = randomBytes(32).toString('hex');

const RFC_3339 = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$/i;

/** Clears one auction. It answers later only when the model has a network to run. */
export function clear(
  market: Market,
  submission: Submission,
  terms: Terms,
  dryRun = false,
): ClearedAuction | Promise<ClearedAuction> {
  const { request } = submission;
  if (request.expiresAt !== undefined) checkNotExpired(request.expiresAt);
  if (!terms.inferences) return clearInferred(market, submission, terms, dryRun, undefined);
  return terms.inferences
    .submit([request])
    .then(([inference]) => clearInferred(market, submission, terms, dryRun, inference));
}

function clearInferred(
  market: Market,
  { request, requestJson }: Submission,
  terms: Terms,
  dryRun: boolean,
  inference: unknown,
): ClearedAuction {
  const { format, settings } = market;
  const secret = dryRun ? DRY_RUN_SECRET : market.secret;
  const { model, quotedReserveMicros } = terms;
  const context = { settings, model, inference, quotedReserveMicros, secret, nowMs: Date.now() };
  const withModel = format.clear(request, context);
  const isShadowed = terms.arm === ARM.shadow && !dryRun;
  const clearing = isShadowed
    ? format.clear(request, { ...context, model: null, inference: undefined })
    : withModel;
  const version = terms.model === null || isShadowed ? null : terms.version;
  const outcomeFields = JSON.stringify(clearing.outcome).slice(1, -1);
  return {
    market,
    id: request.id,
    terms,
    clearing,
    bidCount: request.bids.length,
    shadowLiftMicros: withModel.gainMicros - clearing.gainMicros,
    requestJson,
    answerJson: `{"id":${JSON.stringify(request.id)},${outcomeFields},"model":${version},"holdout":${terms.arm === ARM.holdout}}`,
    test: false,
    attachmentJson: undefined,
  };
}

function checkNotExpired(expiresAt: string): void {
  const expiresAtMs = RFC_3339.test(expiresAt) ? Date.parse(expiresAt) : NaN;
  if (Number.isNaN(expiresAtMs)) {
    throw new Problem('invalid-input', 'expiresAt must be an RFC 3339 time, such as 2030-01-31T12:00:00Z');
  }
  if (expiresAtMs < Date.now()) throw new Problem('expired', `expiresAt has passed: ${expiresAt}`);
}
