import type { BaseRequest, BaseSettings, PastAuction } from '../core/format.js';
import { ARM } from '../markets/market.js';
import { parseStoredRequest } from './same-content.js';

export interface PastAuctionRow {
  arm: number;
  quotedReserveMicros: bigint | string | null;
  request: string;
  trace: string;
}

/** A stored auction as its format reads it. */
export function pastAuctionOf(
  row: PastAuctionRow,
  settings: BaseSettings,
): PastAuction<BaseSettings, BaseRequest, unknown> {
  return {
    request: parseStoredRequest<BaseRequest>(row.request),
    trace: JSON.parse(row.trace),
    settings,
    holdout: row.arm === ARM.holdout,
    quotedReserveMicros: row.quotedReserveMicros === null ? null : Number(row.quotedReserveMicros),
  };
}
