// A sale's auction before it has bids: what it may say, and the reserve that is published for it.
import { fromMicros } from '../base/money.js';
import { invalid, Problem } from '../base/problem.js';
import {
  type BaseRequest,
  type ClearingContext,
  type Format,
  LongSearch,
  type QuoteRequest,
} from '../contracts/format.js';
import type { BaseSettings } from '../contracts/settings.js';
import { checkedRequest } from '../formats/registry.js';
import { roundedReserveMicros } from '../formats/single-price/clearing/published.js';

export type Lot = BaseRequest & QuoteRequest & { reserve?: number };
export type PricingContext = ClearingContext<BaseSettings, unknown, unknown>;

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Puts a place in front of a refusal, such as a lot's or a line's. */
export function naming<Result>(place: string, work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    throw error instanceof Problem ? new Problem(error.code, `${place}: ${error.message}`) : error;
  }
}

/** For a clearing whose only use is to show whether the format refuses the auction. */
export function trialContext(settings: BaseSettings): PricingContext {
  return { settings, model: null, secret: '', nowMs: 0, isHurried: true };
}

export function checkedLot(format: Format, settings: BaseSettings, given: unknown): Lot {
  if (!isRecord(given)) throw invalid('it must be a JSON object');
  const { bids = [] } = given;
  if (!Array.isArray(bids) || bids.length > 0) throw invalid('bids are placed once the sale is open');
  const refused = ['expiresAt', 'publisher', ...format.sale.refusedFields.lot].find(
    (field) => given[field] !== undefined,
  );
  if (refused) throw invalid(`${refused} cannot be given in a sale`);
  const lot = checkedRequest(format, { ...given, bids });
  format.sale.checkAlone?.(lot, settings);
  try {
    format.clear(lot, trialContext(settings));
  } catch (error) {
    // A format asks for a search only once it has checked the request.
    if (!(error instanceof LongSearch)) throw error;
  }
  return lot;
}

/** A reserve that the seller states leaves a model nothing to decide. */
export function takesModel({ sale }: Format, { reserve }: Lot): boolean {
  return reserve === undefined && !sale.goesWithoutModel;
}

/** Null where no one price is the limit, as under a model that prices whole allocations. */
export async function reserveToPublishMicros(
  format: Format,
  lot: Lot,
  context: PricingContext,
): Promise<number | null> {
  const { settings, model, nowMs } = context;
  if (model === null) return format.sale.ownReserveMicros(lot, settings);
  if (!format.quoteMicros) return null;
  const exactMicros = await format.quoteMicros({ ...lot, atMs: nowMs }, context);
  return roundedReserveMicros(exactMicros, lot as QuoteRequest, settings);
}

/** The lot as it is cleared and stored. It carries its reserve, so that no model is asked again and learning sees it. */
export function underReserve(
  format: Format,
  lot: Lot,
  reserveMicros: number | null,
  isLearned: boolean,
): Lot {
  if (!format.quoteMicros || reserveMicros === null) return lot;
  const reserve = fromMicros(reserveMicros);
  return Object.assign({}, lot, { toldFloor: reserve }, isLearned && { reserve });
}
