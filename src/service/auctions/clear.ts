import { randomBytes } from 'node:crypto';
import { Problem } from '../../core/base/problem.js';
import { type PriceUnit, winsOf } from '../../core/billing/billing.js';
import { PLAIN_TERMS, type PublisherTerms, withLeastFloor } from '../../core/billing/revenue-share.js';
import { jsonWithTokens, withTokens } from '../../core/billing/tokens.js';
import type { BaseRequest, Clearing } from '../../core/contracts/format.js';
import type { Observation, Replay } from '../../core/learning/experiments/totals.js';
import { andThen, type Awaitable } from '../../platform/runtime/awaitable.js';
import { CALLER_LEFT, type Waiter } from '../../platform/runtime/thread-pool.js';
import { parseTimeMs, TIME_RULE } from '../../platform/runtime/time.js';
import { biddingsOf } from '../books/party-totals.js';
import type { AuctionHead } from '../journal/auction-records.js';
import type { KeptPart } from '../journal/kept-parts.js';
import { DAY_MS, MINUTE_MS } from '../markets/calendar.js';
import { ARM, isHeldOut } from '../markets/arms.js';
import { type Market, type Terms } from '../markets/market.js';
import { clearWithoutStalling } from './long-search.js';
import { observationOf, replayOf } from './replays.js';
import { signalBandOf } from './signal-bands.js';

/** An auction that is cleared and ready to store. It holds no parsed bid, since the collector copies whatever waits for a commit. */
export interface ClearedAuction extends AuctionHead {
  market: Market;
  /** Whether it called for campaigns' ads. */
  hasAds: boolean;
  gainMicros: number;
  /** In the shadow arm, what the model would have added to the gain. */
  shadowLiftMicros: number;
  observation: Observation;
  requestJson: string | Buffer;
  /** As it is stored, without tokens. */
  answerJson: string;
  /** Undefined if no tokens were signed. Read it through `answerWithTokensJsonOf`. */
  answerWithTokensJson: string | undefined;
  traceJson: string;
  biddingsJson: string;
  /** Whether it must be cleared again if it was quoted, even under the same model. */
  yieldsToQuote: boolean;
  isOfSale: boolean;
  /** What its transport keeps with it. */
  attachmentJson: string | undefined;
  /** What it keeps only for a time. */
  keptParts?: KeptPart[];
}

export interface AuctionToClear {
  request: BaseRequest;
  /** The request, as it is to be stored. */
  requestJson: string | Buffer;
  /** Stands in place of the market's. */
  priceUnit?: PriceUnit;
  /** Of the campaigns that bid. */
  campaignNumbers?: number[];
  /** The request's floor must already allow for them. */
  publisherTerms?: PublisherTerms;
  /** What it is stored as, where the request's own id is another publisher's. */
  ownId?: string;
  /** Its transport signs the tokens as it writes its own form of answer. */
  hasOwnAnswer?: boolean;
  /** Work on another thread is dropped once it has left. */
  waiter?: Waiter;
}

export function answerWithTokensJsonOf(auction: ClearedAuction): string {
  const { answerWithTokensJson, answerJson, tokenExpiryMinute, market } = auction;
  return answerWithTokensJson ?? withTokens(answerJson, tokenExpiryMinute, market.secret);
}

/** The raised floor is stored in the request, where explanations and learners read it. */
export function withPublisherFloor(
  sent: AuctionToClear,
  { grossFloorMicros }: PublisherTerms,
): AuctionToClear {
  const request = withLeastFloor(sent.request, grossFloorMicros);
  return request === sent.request ? sent : { ...sent, request, requestJson: JSON.stringify(request) };
}

/** A dry run draws from this, or it would reveal the draw of a live auction with the same id and bids. */
const DRY_RUN_SECRET = randomBytes(32).toString('hex');

