import { LIMITS } from '../../../core/base/limits.js';
import type { Auction } from '../../../core/formats/single-price/terms/request.js';
import type { Imp, Player } from '../protocol/bid-request.js';
import { textOf } from '../protocol/json.js';
import { caseless, domainOf, entriesOf } from './block-lists.js';
import type { EligibleBid } from './screening.js';

/** The values of `poddedupe` that Outcry can check. A pod that names none gets them all. */
const DEDUPE = { advertiser: 1, category: 2, creative: 3 };

/** The player of an imp that is a whole ad break, to be filled with several ads. */
export function dynamicPodOf({ video, audio }: Imp): Player | undefined {
  return [video, audio].find((player) => player?.poddur) ?? undefined;
}

/** What no two ads in a break may share. */
export function separationKeys({ offer: { bid, bidder }, player }: EligibleBid): string[] {
  const separates = (kind: number): boolean => !player?.poddedupe?.length || player.poddedupe.includes(kind);
  const creative = textOf(bid.crid);
  return [
    ...(separates(DEDUPE.advertiser)
      ? entriesOf(bid.adomain, domainOf).map((domain) => `adomain ${domain}`)
      : []),
    ...(separates(DEDUPE.category) ? entriesOf(bid.cat, caseless).map((category) => `cat ${category}`) : []),
    ...(separates(DEDUPE.creative) && creative ? [`crid ${bidder} ${creative}`] : []),
  ];
}

/** `slotinpod` 1 asks for the first place in the break, and -1 for the last. */
function placeOf({ offer }: EligibleBid): 'first' | 'last' | undefined {
  return offer.bid.slotinpod === 1 ? 'first' : offer.bid.slotinpod === -1 ? 'last' : undefined;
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
      group: placeOf(eligibleBids[at]),
    })),
    capacity,
    conflicts,
    slots,
    winsPerBidder: slots,
    groupLimits: { first: 1, last: 1 },
  };
}
