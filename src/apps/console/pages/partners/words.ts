import { LOSS } from '../../../../transports/openrtb/protocol/loss-codes.js';
import type { Status } from '../../parts/details.js';
import type { Answer } from '../../shared/api.js';

export type Partner = Answer<'/v1/markets/{market}/bidders/{bidder}'>;
export type Figures = Answer<'/v1/markets/{market}/bidders/{bidder}/report'>['total'];

export const PARTNER_ROUTE = '/v1/markets/{market}/bidders/{bidder}';

export const STATUSES: Record<Partner['health']['status'], Status> = {
  healthy: ['teal', 'Healthy'],
  unreliable: ['yellow', 'Unreliable'],
  rested: ['red', 'Rested'],
  paused: ['gray', 'Paused'],
  idle: ['gray', 'Not asked lately'],
};

export const LABELS = {
  url: 'Address for bid requests',
  requestsPerSecond: 'Most requests a second',
  timeoutMs: 'Longest wait',
  countries: 'Countries',
  mediaTypes: 'Kinds of ad',
  seats: 'Buyer seats',
  vendorId: 'TCF vendor id',
  noticeOrigins: 'Other hosts for notices',
  gzip: 'Compress requests',
} as const;

const LOSSES: Record<keyof typeof LOSS, string> = {
  won: 'Won',
  expired: 'Came too late',
  invalidResponse: 'Not a valid bid',
  invalidDealId: 'Named an unknown deal',
  invalidAuctionId: 'Named the wrong auction',
  invalidAdvertiserDomain: 'No valid advertiser domain',
  missingMarkup: 'Had no ad',
  missingPrice: 'Had no price',
  belowAuctionFloor: 'Below the floor',
  belowDealFloor: 'Below the deal’s floor',
  outbid: 'Outbid',
  lostToDeal: 'Lost to a deal',
  seatBlocked: 'Seat blocked',
  sizeNotAllowed: 'Size not allowed',
  wrongFormat: 'Wrong kind of ad',
  advertiserBlocked: 'Advertiser blocked',
  appBlocked: 'App blocked',
  notSecure: 'Ad not served over HTTPS',
  languageBlocked: 'Language blocked',
  categoryBlocked: 'Category blocked',
  attributeBlocked: 'A feature of the ad is blocked',
  notAllowedInDeal: 'Not allowed in the deal',
  noCurrencyRate: 'No rate for its currency',
};

const LOSSES_BY_CODE = new Map(
  Object.entries(LOSS).map(([name, code]) => [String(code), LOSSES[name as keyof typeof LOSS]]),
);

export function lossName(code: string): string {
  return LOSSES_BY_CODE.get(code) ?? `Loss code ${code}`;
}

export function shareOf(part: number, whole: number): number | null {
  return whole > 0 ? part / whole : null;
}
