import type { Market } from '../../shared/format.js';
import { modelName } from '../../shared/text.js';

/** What the active model is doing. Every page takes this from the market, so that they all agree. */
export function roleOf({ shadow, activeModel }: Market): string {
  return shadow && activeModel ? 'running in shadow' : 'in service';
}

export function whatIsInService(market: Market): string {
  return `${modelName(market.activeModel)} is ${roleOf(market)}`;
}
