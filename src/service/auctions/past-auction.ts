import type { BaseRequest, Format, PastAuction } from '../../core/contracts/format.js';
import type { BaseSettings } from '../../core/contracts/settings.js';
import { parseStoredRequest } from '../../core/formats/single-price/terms/ads.js';
import type { StoredAuction } from '../journal/auction-records.js';
import { HOLDOUT_ARMS, isServed, strengthOf } from '../markets/arms.js';
import type { LoadedModel } from '../markets/model-store.js';

/** A stored auction as its format reads it. `loaded` is the model that was in service, for `explain`. */
export function pastAuctionOf(
  row: StoredAuction,
  settings: BaseSettings,
  loaded?: Pick<LoadedModel, 'model' | 'hasNetwork'>,
): PastAuction<BaseSettings, BaseRequest, unknown> {
  return {
    request: parseStoredRequest(row.request),
    trace: JSON.parse(row.trace),
    settings,
    holdout: HOLDOUT_ARMS.includes(row.arm),
    quotedReserveMicros: row.quotedReserveMicros,
    clearedBy: isServed(row.arm) ? loaded && { ...loaded, strength: strengthOf(row.arm) } : null,
  };
}

/** An auction's answer, with each of its bids and why it won or lost. */
export function explained(
  format: Format,
  past: PastAuction<BaseSettings, BaseRequest, unknown>,
  answerJson: string,
): object {
  const explanation = format.explain(past, true);
  const bids = explanation.bids.map((fate, index) => ({ ...past.request.bids[index], ...fate }));
  return { ...explanation, ...JSON.parse(answerJson), bids };
}
