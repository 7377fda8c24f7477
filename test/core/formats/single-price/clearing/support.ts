import { checkerFor } from '../../../../../src/core/base/schema.js';
import { clearAuction } from '../../../../../src/core/formats/single-price/clearing/clear.js';
import type { Ranking } from '../../../../../src/core/formats/single-price/terms/ranking.js';
import { AuctionSchema } from '../../../../../src/core/formats/single-price/terms/request.js';
import {
  CurveRule,
  ReserveRule,
  softened,
} from '../../../../../src/core/formats/single-price/terms/rules.js';

const check = checkerFor(AuctionSchema);

/** A reserve of 2, an ironed range from 4 to 6 and a jump at 8, all times the signal. */
const CURVE = { prices: [2e6, 4e6, 6e6, 8e6], scores: [0.5e6, 3e6, 3e6, 8e6], slopes: [1.25, 0, 1, 1] };

export const RANKINGS: Record<string, Ranking> = {
  curve: { ruleFor: (signal) => new CurveRule(CURVE, signal || 1) },
  /** The signal is the reserve. */
  reserves: { ruleFor: (signal) => new ReserveRule(Math.round((signal || 0) * 1e6)) },
};
RANKINGS.softened = softened(RANKINGS.curve, 0.75);

export function clear(auction: object, settings: object = {}, model?: string) {
  const [request, inForce] = [check({ id: 'a', ...auction }), { format: 'myerson', floor: 0, ...settings }];
  const clearing = clearAuction(request, inForce, model ? { ranking: RANKINGS[model] } : null);
  return { ...clearing, winners: clearing.outcome.winners as any[], request, settings: inForce };
}
