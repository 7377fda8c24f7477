import type { BaseRequest } from '../../core/contracts/format.js';
import { Problem } from '../../core/base/problem.js';
import type { Side } from '../../core/formats/bid-rows.js';
import type { Caller } from '../../platform/auth/caller.js';
import type { JournalRecord } from '../journal/blocks.js';

/** Past this many names, parsing a request is quicker than looking for each in its text. */
const NAMES_SOUGHT_IN_TEXT_MAX = 16;

/** Which auctions are wanted, and whose side of them is shown. */
export interface AuctionFilter {
  fromMs?: number;
  /** Up to, and not including. */
  toMs?: number;
  /** Any of these has a bid in it. */
  bidders?: ReadonlySet<string>;
  /** With `bidders`: that bid is an ad of this campaign. */
  campaign?: string;
  publishers?: ReadonlySet<string>;
  side?: Side;
}

/** What a caller asks for, kept to what its key may see. */
export function filterFor(
  caller: Caller,
  { bidder, publisher }: { bidder?: string; publisher?: string } = {},
): AuctionFilter {
  if (bidder !== undefined && (caller.party === 'publishers' || !caller.reachesBidder(bidder)))
    throw new Problem('forbidden', `this key may not see where ${bidder} has bid`);
  if (publisher !== undefined) caller.checkSellsFor(publisher, 'publisher');
  const narrowed = (name: string | undefined, listed: readonly string[]): Set<string> | undefined =>
    name !== undefined ? new Set([name]) : listed.length > 0 ? new Set(listed) : undefined;
  const parties = {
    bidders: narrowed(bidder, caller.bidders),
    publishers: narrowed(publisher, caller.publishers),
  };
  return { ...parties, side: caller.party && { party: caller.party, names: parties[caller.party]! } };
}

/** The names by which the journal can pass over blocks. */
export function partiesOf({ bidders, publishers }: AuctionFilter): string[] | undefined {
  const names = bidders ?? publishers;
  return names && [...names];
}

/** A test of a record's text that every wanted auction passes, and few others. */
export function textTestOf({ bidders, publishers }: AuctionFilter): (record: JournalRecord) => boolean {
  const [bidderTexts, publisherTexts] = [bidders, publishers].map((names) =>
    names && names.size <= NAMES_SOUGHT_IN_TEXT_MAX
      ? [...names].map((name) => JSON.stringify(name))
      : undefined,
  );
  // A request is stored as it was sent, so it may spell a name with escapes. A name that is also the auction's id
  // is only in the head.
  const mayHaveBid = ({ head, body }: JournalRecord): boolean =>
    !bidderTexts ||
    bidderTexts.some((text) => body!.includes(text) || head.includes(text)) ||
    /\\[u/]/.test(body!);
  return (record) =>
    (publisherTexts?.some((text) => record.head.includes(text)) ?? true) && mayHaveBid(record);
}

export function hasPublisher({ publishers }: AuctionFilter, { publisher }: { publisher?: string }): boolean {
  return !publishers || (publisher !== undefined && publishers.has(publisher));
}

export function hasBidder(
  { bidders, campaign }: AuctionFilter,
  { bids, idleAds = [] }: BaseRequest,
): boolean {
  const isWanted = (bid: { bidder: string; campaign?: string }): boolean =>
    bidders!.has(bid.bidder) && (campaign === undefined || bid.campaign === campaign);
  return !bidders || bids.some(isWanted) || idleAds.some(isWanted);
}
