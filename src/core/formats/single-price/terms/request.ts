import { Optional, type Static, Type } from '@sinclair/typebox';
import { LIMITS } from '../../../base/limits.js';
import { toMicros } from '../../../base/money.js';
import { invalid } from '../../../base/problem.js';
import {
  Amount,
  AUCTION_FIELDS,
  Closed,
  Described,
  Features,
  Label,
  OneOf,
  Signal,
} from '../../../base/schema.js';
import type { BaseRequest } from '../../../contracts/format.js';
import type { BaseSettings } from '../../../contracts/settings.js';

export const PRICING_RULES = ['myerson', 'second-price', 'first-price'] as const;
export type PricingRule = (typeof PRICING_RULES)[number];

const Count = Type.Integer({ minimum: 1, maximum: LIMITS.slotsMax });

const BidSchema = Closed({
  bidder: Label,
  price: Amount,
  id: Optional(Label),
  seat: Optional(Described(Label, "Each of a bidder's seats competes as a bidder of its own.")),
  deal: Optional(Described(Label, 'The deal that it is made under, for reports.')),
  quality: Optional(
    Type.Number({ minimum: 0, maximum: LIMITS.qualityMax, description: 'Weighs the bid. Default 1.' }),
  ),
  signal: Optional(Signal),
  features: Optional(Features),
  group: Optional(Label),
  size: Optional(Described(Amount, "What it takes of the auction's capacity.")),
  floor: Optional(Described(Amount, "Stands in place of the auction's floor. The market's still applies.")),
  toldFloor: Optional(
    Described(Amount, "Stands in place of the auction's, for a bidder that was told another."),
  ),
  pricing: Optional(
    OneOf(['first-price', 'second-price', 'fixed-price'], {
      description: "A deal's own rule, free of learned reserves. A fixed price is the bid's floor.",
    }),
  ),
});

/** What calls on campaigns to bid in an auction. */
export const AD_CALL_FIELDS = {
  items: Optional(
    Type.Array(Closed({ id: Label, quality: BidSchema.properties.quality }), {
      maxItems: LIMITS.itemsPerAuctionMax,
      description: "Campaigns' ads for these items bid.",
    }),
  ),
  category: Optional(Described(Label, 'Ads that list it bid.')),
  query: Optional(
    Type.String({ maxLength: LIMITS.queryLengthMax, description: 'Ads with a keyword in it bid.' }),
  ),
  user: Optional(
    Described(
      Label,
      'Who is shown the ads. Purchases are attributed by it, and it is stored only as a keyed hash.',
    ),
  ),
};

export const AuctionSchema = Closed({
  ...AUCTION_FIELDS,
  bids: Optional(
    Type.Array(BidSchema, {
      maxItems: LIMITS.bidsPerAuctionMax,
      description: 'Required without `items`, `category` or `query`.',
    }),
  ),
  ...AD_CALL_FIELDS,
  floor: Optional(Amount),
  cost: Optional(Described(Amount, 'What keeping one slot is worth to the seller.')),
  reserve: Optional(
    Described(Amount, 'A reserve that was published. It stands in place of any learned one.'),
  ),
  signal: Optional(Signal),
  features: Optional(Features),
  slots: Optional(Count),
  impressions: Optional(
    Type.Number({
      minimum: 0,
      maximum: LIMITS.impressionsMax,
      description: 'How many impressions a win stands for, where prices are by the thousand. Default 1.',
    }),
  ),
  positions: Optional(
    Type.Array(Type.Number({ exclusiveMinimum: 0, maximum: LIMITS.qualityMax }), {
      minItems: 1,
      maxItems: LIMITS.slotsMax,
      description: 'The falling click weights of ranked slots.',
    }),
  ),
  winsPerBidder: Optional(Count),
  groupLimits: Optional(
    Type.Unsafe<Record<string, number>>({
      type: 'object',
      maxProperties: LIMITS.bidsPerAuctionMax,
      additionalProperties: { type: 'integer', minimum: 0 },
    }),
  ),
  capacity: Optional(Described(Amount, "The most that the winners' sizes may add up to.")),
  conflicts: Optional(
    Type.Array(Type.Array(Label, { minItems: 2, maxItems: 2 }), {
      maxItems: LIMITS.conflictsMax,
      description: 'Pairs of bidders or bid ids that may not both win.',
    }),
  ),
  pricing: Optional(OneOf(PRICING_RULES, { description: "Stands in place of the market's format." })),
  toldFloor: Optional(
    Described(
      Amount,
      'The floor that bidders were told. A learned first-price floor applies only if it was told.',
    ),
  ),
  unheard: Optional(
    Type.Boolean({
      description: 'No bidder was asked, or none answered. Its lack of bids is not learned from.',
    }),
  ),
});

