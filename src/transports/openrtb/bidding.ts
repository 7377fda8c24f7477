import type { PublisherTerms } from '../../core/billing/revenue-share.js';
import { addToGroup } from '../../core/base/groups.js';
import {
  type BidderOutcome,
  isHeard,
  packOutcomes,
  type Skip,
} from '../../core/bidding/partners/outcomes.js';
import { singlePriceFormat } from '../../core/formats/single-price/format.js';
import { mapInTurns, Turn } from '../../platform/runtime/turns.js';
import type { TermsOf } from '../../service/markets/market-of.js';
import type { Terms } from '../../service/markets/market.js';
import type { Activity } from './bidders/activity.js';
import type { Bidder, Inquiry } from './bidders/bidder.js';
import { Invitations, sourceOf } from './invitations.js';
import type { BidRequest, Imp } from './protocol/bid-request.js';
import type { Offer } from './protocol/bid-response.js';
import { type Deadline, within } from './protocol/deadline.js';
import { LOSS } from './protocol/loss-codes.js';
import { RequestBodies } from './request-bodies.js';
import type { Converter } from './sale/currency.js';
import { type ImpAuction, withFloorsTold } from './sale/imp-auctions.js';
import type { Result } from './sale/settle.js';
import { type ExchangeMarket, floorsToTellMicros } from './told-floors.js';

/** One bid request on its way through the exchange. */
export interface ExchangeRequest {
  market: ExchangeMarket;
  /** With the floors that bidders must reach. */
  request: BidRequest;
  publisherTerms: PublisherTerms;
  impAuctions: ImpAuction[];

  converter: Converter;
  bidders: ReadonlyMap<string, Bidder>;
  deadline: Deadline;
}

export interface Bidding {
  /** The imps, with the floors that bidders were told. */
  impAuctions: ImpAuction[];
  offers: Offer[];
  /** Answers that missed the deadline, and may yet come. */
  late: Promise<Offer[]>[];
  /** For each imp, every bidder's outcome as it is stored. */
  outcomes?: string[];
  /** Teaches the capped bidders' forecasts what their bids were worth. */
  learnFrom?(results: Result[]): void;
}

interface Asked {
  bidder: Bidder;
  /** Of the imps that it was sent. */
  places: number[];
  /** When the wait for it ends. */
  endsMs: number;
  inquiry: Inquiry;
}

/** Asks the bidders at once, each about its own imps and with its own floors. `terms` go with the imps, one for one. */
export async function askBidders(
  exchangeRequest: ExchangeRequest,
  terms: Terms[],
  activity: Activity,
): Promise<Bidding> {
  const { market, request, impAuctions, converter, bidders, deadline } = exchangeRequest;
  const names = [...bidders.keys()];
  const floors = await Promise.all(
    impAuctions.map((impAuction, at) =>
      floorsToTellMicros(market, impAuction, terms[at] as TermsOf<typeof singlePriceFormat>, names),
    ),
  );
  const source = sourceOf(request);
  const bodies = new RequestBodies(request, market.settings, converter, names);
  const invitations = new Invitations(request, impAuctions, source, bodies);
  // Bidders that are asked in one turn are given the same time, and so can share a body.
  let nowMs = performance.now();
  const invite = (bidder: Bidder, at: number): Asked | Skip => {
    const places = invitations.for(bidder, nowMs);
    if (typeof places === 'string') return places;
    const { registration } = bidder;
    const mediaTypes = registration.mediaTypes.length > 0 ? registration.mediaTypes : undefined;
    const imps = places.map((place) => ({ at: place, floorMicros: floors[place][at], mediaTypes }));
    const waitMs = Math.min(deadline.bidsMs - nowMs, registration.timeoutMs ?? Infinity);
    const inquiry = bidder.ask(request.id, bodies.bodyFor(registration, imps, waitMs), waitMs);
    return { bidder, places, endsMs: nowMs + waitMs, inquiry };
  };
  const [parts, turn] = [[] as (Asked | Skip)[], new Turn()];
  for (const bidder of bidders.values()) {
    if (turn.isOver) {
      await turn.next();
      nowMs = performance.now();
    }
    parts.push(invite(bidder, parts.length));
  }
  const asked = parts.filter((part) => typeof part !== 'string');
  await awaitReplies(asked);

  const recorder = activity.recorderFor(market, source);
  let at = 0;
  for (const { health } of bidders.values()) {
    const part = parts[at++];
    const reply = typeof part === 'string' ? undefined : part.inquiry.inTime;
    recorder.outcome(health, typeof part === 'string' ? part : (reply?.outcome ?? 'timed-out'));
    if (reply?.latencyMs !== undefined) recorder.latency(health, reply.latencyMs);
  }
  const lateOffersOf = async ({ bidder: { health }, inquiry }: Asked): Promise<Offer[]> => {
    const { offers, latencyMs } = await inquiry.reply;
    const later = activity.recorderFor(market, source);
    if (latencyMs !== undefined) later.latency(health, latencyMs);
    for (const _ of offers) later.bid(health, LOSS.expired);
    return offers;
  };
  const outcomes = await mapInTurns(impAuctions, ({ imp }, place) =>
    parts.map((part) => outcomeOn(part, imp, place)),
  );
  const joinedNames = names.join(' ');
  return {
    impAuctions: impAuctions.map((impAuction, place) =>
      withFloorsTold(impAuction, names, floors[place], outcomes[place].map(isHeard)),
    ),
    offers: ([] as Offer[]).concat(...(await mapInTurns(asked, (part) => heldToWhatWasSent(part, request)))),
    late: asked.filter(({ inquiry }) => !inquiry.inTime).map(lateOffersOf),
    outcomes: names.length > 0 ? outcomes.map((row) => packOutcomes(joinedNames, row)) : undefined,
    learnFrom: request.test ? undefined : learnerFor(asked, invitations, converter),
  };
}

