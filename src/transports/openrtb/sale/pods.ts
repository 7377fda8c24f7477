import { LIMITS } from '../../../core/base/limits.js';
import type { Auction } from '../../../core/formats/single-price/terms/request.js';
import type { Imp, Player } from '../protocol/bid-request.js';
import { type JsonObject, numberOf, textOf } from '../protocol/json.js';
import { caseless, domainOf, entriesOf } from './block-lists.js';
import { mediaFilesOf } from './markup.js';
import type { EligibleBid } from './screening.js';

/** The values of `poddedupe`. A pod that names none gets the first three. */
const DEDUPE = { advertiser: 1, category: 2, creative: 3, mediaFile: 4 };
const SLOT = { first: 1, last: -1, firstOrLast: 2 };

/** The player of an imp that is a whole ad break, to be filled with several ads. */
export function dynamicPodOf({ video, audio }: Imp): Player | undefined {
  return [video, audio].find((player) => player?.poddur) ?? undefined;
}

/** What no two ads in a break may share. */
export function separationKeys({ offer: { bid, bidder }, player }: EligibleBid): string[] {
  const slot = player && slotOf(bid, player);
  const separates = (kind: number): boolean => !player?.poddedupe?.length || player.poddedupe.includes(kind);
  const creative = textOf(bid.crid);
  return [
    ...(separates(DEDUPE.advertiser)
      ? entriesOf(bid.adomain, domainOf).map((domain) => `adomain ${domain}`)
      : []),
    ...(separates(DEDUPE.category) ? entriesOf(bid.cat, caseless).map((category) => `cat ${category}`) : []),
    ...(separates(DEDUPE.creative) && creative ? [`crid ${bidder} ${creative}`] : []),
    ...(player?.poddedupe?.includes(DEDUPE.mediaFile)
      ? mediaFilesOf(bid, LIMITS.bidListEntriesMax).map((url) => `media ${url}`)
      : []),
    ...(slot === SLOT.first || slot === SLOT.last ? [`slot ${slot}`] : []),
  ];
}

/** The place in the break that a bid asks for, if any. Where it would take either end and only one is on offer, that one. */
function slotOf(bid: JsonObject, { slotinpod: offered }: Player): number | undefined {
  const asked = numberOf(bid.slotinpod);
  if (asked === SLOT.first || asked === SLOT.last) return asked;
  if (asked !== SLOT.firstOrLast) return undefined;
  return offered === SLOT.first || offered === SLOT.last ? offered : asked;
}

/** False for a bid that wants one end of the break where the seller offers the other. */
export function fitsSlot(bid: JsonObject, player: Player): boolean {
  const slot = slotOf(bid, player);
  return slot === undefined || player.slotinpod !== -slot;
}

/** Makes an imp's auction one for a whole break. Its bids are the eligible bids, in order. */
export function asPod(auction: Auction, eligibleBids: EligibleBid[], pod: Player): Auction {
  const keys = eligibleBids.map((eligible) => new Set(separationKeys(eligible)));
  const conflicts: string[][] = [];
  keys.forEach((own, at) => {
    const ownKeys = [...own];
    for (let other = 0; other < at; other++) {
      if (ownKeys.some((key) => keys[other].has(key)))
        conflicts.push([auction.bids[other].id!, auction.bids[at].id!]);
    }
  });
  const slots = Math.min(pod.maxseq || Infinity, LIMITS.bestSetBidsMax);
  const capacity = pod.poddur!;
  return {
    ...auction,
    // A banner or native bid on the same imp takes the whole break's place.
    bids: auction.bids.map((bid, at) => ({
      ...bid,
      size: eligibleBids[at].seconds ?? capacity,
      group: slotOf(eligibleBids[at].offer.bid, pod) === undefined ? undefined : 'first or last',
    })),
    capacity,
    conflicts,
    slots,
    winsPerBidder: slots,
    // A break has two ends. Two ads that want the same one are in `conflicts`.
    groupLimits: { 'first or last': 2 },
  };
}
