import type { Offer } from '../protocol/bid-response.js';
import { separationKeys } from './pods.js';
import type { EligibleBid } from './screening.js';

/** One imp's auction as last cleared. */
export interface Standing {
  eligibleBids: EligibleBid[];
  winners: EligibleBid[];
}

/** The rules that span imps. Gives the bids to take out before clearing again, or nothing if the sale stands. */
export function nextWithdrawal(
  standings: Map<string | undefined, Standing>,
  groups: Offer[][],
): Offer[] | undefined {
  return brokenGroups(standings, groups) ?? repeatsInPods(standings);
}

/**
 * A group must win every imp that it bid on. Those that miss an imp to no other group go first, since nothing
 * can save them. Otherwise only the cheapest goes, as its leaving may let another win whole.
 */
function brokenGroups(standings: Map<string | undefined, Standing>, groups: Offer[][]): Offer[] | undefined {
  if (groups.length === 0) return undefined;
  const live = new Set(
    [...standings.values()].flatMap(({ eligibleBids }) => eligibleBids.map(({ offer }) => offer)),
  );
  const winnersOf = ({ impId }: Offer): EligibleBid[] => standings.get(impId)?.winners ?? [];
  const misses = (offer: Offer): boolean =>
    !winnersOf(offer).some((winner) => winner.offer.group === offer.group);
  const broken = groups.filter((group) => group.some((offer) => live.has(offer)) && group.some(misses));
  if (broken.length === 0) return undefined;
  const mayStillWin = (offer: Offer): boolean =>
    winnersOf(offer).some((winner) => winner.offer.group !== undefined);
  const hopeless = broken.filter((group) => !group.every(mayStillWin));
  if (hopeless.length > 0) return hopeless.flat();

  const totals = new Map<unknown, number>();
  for (const { eligibleBids } of standings.values()) {
    for (const { offer, priceMicros } of eligibleBids)
      totals.set(offer.group, (totals.get(offer.group) ?? 0) + priceMicros);
  }
  broken.sort((first, second) => totals.get(first[0].group)! - totals.get(second[0].group)!);
  // Of many groups several go at once, which bounds how often the imps are cleared.
  return broken.slice(0, Math.ceil(broken.length / 4)).flat();
}

/** Imps with one `podid` are one break. The dearest winner that repeats in another imp keeps its place. */
function repeatsInPods(standings: Map<string | undefined, Standing>): Offer[] | undefined {
  if (standings.size < 2) return undefined;
  const keysOf = (eligible: EligibleBid): string[] =>
    (eligible.player?.podid ?? '') === ''
      ? []
      : separationKeys(eligible).map((key) => `${eligible.player!.podid} ${key}`);
  const winners = [...standings.values()].flatMap((standing) => standing.winners);
  const holders = new Map<string, EligibleBid>();
  for (const winner of winners.sort((first, second) => second.priceMicros - first.priceMicros)) {
    const keys = keysOf(winner);
    const holder = keys
      .map((key) => holders.get(key))
      .find((other) => other && other.offer.impId !== winner.offer.impId);
    if (!holder) {
      for (const key of keys) holders.set(key, winner);
      continue;
    }
    const held = new Set(keysOf(holder));
    const repeats = [...standings.values()]
      .flatMap(({ eligibleBids }) => eligibleBids)
      .filter(
        (eligible) =>
          eligible.offer.impId !== holder.offer.impId && keysOf(eligible).some((key) => held.has(key)),
      );
    return repeats.map(({ offer }) => offer);
  }
  return undefined;
}
