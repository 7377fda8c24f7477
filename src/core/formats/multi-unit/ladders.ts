// The bids that autobidders make from their values.
import type { MultiUnitBid, MultiUnitRequest } from './request.js';

export interface MultiUnitTrace {
  /** The ladders that autobidders chose, by the place of the bid. The stored request has only their values. */
  ladders?: Record<number, number[]>;
}

export function autobidderOf(bid: MultiUnitBid): string | undefined {
  return bid.values ? (bid.autobidder ?? bid.bidder) : undefined;
}

/** The request as it is cleared once its autobidders have chosen. */
export function withLadders(request: MultiUnitRequest, ladders: MultiUnitTrace['ladders']): MultiUnitRequest {
  if (!ladders) return request;
  return {
    ...request,
    bids: request.bids.map((bid, at) => (ladders[at] ? { ...bid, ladder: ladders[at] } : bid)),
  };
}
