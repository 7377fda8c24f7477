// What set each winner's price.
import { fromMicros, toMicros } from '../../../base/money.js';
import { priceStepMicrosOf } from '../../../base/price-step.js';
import { sum } from '../../../base/statistics.js';
import { substitutesInBestSet } from '../best-set/award.js';
import { withinSteps } from '../best-set/step-limit.js';
import { needsBestSet } from '../terms/constraints.js';
import { type Award, breakEvenMicros, lossPriceMicros, sellerFloorMicros } from '../terms/ranked-bid.js';
import { pricingOf } from '../terms/request.js';
import type { Replay } from './causes.js';
import { admit } from './clear.js';
import { awardByRank } from './greedy.js';

/** A payment is the mean of its parts' prices, each weighted by its share. There are several only with positions. */
export interface PricePart {
  setBy: 'own-bid' | 'deal' | 'floor' | 'cost' | 'reserve' | 'rival' | 'several-rivals' | 'best-set';
  /** Places among the bids. For `best-set`, those that would have won in its place. */
  rivals?: number[];
  price: number;
  share: number;
}

/** Further rivals are given together, so that an explanation grows no faster than its auction. */
const RIVALS_NAMED_MAX = 4;
/** Shares are differences of ratios, and a smaller rest is only their rounding. */
const SHARE_MIN = 1e-9;

/** Returns the parts of the price in a slot, given the winner's reserve. */
export function priceSettersIn(replay: Replay): (slot: number, reserveMicros: number) => PricePart[] {
  const { request, trace, settings, learned } = replay;
  const [costMicros, priceStepMicros] = [toMicros(request.cost ?? 0), priceStepMicrosOf(settings)];
  const rankedBids = learned === undefined ? undefined : admit(request, settings, learned).rankedBids;
  const isBestSet = needsBestSet(request);
  const awards = rankedBids && !isBestSet ? awardByRank(rankedBids, request) : [];
  const substitutesFor = rankedBids && isBestSet ? substitutesInBestSet(rankedBids, request) : undefined;

  const partsByRival = ({ ranked, steps }: Award): PricePart[] =>
    steps.flatMap((step): PricePart[] => {
      const priceMicros = lossPriceMicros(ranked, step, costMicros, priceStepMicros);
      if (priceMicros <= ranked.reserveMicros) return [];
      return [
        { setBy: 'rival', rivals: [step.rival!.index], price: fromMicros(priceMicros), share: step.share },
      ];
    });
  return (slot, reserveMicros) => {
    const [place, paidMicros] = [trace.won[slot], trace.paid[slot]];
    const bid = request.bids[place];
    const whole = { price: fromMicros(paidMicros), share: 1 };
    const pricing = bid.pricing ?? pricingOf(request, settings);
    if (pricing === 'first-price') return [{ setBy: 'own-bid', ...whole }];
    if (pricing === 'fixed-price') return [{ setBy: 'deal', ...whole }];
    const isCost = reserveMicros === breakEvenMicros(bid, costMicros, priceStepMicros);
    const atReserve = (share: number): PricePart => ({
      setBy:
        reserveMicros === sellerFloorMicros(bid, request, settings) ? 'floor' : isCost ? 'cost' : 'reserve',
      price: fromMicros(reserveMicros),
      share,
    });
    if (awards.at(slot)?.ranked.index === place) {
      const parts = partsByRival(awards[slot]);
      const rest = 1 - sum(parts.map(({ share }) => share));
      return [...shortened(parts), ...(rest > SHARE_MIN ? [atReserve(rest)] : [])];
    }
    if (paidMicros === reserveMicros) return [atReserve(1)];
    if (!isBestSet) return [{ setBy: 'several-rivals', ...whole }];
    return [{ setBy: 'best-set', rivals: withinSteps(() => substitutesFor?.(place, trace.won)), ...whole }];
  };
}

function shortened(parts: PricePart[]): PricePart[] {
  if (parts.length <= RIVALS_NAMED_MAX + 1) return parts;
  const rest = parts.slice(RIVALS_NAMED_MAX);
  const share = sum(rest.map((part) => part.share));
  const price = fromMicros(toMicros(sum(rest.map((part) => part.share * part.price)) / share));
  return [...parts.slice(0, RIVALS_NAMED_MAX), { setBy: 'several-rivals', price, share }];
}
