import { type Static, type TOptional, type TSchema, type TUnsafe, Type } from '@sinclair/typebox';
import { LIMITS } from '../../../core/base/limits.js';
import { Closed, Described, Id, Nullable, OneOf } from '../../../core/base/schema.js';
import { MEDIA_TYPES } from '../protocol/bid-request.js';
import { HIDDEN } from './secrets.js';

/** The TCF writes a vendor's id in 16 bits. */
const VENDOR_ID_MAX = 65_535;

/** A setting that null or absence leaves at its default. */
function Setting<Schema extends TSchema>(
  schema: Schema,
  description: string,
): TOptional<TUnsafe<Static<Schema> | null>> {
  const choices: object = schema.enum ? { enum: [...schema.enum, null] } : {};
  return Type.Optional(
    Type.Unsafe<Static<Schema> | null>({ ...schema, ...choices, type: [schema.type, 'null'], description }),
  );
}

const Url = Type.String({ maxLength: LIMITS.noticeUrlLengthMax });
const Endpoint = Described(
  Url,
  "The bidder's OpenRTB endpoint. A user and password in it are sent as Basic authentication.",
);
const TARGETS = { maxItems: LIMITS.bidderListEntriesMax };

const SETTINGS = {
  credentials: Setting(OneOf([HIDDEN]), 'Keeps the user and password of the stored `url`.'),
  headers: Setting(
    Type.Unsafe<Record<string, string | null>>({
      type: 'object',
      additionalProperties: { type: ['string', 'null'], maxLength: LIMITS.bidderHeaderLengthMax },
    }),
    `Sent with each bid request. A value is read back as ${HIDDEN}, and sending that keeps it.`,
  ),
  noticeOrigins: Setting(
    Type.Array(Url, { maxItems: LIMITS.noticeOriginsMax }),
    'Where notices may go, beside the origin of `url`.',
  ),
  gzip: Setting(Type.Boolean(), 'Whether bid requests are sent compressed.'),
  paused: Setting(Type.Boolean(), 'A paused bidder is sent no bid requests.'),
  requestsPerSecond: Setting(
    Type.Integer({ minimum: 1, maximum: LIMITS.bidderRequestsPerSecondMax }),
    'The most that it is sent, by all replicas together.',
  ),
  timeoutMs: Setting(Type.Integer({ minimum: 1, maximum: LIMITS.tmaxMsMax }), 'The longest wait for it.'),
  countries: Setting(Type.Array(Type.String(), TARGETS), 'ISO 3166-1 alpha-2 or alpha-3. Empty for all.'),
  mediaTypes: Setting(Type.Array(OneOf(MEDIA_TYPES), TARGETS), 'Empty for all.'),
  vendorId: Setting(Type.Integer({ minimum: 1, maximum: VENDOR_ID_MAX }), 'Its TCF vendor id.'),
  seats: Setting(Type.Array(Id, TARGETS), 'The buyer seats that it bids for. Empty for only its name.'),
  name: Type.Optional(Type.Unknown({ description: 'Ignored, so that a bidder can be sent back as read.' })),
  health: Type.Optional(Type.Unknown({ description: 'Ignored likewise.' })),
};

export const BidderBody = Closed({ url: Endpoint, ...SETTINGS });
export const BidderPatch = Closed({ url: Type.Optional(Endpoint), ...SETTINGS });
export type BidderPatch = Static<typeof BidderPatch>;

export const Counts = (description: string): ReturnType<typeof Type.Unsafe<Record<string, number>>> =>
  Type.Unsafe<Record<string, number>>({
    type: 'object',
    additionalProperties: { type: 'integer' },
    description,
  });

export const BidderView = Type.Object({
  name: Type.String(),
  url: Type.String({
    description: `Without its user and password, and with ${HIDDEN} for each value in its query.`,
  }),
  credentials: Type.Optional(OneOf([HIDDEN], { description: 'Present if `url` has a user or password.' })),
  headers: Type.Unsafe<Record<string, string>>({ type: 'object', additionalProperties: { type: 'string' } }),
  noticeOrigins: Type.Array(Type.String()),
  gzip: Type.Boolean(),
  paused: Type.Boolean(),
  requestsPerSecond: Nullable(Type.Integer()),
  timeoutMs: Nullable(Type.Integer()),
  countries: Type.Array(Type.String()),
  mediaTypes: Type.Array(OneOf(MEDIA_TYPES)),
  vendorId: Nullable(Type.Integer()),
  seats: Type.Array(Type.String()),
  health: Type.Object(
    {
      status: OneOf(['healthy', 'unreliable', 'rested', 'paused', 'idle']),
      rested: Type.Boolean({ description: 'On any replica.' }),
      requests: Counts('By outcome.'),
      skipped: Counts('Requests that it was not sent, by reason.'),
      bids: Counts('By OpenRTB loss code. 0 is a win.'),
      notices: Counts('By kind and outcome.'),
      meanLatencyMs: Nullable(Type.Number()),
    },
    { description: 'What all replicas have seen in the last five minutes.' },
  ),
});
export type BidderView = Static<typeof BidderView>;

const CURRENCY_CODE = '^[A-Z]{3}$';

export const RateTable = Closed({
  base: Type.String({ pattern: CURRENCY_CODE }),
  rates: Type.Unsafe<Record<string, number>>({
    type: 'object',
    maxProperties: LIMITS.currenciesMax,
    propertyNames: { pattern: CURRENCY_CODE },
    additionalProperties: { type: 'number', minimum: 1e-9, maximum: 1e9 },
    description: 'How much of each currency one unit of the base buys.',
  }),
});
export type RateTable = Static<typeof RateTable>;
