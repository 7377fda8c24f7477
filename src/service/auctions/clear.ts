import { randomBytes } from 'node:crypto';
import type { Caller } from '../../platform/auth/caller.js';
import type { BaseRequest, Clearing } from '../../core/contracts/format.js';
import { Problem } from '../../core/base/problem.js';
import { ARM, type Market, type Terms } from '../markets/market.js';
import { signalBandOf } from './signal-bands.js';
import { parseTimeMs, TIME_RULE } from '../../platform/runtime/time.js';
import { clearWithoutStalling } from './long-search.js';

/** An auction as it came through any door. */
export interface Submission {
  request: BaseRequest;
  /** The request, as it is stored. */
  requestJson: string | Buffer;
  /** Absent for one that came without a key, from Kafka. */
  caller?: Caller;
}

/** An auction that is cleared and ready to store. It is flat, since the collector copies whatever waits for a commit. */
export interface ClearedAuction {
  market: Market;
  id: string;
  terms: Terms;
  signalBand: number;
  bidCount: number;
  winnerCount: number;
  revenueMicros: bigint;
  gainMicros: number;
  /** In the shadow arm, what the model would have added to the gain. */
  shadowLiftMicros: number;
  requestJson: string | Uint8Array;
  answerJson: string;
  traceJson: string;
  /** Test traffic is stored, but is no part of learning or revenue. */
  test: boolean;
  /** What the door that it came through keeps with it. */
  attachmentJson: string | undefined;
}

/** A dry run draws from this, or it would reveal the draw of a live auction with the same id and bids. */
const DRY_RUN_SECRET = randomBytes(32).toString('hex');

/** Clears one auction. It answers later only when there is a network to run, or a long search. */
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
  submission: Submission,
  terms: Terms,
  dryRun: boolean,
  inference: unknown,
): ClearedAuction | Promise<ClearedAuction> {
  const { format, settings } = market;
  const { request } = submission;
  const secret = dryRun ? DRY_RUN_SECRET : market.secret;
  const { model, parameters, quotedReserveMicros } = terms;
  const context = {
    settings,
    model,
    inference,
    quotedReserveMicros,
    secret,
    nowMs: Date.now(),
    isHurried: true,
  };
  return andThen(clearWithoutStalling(format, request, context, parameters), (withModel) => {
    if (terms.arm !== ARM.shadow || dryRun) return answered(market, submission, terms, withModel);
    const plain = clearWithoutStalling(
      format,
      request,
      { ...context, model: null, inference: undefined },
      null,
    );
    return andThen(plain, (clearing) => answered(market, submission, terms, clearing, withModel));
  });
}

/** As `then`, but at once where there is nothing to wait for. */
function andThen<From, To>(
  value: From | Promise<From>,
  next: (value: From) => To | Promise<To>,
): To | Promise<To> {
  return value instanceof Promise ? value.then(next) : next(value);
}

function answered(
  market: Market,
  { request, requestJson }: Submission,
  terms: Terms,
  clearing: Clearing,
  shadow?: Clearing,
): ClearedAuction {
  const version = terms.model === null || shadow ? null : terms.version;
  const outcomeFields = JSON.stringify(clearing.outcome).slice(1, -1);
  return {
    market,
    id: request.id,
    terms,
    signalBand: signalBandOf(clearing.signal),
    bidCount: request.bids.length,
    winnerCount: clearing.outcome.winners.length,
    revenueMicros: clearing.revenueMicros,
    gainMicros: clearing.gainMicros,
    shadowLiftMicros: shadow ? shadow.gainMicros - clearing.gainMicros : 0,
    requestJson,
    answerJson: `{"id":${JSON.stringify(request.id)},${outcomeFields},"model":${version},"holdout":${terms.arm === ARM.holdout}}`,
    traceJson: JSON.stringify(clearing.trace),
    test: false,
    attachmentJson: undefined,
  };
}

function checkNotExpired(expiresAt: string): void {
  const expiresAtMs = parseTimeMs(expiresAt);
  if (Number.isNaN(expiresAtMs)) throw new Problem('invalid-input', `expiresAt ${TIME_RULE}`);
  if (expiresAtMs < Date.now()) throw new Problem('expired', `expiresAt has passed: ${expiresAt}`);
}
