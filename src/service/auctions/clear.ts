import { randomBytes } from 'node:crypto';
import { Problem } from '../../core/base/problem.js';
import type { BaseRequest, Clearing } from '../../core/contracts/format.js';
import { andThen, type Awaitable } from '../../platform/runtime/awaitable.js';
import { parseTimeMs, TIME_RULE } from '../../platform/runtime/time.js';
import { ARM, type Market, type Terms } from '../markets/market.js';
import { clearWithoutStalling } from './long-search.js';
import { signalBandOf } from './signal-bands.js';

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
  /** What its transport keeps with it. */
  attachmentJson: string | undefined;
}

/** A dry run draws from this, or it would reveal the draw of a live auction with the same id and bids. */
const DRY_RUN_SECRET = randomBytes(32).toString('hex');

/** Clears one auction. It answers later only when there is a network to run, or a long search. */
export function clear(
  market: Market,
  request: BaseRequest,
  requestJson: string | Buffer,
  terms: Terms,
  dryRun: boolean,
): Awaitable<ClearedAuction> {
  const nowMs = market.nowMs();
  if (request.expiresAt !== undefined) checkNotExpired(request.expiresAt, nowMs);
  const { format, settings } = market;
  const { model, parameters, quotedReserveMicros } = terms;
  const secret = dryRun ? DRY_RUN_SECRET : market.secret;
  return andThen(terms.inferences?.submit([request]), (inferences) => {
    const inference = inferences?.[0];
    const context = { settings, model, inference, quotedReserveMicros, secret, nowMs, isHurried: true };
    return andThen(clearWithoutStalling(format, request, context, parameters), (withModel) => {
      if (terms.arm !== ARM.shadow || dryRun) return answered(market, request, requestJson, terms, withModel);
      const plain = clearWithoutStalling(
        format,
        request,
        { ...context, model: null, inference: undefined },
        null,
      );
      return andThen(plain, (clearing) => answered(market, request, requestJson, terms, clearing, withModel));
    });
  });
}

function answered(
  market: Market,
  request: BaseRequest,
  requestJson: string | Buffer,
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

function checkNotExpired(expiresAt: string, nowMs: number): void {
  const expiresAtMs = parseTimeMs(expiresAt);
  if (Number.isNaN(expiresAtMs)) throw new Problem('invalid-input', `expiresAt ${TIME_RULE}`);
  if (expiresAtMs < nowMs) throw new Problem('expired', `expiresAt has passed: ${expiresAt}`);
}