export const OutcomeSchema = Closed({
  winners: Type.Array(
    Closed({
      bidder: Label,
      bid: Optional(Label),
      campaign: Optional(Label),
      item: Optional(Label),
      payment: Amount,
    }),
  ),
});

/** It admits no character that would need escaping in HTML, XML or JSON. */
export const PUBLIC_URL = /^https?:\/\/[\w.:[\]-]+(\/[\w./~-]*)?$/;

function checkPublicUrl({
  publicUrl,
  impressionTrackers,
}: Pick<Settings, 'publicUrl' | 'impressionTrackers'>): void {
  if (publicUrl === undefined) {
    if (impressionTrackers)
      throw invalid('impressionTrackers needs publicUrl, the address at which browsers reach Outcry');
    return;
  }
  // A secure page loads nothing over plain HTTP, except from its own machine.
  const isLoadable = /^(https:|http:\/\/(localhost|127\.0\.0\.1)([:/]|$))/.test(publicUrl);
  if (!isLoadable || !PUBLIC_URL.test(publicUrl) || !URL.canParse(publicUrl))
    throw invalid('publicUrl must be an https address with no query, such as https://ads.example.com');
}

export function checkSettings(settings: Settings): void {
  checkPublicUrl(settings);
  const { floor, maxReserve = floor } = settings;
  if (toMicros(maxReserve) < toMicros(floor))
    throw invalid(`maxReserve must be at least ${floor}, which is the market's floor`);
}

export const SettingsSchema = Closed({
  maxReserve: Optional(Described(Amount, 'No learned reserve is above this.')),
  publicFloors: Optional(Type.Boolean({ description: 'Serves prebid-floors.json without a token.' })),
  exchangeDomain: Optional(
    Type.String({
      pattern: '^[a-z0-9-]+(\\.[a-z0-9-]+)+$',
      maxLength: 253,
      description:
        "The exchange's name in OpenRTB's supply chain: a domain in lower case, such as exchange.example.",
    }),
  ),
  publicUrl: Optional(
    Type.String({
      maxLength: LIMITS.idLengthMax,
      description: 'Where browsers and players reach Outcry, for `ext.impressionUrl`.',
    }),
  ),
  impressionTrackers: Optional(
    Type.Boolean({ description: "Puts `ext.impressionUrl` into each OpenRTB winner's markup." }),
  ),
  prepaid: Optional(Type.Boolean({ description: 'A campaign runs only if its bidder has a balance.' })),
  attributionDays: Optional(
    Type.Integer({
      minimum: 1,
      maximum: LIMITS.attributionDaysMax,
      description: 'How long after a click a purchase is attributed to it. Default 7.',
    }),
  ),
  minSellThrough: Optional(
    Type.Number({
      minimum: 0,
      maximum: 1,
      description: 'The least share of slots that a model must fill.',
    }),
  ),
});

/** Only Outcry makes the bids that name a campaign and an item. `pacing` is the share of its full price that a paced ad bids. */
export type Bid = Static<typeof BidSchema> & { campaign?: string; item?: string; pacing?: number };
export type Auction = Omit<Static<typeof AuctionSchema>, 'bids'> &
  Pick<BaseRequest, 'idleAds'> & { bids: Bid[] };
export type Winner = Static<typeof OutcomeSchema>['winners'][number];
export type Settings = BaseSettings & Static<typeof SettingsSchema>;

/** Who a bid competes as. */
export function competitorOf({ bidder, seat }: Pick<Bid, 'bidder' | 'seat'>): string {
  return seat === undefined ? bidder : `${bidder}\n${seat}`;
}

export function pricingOf(auction: { pricing?: PricingRule }, settings: Settings): PricingRule {
  return auction.pricing ?? (settings.format as PricingRule);
}
