import type { BaseRequest, Format, PastAuction } from '../../core/contracts/format.js';
import type { BaseSettings } from '../../core/contracts/settings.js';
import { parseStoredRequest } from '../../core/formats/single-price/terms/ads.js';
import type { StoredAuction } from '../journal/auction-records.js';
import { HOLDOUT_ARMS } from '../markets/arms.js';

/** A stored auction as its format reads it. */
export function pastAuctionOf(
  row: StoredAuction,
  settings: BaseSettings,
): PastAuction<BaseSettings, BaseRequest, unknown> {
  return {
    request: parseStoredRequest(row.request),
    trace: JSON.parse(row.trace),
    settings,
    holdout: HOLDOUT_ARMS.includes(row.arm),
    quotedReserveMicros: row.quotedReserveMicros,
  };
}

/** An auction's answer, with each of its bids and why it won or lost. */
export function explained(
  format: Format,
  past: PastAuction<BaseSettings, BaseRequest, unknown>,
  answerJson: string,
): object {
  const explanation = format.explain(past);
  const bids = explanation.bids.map((fate, index) => ({ ...past.request.bids[index], ...fate }));
  return { ...explanation, ...JSON.parse(answerJson), bids };
}
