/** The OpenRTB loss reasons that Outcry gives. Codes from 500 up belong to the exchange. */
export const LOSS = {
  won: 0,
  expired: 2,
  invalidResponse: 3,
  invalidDealId: 4,
  invalidAuctionId: 5,
  invalidAdvertiserDomain: 6,
  missingMarkup: 7,
  missingPrice: 9,
  belowAuctionFloor: 100,
  belowDealFloor: 101,
  outbid: 102,
  lostToDeal: 103,
  seatBlocked: 104,
  sizeNotAllowed: 203,
  wrongFormat: 204,
  advertiserBlocked: 205,
  appBlocked: 206,
  notSecure: 207,
  languageBlocked: 208,
  categoryBlocked: 209,
  attributeBlocked: 210,
  notAllowedInDeal: 213,
  noCurrencyRate: 500,
} as const;

export type LossCode = (typeof LOSS)[keyof typeof LOSS];
