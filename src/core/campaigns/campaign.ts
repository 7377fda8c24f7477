import { isDeepStrictEqual } from 'node:util';
import { Optional, type Static, Type } from '@sinclair/typebox';
import { LIMITS } from '../base/limits.js';
import { fromMicros, toMicros } from '../base/money.js';
import { invalid, Problem } from '../base/problem.js';
import { Amount, checkerFor, Closed, Described, Id } from '../base/schema.js';

const Terms = Type.Array(Id, { maxItems: LIMITS.termsPerAdMax });
const Moment = Type.String({ maxLength: 64 });

const AdSchema = Closed({
  item: Id,
  price: Optional(Described(Amount, 'The most that it pays. It may be left out with `targetReturn`.')),
  categories: Optional(Described(Terms, 'It also bids in auctions for any of these.')),
  keywords: Optional(Described(Terms, 'It also bids where the query has every word of one of these.')),
});
export type AdSettings = Static<typeof AdSchema>;

export const CampaignSchema = Closed({
  bidder: Described(Id, 'The seller who pays. It cannot change.'),
  ads: Type.Array(AdSchema, { maxItems: LIMITS.adsPerCampaignMax }),
  dailyBudget: Optional(Described(Amount, "The most that it is charged on one of the market's days.")),
  budget: Optional(Described(Amount, 'The most that it is ever charged.')),
  targetReturn: Optional(
    Type.Number({
      exclusiveMinimum: 0,
      maximum: LIMITS.targetReturnMax,
      description: 'Sales for each unit of spend.',
    }),
  ),
  startsAt: Optional(Described(Moment, "A time, or a date in the market's time zone.")),
  endsAt: Optional(Described(Moment, 'Up to, and not including.')),
  paused: Optional(Type.Boolean()),
});
export type Campaign = Static<typeof CampaignSchema>;
export type CampaignSettings = Omit<Campaign, 'ads'>;

const checkFields = checkerFor(CampaignSchema);

/** Checks all but its dates, which take the market's calendar. Amounts are rounded to millionths. */
export function checkedCampaign(body: unknown): Campaign {
  const campaign = checkFields(body);
  checkSize(campaign.ads);
  const items = new Set<string>();
  for (const [at, ad] of campaign.ads.entries()) {
    if (items.has(ad.item)) throw invalid(`ads[${at}] is a second ad for the item ${ad.item}`);
    items.add(ad.item);
    if (ad.price !== undefined) ad.price = fromMicros(toMicros(ad.price));
    else if (campaign.targetReturn === undefined)
      throw invalid(`ads[${at}].price is required without targetReturn`);
    const wordless = ad.keywords?.findIndex((keyword) => wordsOf(keyword).length === 0) ?? -1;
    if (wordless >= 0) throw invalid(`ads[${at}].keywords[${wordless}] has no letter or digit`);
    const negative = ad.keywords?.findIndex((keyword) => /(^|\s)-["[]?\p{L}/u.test(keyword)) ?? -1;
    if (negative >= 0)
      throw invalid(`ads[${at}].keywords[${negative}] is a negative keyword, which is not offered`);
  }
  for (const field of ['dailyBudget', 'budget'] as const)
    if (campaign[field] !== undefined) campaign[field] = fromMicros(toMicros(campaign[field]));
  return campaign;
}

/** A file, or one change after another, could otherwise make a campaign far larger than a body may be. */
function checkSize(ads: AdSettings[]): void {
  let [targetCount, length] = [0, 0];
  for (const { item, categories = [], keywords = [] } of ads) {
    targetCount += categories.length + keywords.length;
    for (const text of [item, ...categories, ...keywords]) length += text.length;
  }
  const refuse = (excess: string): never => {
    throw new Problem('too-large', `ads has more than ${excess}: split the campaign`);
  };
  if (targetCount > LIMITS.targetsPerCampaignMax)
    refuse(`${LIMITS.targetsPerCampaignMax} categories and keywords`);
  if (length > LIMITS.campaignLengthMax)
    refuse(`${LIMITS.campaignLengthMax} characters in its items, categories and keywords`);
}

/** The words of a query or a keyword, whatever their case and the marks between them. */
export function wordsOf(text: string): string[] {
  // By way of upper case, ß is ss and the Turkish i is one letter, with a dot or without.
  return (
    text
      .normalize('NFKC')
      .toLowerCase()
      .toUpperCase()
      .toLowerCase()
      .replaceAll('i\u0307', 'i')
      .match(/[\p{L}\p{N}][\p{L}\p{N}\p{M}]*/gu) ?? []
  );
}

const Differences = Type.Record(
  Type.String(),
  Type.Object({ from: Optional(Type.Unknown()), to: Optional(Type.Unknown()) }),
);
type Differences = Static<typeof Differences>;

export const ChangeSchema = Type.Object({
  action: Type.Union([Type.Literal('created'), Type.Literal('changed'), Type.Literal('deleted')]),
  settings: Described(Differences, 'By field. A side is left out where the field was not set.'),
  ads: Described(Differences, 'By item.'),
});
export type Change = Static<typeof ChangeSchema>;

/** Undefined if nothing differs. The order of the ads does not count. */
export function changeBetween(before: Campaign | undefined, after: Campaign | undefined): Change | undefined {
  const settingsOf = (campaign?: Campaign): Map<string, unknown> =>
    new Map(Object.entries(campaign ?? {}).filter(([field]) => field !== 'ads'));
  const adsOf = (campaign?: Campaign): Map<string, unknown> =>
    new Map(campaign?.ads.map(({ item, ...ad }) => [item, ad]));
  const [settings, ads] = [settingsOf, adsOf].map((partsOf) => differences(partsOf(before), partsOf(after)));
  if (Object.keys(settings).length + Object.keys(ads).length === 0) return undefined;
  return { action: !before ? 'created' : after ? 'changed' : 'deleted', settings, ads };
}

function differences(before: Map<string, unknown>, after: Map<string, unknown>): Differences {
  return Object.fromEntries(
    [...new Set([...before.keys(), ...after.keys()])]
      .filter((key) => !isDeepStrictEqual(before.get(key), after.get(key)))
      .map((key) => [key, { from: before.get(key), to: after.get(key) }]),
  );
}
