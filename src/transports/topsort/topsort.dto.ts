// The parts of Topsort's v2 messages that Outcry reads. Other fields are let through, since SDKs add them freely.
import { Optional, type Static, Type } from '@sinclair/typebox';
import { LIMITS } from '../../core/base/limits.js';
import { Label, OneOf } from '../../core/base/schema.js';

const Auction = Type.Object({
  type: OneOf(['listings', 'banners']),
  slots: Type.Integer({ minimum: 1, maximum: LIMITS.adSlotsMax }),
  products: Optional(
    Type.Object({
      ids: Type.Array(Label, { maxItems: LIMITS.itemsPerAuctionMax }),
      qualityScores: Optional(Type.Array(Type.Number({ minimum: 0, maximum: 1 }))),
    }),
  ),
  category: Optional(
    Type.Object({
      id: Optional(Label),
      ids: Optional(Type.Array(Label)),
      disjunctions: Optional(Type.Array(Type.Array(Label))),
    }),
  ),
  searchQuery: Optional(Type.String({ maxLength: LIMITS.queryLengthMax })),
  opaqueUserId: Optional(Type.String({ maxLength: LIMITS.idLengthMax })),
});
export type TopsortAuction = Static<typeof Auction>;

export const Auctions = Type.Object({
  auctions: Type.Array(Auction, { minItems: 1, maxItems: LIMITS.topsortAuctionsMax }),
});

const Result = Type.Object({
  resultType: Auction.properties.type,
  error: Type.Boolean({ description: 'True for an auction of a kind that is not covered.' }),
  winners: Type.Array(
    Type.Object({
      rank: Type.Integer(),
      type: OneOf(['product']),
      id: Type.String(),
      resolvedBidId: Type.String(),
      campaignId: Type.String(),
    }),
  ),
});
export type TopsortResult = Static<typeof Result>;

export const Results = Type.Object({ results: Type.Array(Result) });

const maxItems = LIMITS.topsortEventsMax;
const AdEvents = Type.Array(
  Type.Object({
    resolvedBidId: Optional(
      Type.String({ description: 'An event without one is organic, and is passed over.' }),
    ),
    opaqueUserId: Auction.properties.opaqueUserId,
  }),
  { maxItems },
);

export const Events = Type.Object({
  impressions: Optional(AdEvents),
  clicks: Optional(AdEvents),
  purchases: Optional(
    Type.Array(
      Type.Object({
        id: Type.String(),
        opaqueUserId: Type.String(),
        items: Type.Array(
          Type.Object({
            productId: Type.String(),
            quantity: Optional(Type.Number()),
            unitPrice: Type.Number(),
          }),
          { description: 'A line that sells nothing, such as a coupon, is passed over.' },
        ),
      }),
      { maxItems },
    ),
  ),
});