/** Clears one auction. It answers later only when there is a network to run, or a long search. */
export function clear(
  market: Market,
  auction: AuctionToClear,
  assigned: Terms,
  dryRun: boolean,
): Awaitable<ClearedAuction> {
  if (assigned.refusal) throw assigned.refusal;
  if (dryRun && auction.waiter?.destroyed) throw CALLER_LEFT;
  const { request } = auction;
  const terms = market.format.isExempt?.(request)
    ? { ...assigned, ...market.termsWith(ARM.exempt, null) }
    : assigned;
  const nowMs = terms.repeatsMs ?? market.nowMs();
  if (request.expiresAt !== undefined) checkNotExpired(request.expiresAt, nowMs);
  const { format, settings } = market;
  const { model, strength, parameters, quotedReserveMicros, atMs } = terms;
  const secret = dryRun && terms.repeatsMs === undefined ? DRY_RUN_SECRET : market.secret;
  return andThen(
    terms.inferences?.submit([atMs === undefined ? request : { ...request, atMs }]),
    (inferences) => {
      const inference = inferences?.[0];
      const context = {
        settings,
        model,
        strength,
        inference,
        quotedReserveMicros,
        secret,
        nowMs,
        isHurried: true,
      };
      const claim = { owner: market.id, waiter: auction.waiter };
      return andThen(clearWithoutStalling(format, request, context, parameters, claim), (withModel) => {
        if (dryRun) return answered(market, auction, terms, dryRun, withModel);
        if (terms.arm !== ARM.shadow) {
          const replay = replayOf(market, request, context, withModel);
          return answered(market, auction, terms, dryRun, withModel, { replay });
        }
        const plain = clearWithoutStalling(
          format,
          request,
          { ...context, model: null, inference: undefined },
          null,
          claim,
        );
        return andThen(plain, (clearing) =>
          answered(market, auction, terms, dryRun, clearing, { shadow: withModel }),
        );
      });
    },
  );
}

function answered(
  market: Market,
  auction: AuctionToClear,
  terms: Terms,
  dryRun: boolean,
  clearing: Clearing,
  { shadow, replay }: { shadow?: Clearing; replay?: Replay } = {},
): ClearedAuction {
  const { format, settings } = market;
  const { request, requestJson, priceUnit = settings.priceUnit, ownId: id = request.id } = auction;
  const { outcome, trace } = clearing;
  const version = terms.model === null || shadow ? null : terms.version;
  const answer = { id, ...outcome, model: version, holdout: isHeldOut(terms.arm) };
  const answerJson = JSON.stringify(answer);
  // An ad's clicks are of use even where they bill nothing.
  const hasAds = request.idleAds !== undefined;
  const hasTokens = (priceUnit !== 'sale' || hasAds) && outcome.winners.length > 0 && !dryRun;
  const tokenExpiryMinute = hasTokens
    ? Math.ceil((market.nowMs() + settings.tokenDays * DAY_MS) / MINUTE_MS)
    : 0;
  const { slots, filled } = format.fill(request, outcome.winners, settings);
  const impressions = request.impressions ?? 1;
  // Gains are kept in the market's own unit, so that all of its auctions can be compared.
  const gainScale =
    priceUnit !== 'thousand' ? 1 : settings.priceUnit === 'thousand' ? impressions : impressions / 1000;
  const moneyPerPrice = priceUnit === 'thousand' ? impressions / 1000 : 1;
  return {
    market,
    id,
    settingsVersion: market.settingsVersion,
    model: terms.version,
    arm: terms.arm,
    signalBand: signalBandOf(clearing.signal),
    bidCount: request.bids.length,
    isTest: false,
    hasAttachment: false,
    hasAds,
    priceUnit,
    impressions,
    publisher: request.publisher,
    publisherTerms: auction.publisherTerms ?? PLAIN_TERMS,
    tokenExpiryMinute,
    slots,
    filled,
    wins: winsOf(format, request, outcome.winners, trace),
    gainMicros: gainScale * clearing.gainMicros,
    shadowLiftMicros: shadow ? gainScale * (shadow.gainMicros - clearing.gainMicros) : 0,
    observation: observationOf(request, { gainMicros: clearing.gainMicros, filled, replay }, moneyPerPrice),
    requestJson,
    answerJson,
    answerWithTokensJson:
      hasTokens && !auction.hasOwnAnswer
        ? jsonWithTokens(answer, tokenExpiryMinute, market.secret)
        : undefined,
    traceJson: JSON.stringify(terms.atMs === undefined ? trace : { ...(trace as object), atMs: terms.atMs }),
    biddingsJson: JSON.stringify(biddingsOf(request, auction.campaignNumbers)),
    yieldsToQuote:
      terms.quotedReserveMicros === undefined &&
      (terms.atMs !== undefined ||
        (version !== null && (format.mayDifferFromQuote?.(request, terms.model, settings) ?? false))),
    isOfSale: terms.isOfSale ?? false,
    attachmentJson: undefined,
  };
}

function checkNotExpired(expiresAt: string, nowMs: number): void {
  const expiresAtMs = parseTimeMs(expiresAt);
  if (Number.isNaN(expiresAtMs)) throw new Problem('invalid-input', `expiresAt ${TIME_RULE}`);
  if (expiresAtMs < nowMs) throw new Problem('expired', `expiresAt has passed: ${expiresAt}`);
}
