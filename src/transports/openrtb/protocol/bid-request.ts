import { type Static, type TOptional, type TSchema, type TUnsafe, Type } from '@sinclair/typebox';
import { LIMITS } from '../../../core/base/limits.js';
import { invalid } from '../../../core/base/problem.js';
import { Amount, checkerFor, Closed, Id } from '../../../core/base/schema.js';
import { AD_CALL_FIELDS } from '../../../core/formats/single-price/terms/request.js';

/** An optional field. Many serialisers write null for one that is unset. */
function Maybe<Schema extends TSchema>(schema: Schema): TOptional<TUnsafe<Static<Schema> | null>> {
  return Type.Optional(Type.Unsafe<Static<Schema> | null>({ ...schema, type: [schema.type, 'null'].flat() }));
}

const Flag = Maybe(Type.Unsafe<number | boolean>({ type: ['integer', 'boolean'] }));
const Code = Maybe(Type.Integer());
const Whole = Type.Integer({ minimum: 0, maximum: 2 ** 31 });
const Count = Maybe(Whole);
const Currency = Type.String({ pattern: '^[A-Za-z]{3}$' });
/** Some serialisers write an empty string for a field that is unset. */
const FloorCurrency = Maybe(Type.String({ pattern: '^([A-Za-z]{3})?$' }));
const LIST = { maxItems: LIMITS.openRtbListEntriesMax };
const Codes = Maybe(Type.Array(Type.Integer(), LIST));
const Names = Maybe(Type.Array(Type.Unsafe<string | number>({ type: ['string', 'number'] }), LIST));
const SHORT_LIST = { maxItems: LIMITS.impListEntriesMax };

const FLOOR_FIELDS = {
  mincpmpersec: Maybe(Amount),
  durfloors: Maybe(
    Type.Array(Type.Object({ mindur: Count, maxdur: Count, bidfloor: Maybe(Amount) }), SHORT_LIST),
  ),
};

const Banner = Type.Object({
  w: Count,
  h: Count,
  format: Maybe(Type.Array(Type.Object({ w: Count, h: Count }), SHORT_LIST)),
  battr: Codes,
});

/** What `video` and `audio` share. */
const Player = Type.Object({
  ...FLOOR_FIELDS,
  w: Count,
  h: Count,
  battr: Codes,
  minduration: Count,
  maxduration: Count,
  rqddurs: Maybe(Type.Array(Whole, LIST)),
  poddur: Count,
  maxseq: Count,
  podid: Maybe(Type.Unsafe<string | number>({ type: ['string', 'number'] })),
  poddedupe: Codes,
  slotinpod: Code,
});

const Deal = Type.Object({
  ...FLOOR_FIELDS,
  id: Type.String({ minLength: 1 }),
  bidfloor: Maybe(Amount),
  bidfloorcur: FloorCurrency,
  at: Code,
  guar: Flag,
  wseat: Names,
  wadomain: Names,
});

const AdCall = Closed(AD_CALL_FIELDS, "Lets the market's campaigns bid for the imp.");

const Imp = Type.Object({
  id: Id,
  bidfloor: Maybe(Amount),
  bidfloorcur: FloorCurrency,
  secure: Flag,
  instl: Flag,
  banner: Maybe(Banner),
  video: Maybe(Player),
  audio: Maybe(Player),
  native: Maybe(Type.Object({ battr: Codes })),
  pmp: Maybe(Type.Object({ private_auction: Flag, deals: Maybe(Type.Array(Deal, SHORT_LIST)) })),
  qty: Maybe(Type.Object({ multiplier: Maybe(Type.Number({ minimum: 0, maximum: LIMITS.impressionsMax })) })),
  // Other extensions may hold anything, and pass to the bidders unread.
  ext: Type.Optional(
    Type.Unsafe<{ outcry?: Static<typeof AdCall> } | null>({
      type: ['object', 'array', 'string', 'number', 'boolean', 'null'],
      properties: { outcry: AdCall },
    }),
  ),
});

/** The fields that decide a sale. Every other field passes to the bidders unread. */
export const BidRequest = Type.Object(
  {
    id: Id,
    imp: Type.Array(Imp, { minItems: 1, maxItems: LIMITS.impsPerRequestMax }),
    at: Code,
    tmax: Count,
    test: Flag,
    cur: Maybe(Type.Array(Currency, SHORT_LIST)),
    wseat: Names,
    bseat: Names,
    wlang: Names,
    wlangb: Names,
    badv: Names,
    bapp: Names,
    bcat: Names,
    acat: Names,
    cattax: Code,
  },
  { description: 'An OpenRTB 2.6 bid request.' },
);

export type BidRequest = Static<typeof BidRequest>;
export type Imp = Static<typeof Imp>;
export type Deal = Static<typeof Deal>;
export type Player = Static<typeof Player>;

/** The values of `at`. Only a deal may have a fixed price. */
export const AUCTION_TYPE = { firstPrice: 1, secondPrice: 2, fixedPrice: 3, learnedRanking: 500 } as const;

/** In the order of a bid's `mtype`, which counts from 1. */
export const MEDIA_TYPES = ['banner', 'video', 'audio', 'native'] as const;
export type MediaType = (typeof MEDIA_TYPES)[number];

const checkShape = checkerFor(BidRequest);

export function readBidRequest(body: unknown): BidRequest {
  const request = checkShape(body);
  const seen = new Set<string>();
  request.imp.forEach(({ id }, at) => {
    if (seen.has(id)) throw invalid(`imp[${at}].id repeats the id of an earlier imp`);
    seen.add(id);
  });
  return request;
}

/** The sizes that a banner names, less those given only as a ratio. */
export function sizesOf({ banner }: Imp): { w: number; h: number }[] {
  if (!banner) return [];
  const sizes = banner.w && banner.h ? [{ w: banner.w, h: banner.h }] : [];
  for (const { w, h } of banner.format ?? []) if (w && h) sizes.push({ w, h });
  return sizes;
}

/** Without the marketplace's own id for its user, which bidders are not told and nothing stored may depend on. */
export function withoutShopper(imp: Imp): Imp {
  if (imp.ext?.outcry?.user === undefined) return imp;
  const { user: _, ...outcry } = imp.ext.outcry;
  return { ...imp, ext: { ...imp.ext, outcry } };
}

export function withMediaOnly(imp: Imp, mediaTypes: readonly MediaType[] | undefined): Imp {
  if (!mediaTypes) return imp;
  let kept = imp;
  for (const type of MEDIA_TYPES)
    if (imp[type] !== undefined && !mediaTypes.includes(type)) kept = { ...kept, [type]: undefined };
  return kept;
}