/** Undefined without a capped bidder, so that the bodies and calls are not held until the commit. */
function learnerFor(asked: Asked[], invitations: Invitations, converter: Converter): Bidding['learnFrom'] {
  const capped = asked.filter(({ bidder }) => bidder.cap);
  if (capped.length === 0) return undefined;
  return (results) => {
    for (const { bidder, places } of capped) invitations.learn(bidder, places, results, converter);
  };
}

/** Bidders with the same time-out share one timer. */
function awaitReplies(asked: Asked[]): Promise<unknown> {
  const byEnd = new Map<number, Inquiry[]>();
  for (const { endsMs, inquiry } of asked) addToGroup(byEnd, endsMs, inquiry);
  return Promise.all(
    [...byEnd].map(async ([endsMs, inquiries]) => {
      await within(endsMs - performance.now(), Promise.all(inquiries.map(({ reply }) => reply)));
      for (const inquiry of inquiries) inquiry.giveUp();
    }),
  );
}

function outcomeOn(part: Asked | Skip, imp: Imp, place: number): BidderOutcome {
  if (typeof part === 'string') return part;
  if (!part.places.includes(place)) return part.bidder.takesImp(imp) ? 'withheld' : 'untargeted';
  const reply = part.inquiry.inTime;
  if (reply?.outcome !== 'bid') return reply?.outcome ?? 'timed-out';
  return reply.offers.some(({ impId }) => impId === imp.id) ? 'bid' : 'no-bid';
}

/** A bidder cannot buy an imp or a media type that it was not offered. */
function heldToWhatWasSent({ bidder, places, inquiry }: Asked, request: BidRequest): Offer[] {
  const offers = inquiry.inTime?.offers ?? [];
  const { mediaTypes } = bidder.registration;
  for (const offer of offers) {
    if (mediaTypes.length > 0) offer.mediaTypes = mediaTypes;
    if (places.length < request.imp.length && !places.some((at) => request.imp[at].id === offer.impId))
      offer.fault ??= LOSS.invalidResponse;
  }
  return offers;
}

/** Counts each bid of a committed request under its loss code. */
export function countBids(
  { market, request, bidders }: ExchangeRequest,
  results: Result[],
  activity: Activity,
): void {
  if (results.length === 0) return;
  const recorder = activity.recorderFor(market, sourceOf(request));
  for (const { offer, code } of results) {
    const bidder = bidders.get(offer.bidder);
    if (bidder) recorder.bid(bidder.health, code);
  }
}
