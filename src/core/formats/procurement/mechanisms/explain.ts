import { fromMicros, toMicros } from '../../../base/money.js';
import { attributeCostMicros, attributesOf, breaksLimit, lotsOf, type Offer } from './lots.js';
import type { ProcurementRequest, ProcurementSettings } from './request.js';

/** Stored with each auction, since the model that cleared it is not at hand later. Bids are named by their place. */
export interface ProcurementTrace {
  mechanism: string;
  /** In micros, for a learned or stated curve, whose scores do not follow from the bids alone. */
  scores?: (number | null)[];
  /** In threes: a bid, its quantity, and its payment in micros. */
  awards: number[];
  /** In fours: a bid, some of its units, their price in micros, and the rival bid that set it or one of `SETTER`. */
  tranches: number[];
}

/** The place in the request of each winner's bid. */
export function winningBids({ awards }: ProcurementTrace): number[] {
  return awards.filter((_, at) => at % 3 === 0);
}

export const SETTER = { cap: -1, severalRivals: -2 } as const;

export interface Tranche {
  quantity: number;
  unitPrice: number;
  setBy: 'rival' | 'several-rivals' | 'max-unit-price' | 'own-bid' | 'network';
  rival?: string;
}

export interface ExplainedBid {
  bidder: string;
  lot: string;
  won: boolean;
  reason: 'filled' | 'partly-filled' | 'outscored' | 'above-max-unit-price' | 'outside-limit' | 'no-capacity';
  /** The attribute whose hard limit the bid broke. */
  limit?: string;
  /** The sum of the parts. The lowest wins. */
  score: number | null;
  parts: { price: number; informationRent: number; attributes: Record<string, number> };
  quantity: number;
  payment: number;
  paidFor: Tranche[];
}

const inCurrency = (micros: number): number => fromMicros(Math.round(micros)) + 0;

function tranchesByBid({ tranches }: ProcurementTrace, { bids }: ProcurementRequest): Tranche[][] {
  const byBid = bids.map((): Tranche[] => []);
  for (let at = 0; at < tranches.length; at += 4) {
    const [bid, quantity, priceMicros, setter] = tranches.slice(at, at + 4);
    const setBy = setter >= 0 ? 'rival' : setter === SETTER.cap ? 'max-unit-price' : 'several-rivals';
    byBid[bid].push({
      quantity,
      unitPrice: inCurrency(priceMicros),
      setBy,
      ...(setter >= 0 && { rival: bids[setter].bidder }),
    });
  }
  return byBid;
}

function reasonOf(offer: Offer, capMicros: number): ExplainedBid['reason'] {
  if (offer.priceMicros > capMicros) return 'above-max-unit-price';
  if (offer.quantity === 0) return 'outscored';
  return offer.quantity === offer.capacity ? 'filled' : 'partly-filled';
}

export function explain({
  request,
  trace,
  settings,
}: {
  request: ProcurementRequest;
  trace: ProcurementTrace;
  settings: ProcurementSettings;
}): { mechanism: string; bids: ExplainedBid[] } {
  const { mechanism, awards } = trace;
  const placed = new Map(
    lotsOf(request, settings).flatMap(({ offers, capMicros }) =>
      offers.map((offer) => [offer.bid, { offer, capMicros }]),
    ),
  );
  for (let at = 0; at < awards.length; at += 3)
    Object.assign(placed.get(awards[at])!.offer, { quantity: awards[at + 1], paymentMicros: awards[at + 2] });
  const [rules, tranches] = [attributesOf(settings), tranchesByBid(trace, request)];

  const bids = request.bids.map(
    ({ bidder, lot = request.lots[0].id, price, attributes = {} }, at): ExplainedBid => {
      const { offer, capMicros = 0 } = placed.get(at) ?? {};
      const limit = rules.find((rule) => breaksLimit(rule, attributes[rule.name]))?.name;
      const reason = offer ? reasonOf(offer, capMicros) : limit ? 'outside-limit' : 'no-capacity';
      const { quantity = 0, paymentMicros = 0, qualityMicros = 0 } = offer ?? {};
      const plainMicros = toMicros(price) + (mechanism === 'price-vcg' ? 0 : qualityMicros);
      const scoreMicros = trace.scores?.[at] ?? plainMicros;
      const costs = rules.map((rule) => [
        rule.name,
        inCurrency(attributeCostMicros(rule, attributes[rule.name])),
      ]);
      if (quantity > 0 && tranches[at].length === 0) {
        const setBy = mechanism === 'network' ? 'network' : 'own-bid';
        tranches[at].push({ quantity, unitPrice: inCurrency(paymentMicros / quantity), setBy });
      }
      return {
        bidder,
        lot,
        won: quantity > 0,
        reason,
        ...(limit && { limit }),
        score: offer && reason !== 'above-max-unit-price' ? inCurrency(scoreMicros) : null,
        parts: {
          price: inCurrency(toMicros(price)),
          informationRent: inCurrency(scoreMicros - plainMicros),
          attributes: Object.fromEntries(costs),
        },
        quantity,
        payment: fromMicros(paymentMicros),
        paidFor: tranches[at],
      };
    },
  );
  return { mechanism, bids };
}
