import type { BidRequest, Deal } from '../protocol/bid-request.js';
import type { Offer } from '../protocol/bid-response.js';
import { listOf, textOf } from '../protocol/json.js';
import { LOSS, type LossCode } from '../protocol/loss-codes.js';

type Normalise = (eligible: string) => string;

const exact: Normalise = (eligible) => eligible;
export const caseless: Normalise = (eligible) => eligible.trim().toLowerCase();

/** Sellers and bidders alike write URLs where a domain belongs. */
export const domainOf: Normalise = (eligible) =>
  caseless(eligible)
    .replace(/^([a-z]+:)?\/\//, '')
    .split(/[/?#:]/, 1)[0]
    .replace(/^(www|\*)\.|\.$/g, '');

export function entriesOf(list: unknown, normalise: Normalise): string[] {
  return listOf(list)
    .map((eligible) => normalise(textOf(eligible) ?? ''))
    .filter(Boolean);
}

/** The seller's allow and block lists. Each is read once, when a bid first meets it. */
export class BlockLists {
  private readonly sets = new Map<unknown[], Set<string>>();

  constructor(private readonly request: BidRequest) {}

  refusalOf(offer: Offer): LossCode | undefined {
    const { wseat, bseat, badv, bapp, wlang } = this.request;
    const { bid } = offer;
    const seat = offer.seat ?? offer.bidder;
    if (this.has(bseat, seat, exact) || (wseat?.length && !this.has(wseat, seat, exact)))
      return LOSS.seatBlocked;
    if (badv && entriesOf(bid.adomain, domainOf).some((domain) => this.hasDomain(badv, domain))) {
      return LOSS.advertiserBlocked;
    }
    if (bapp && entriesOf(bid.bundle, caseless).some((bundle) => this.has(bapp, bundle, caseless)))
      return LOSS.appBlocked;
    if (this.blocksCategories(offer)) return LOSS.categoryBlocked;
    // "xx" is a creative without words.
    const language = caseless(textOf(bid.language) ?? 'xx');
    return wlang?.length && language !== 'xx' && !this.has(wlang, language, caseless)
      ? LOSS.languageBlocked
      : undefined;
  }

  dealRefusalOf(offer: Offer, { wseat, wadomain }: Deal): LossCode | undefined {
    if (wseat?.length && !this.has(wseat, offer.seat ?? offer.bidder, exact)) return LOSS.seatBlocked;
    if (!wadomain?.length) return undefined;
    const domains = entriesOf(offer.bid.adomain, domainOf);
    const isAllowed = domains.length > 0 && domains.every((domain) => this.hasDomain(wadomain, domain));
    return isAllowed ? undefined : LOSS.notAllowedInDeal;
  }

  blocksAttributes({ bid }: Offer, battr: number[] | null | undefined): boolean {
    return entriesOf(bid.attr, caseless).some((attribute) => this.has(battr, attribute, caseless));
  }

  private blocksCategories({ bid }: Offer): boolean {
    const { bcat, acat, cattax } = this.request;
    if (!bcat?.length && !acat?.length) return false;
    const categories = entriesOf(bid.cat, caseless);
    // A bid that names no taxonomy is read in the request's, and only the first taxonomy has codes like IAB7.
    const isSameTaxonomy = !bid.cattax || textOf(bid.cattax) === String(cattax || 1);
    const isIn = (list: typeof bcat, category: string): boolean =>
      (isSameTaxonomy || category.startsWith('iab')) &&
      (this.has(list, category, caseless) || this.has(list, category.split('-', 1)[0], caseless));
    if (categories.some((category) => isIn(bcat, category))) return true;
    return (
      Boolean(acat?.length) &&
      !(categories.length > 0 && categories.every((category) => isIn(acat, category)))
    );
  }

  /** A listed domain covers those under it. */
  private hasDomain(list: unknown[], domain: string): boolean {
    for (let rest = domain; ; rest = rest.slice(rest.indexOf('.') + 1)) {
      if (this.has(list, rest, domainOf)) return true;
      if (!rest.includes('.')) return false;
    }
  }

  private has(list: unknown[] | null | undefined, eligible: string, normalise: Normalise): boolean {
    if (!list) return false;
    let set = this.sets.get(list);
    if (!set) this.sets.set(list, (set = new Set(entriesOf(list, normalise))));
    return set.has(eligible);
  }
}
