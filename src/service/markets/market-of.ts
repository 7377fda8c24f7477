import type { Format, Timed, TypesOf } from '../../core/contracts/format.js';
import type { Batcher } from '../../platform/runtime/batcher.js';
import type { Market, Terms } from './market.js';

export type TermsOf<Served extends Format> = {
  model: TypesOf<Served>['model'] | null;
  inferences?: Batcher<TypesOf<Served>['request'] & Timed, TypesOf<Served>['inference']>;
} & Terms;

/** A market whose format is known. The exact types stand first, because the compiler tries them in order. */
export type MarketOf<Served extends Format> = {
  readonly format: Served;
  readonly settings: TypesOf<Served>['settings'];
  termsFor(auctionId: string): TermsOf<Served>;
  dryRunTerms(): TermsOf<Served>;
} & Market;

/** For code that serves one format. It is sound because that format checked the settings and loaded the model. */
export function isMarketOf<Served extends Format>(
  market: Market,
  format: Served,
): market is MarketOf<Served> {
  return market.format === format;
}
