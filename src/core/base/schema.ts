import {
  type Static,
  type TNull,
  type TObject,
  type TProperties,
  type TSchema,
  type TUnion,
  type TUnsafe,
  Type,
} from '@sinclair/typebox';
import { Ajv, type ErrorObject } from 'ajv';
import { LIMITS } from './limits.js';
import { invalid, Problem } from './problem.js';

/** Postgres cannot store a NUL or half a surrogate pair, and ids go into keys and log lines. */
const PRINTABLE = '^[^\\u0000-\\u001f\\ud800-\\udfff]*$';

export const Id = Type.String({ minLength: 1, maxLength: LIMITS.idLengthMax, pattern: PRINTABLE });

/** A bidder, group, lot or the like. It is only ever stored inside JSON, so any text will do. */
export const Label = Type.String({ minLength: 1, maxLength: LIMITS.idLengthMax });

/** Marks the values that are normalised on the way in. A symbol stays out of validation and of the OpenAPI file. */
export const MEANING = Symbol('meaning');
export interface Meaning {
  [MEANING]?: 'amount' | 'feature';
}

/** What a refusal says of a value that fits no branch of a union. */
export const RULE = Symbol('rule');

export const Amount = Type.Number({ minimum: 0, maximum: LIMITS.amountMax, [MEANING]: 'amount' });

export const Positive = Type.Number({ exclusiveMinimum: 0 });

export const Features = Type.Unsafe<Record<string, string | number>>({
  type: 'object',
  maxProperties: LIMITS.featuresPerBidMax,
  propertyNames: { maxLength: LIMITS.idLengthMax },
  additionalProperties: {
    type: ['string', 'number'],
    maxLength: LIMITS.featureLengthMax,
    [MEANING]: 'feature',
  },
  description: 'What the seller knows before bidding. 30 and "30" are one value.',
});

export const Signal = Type.Number({
  description: 'Known before bidding. Higher means a higher value is likely.',
});

/** For an auction or a bid, in a format that stores them and learns nothing from them. */
export const CONTEXT_FIELDS = { signal: Type.Optional(Signal), features: Type.Optional(Features) };

/** The fields that every format's auction has. */
export const AUCTION_FIELDS = {
  id: Id,
  publisher: Type.Optional(Described(Label, 'Whose inventory is sold, for reports and for keys.')),
  expiresAt: Type.Optional(
    Type.String({ maxLength: 64, description: 'An RFC 3339 time, after which the auction is refused.' }),
  ),
};

/** An object that refuses unknown fields. */
export function Closed<Fields extends TProperties>(fields: Fields, description?: string): TObject<Fields> {
  return Type.Object(fields, { additionalProperties: false, ...(description && { description }) });
}

export function Described<Schema extends TSchema>(schema: Schema, description: string): Schema {
  return { ...schema, description };
}

export function OneOf<const Value extends string>(values: readonly Value[], options = {}): TUnsafe<Value> {
  return Type.Unsafe<Value>({ type: 'string', enum: values, ...options });
}

/** `schema` or null, as OpenAPI 3.1 spells it. */
export function Nullable<Schema extends TSchema>(schema: Schema): TUnion<[Schema, TNull]> {
  return Type.Union([schema, Type.Null()]);
}

export const Time = Type.String({ format: 'date-time' });

/** The name of a market, an autobidder or an OpenRTB bidder. */
export const NAME_PATTERN = new RegExp(`^[A-Za-z0-9][\\w.-]{0,${LIMITS.nameLengthMax - 1}}$`);
export const NAME_RULE = `must be up to ${LIMITS.nameLengthMax} letters, digits, dots, dashes and underscores, starting with a letter or digit`;

const ajv = new Ajv({ allowUnionTypes: true, useDefaults: true, strictNumbers: true, verbose: true });

/** Returns a function that types a value, or throws a problem naming the field. It compiles on first use. */
export function checkerFor<Schema extends TSchema>(schema: Schema): (value: unknown) => Static<Schema> {
  let isValid: ReturnType<typeof ajv.compile> | undefined;
  return (value) => {
    isValid ??= ajv.compile(schema);
    if (isValid(value)) return value;
    const errors = isValid.errors!;
    throw problemOf(errors.find(({ parentSchema }) => ruleOf(parentSchema)) ?? errors[0]);
  };
}

function problemOf({ keyword, instancePath, params, message, schema, parentSchema }: ErrorObject): Problem {
  const path = instancePath.replace(/\/(\d+)(?=\/|$)/g, '[$1]').replaceAll('/', '.');
  const field = (name?: string): string =>
    `${path}${name === undefined ? '' : `.${name.slice(0, 100)}`}`.replace(/^\./, '') || 'the body';
  switch (keyword) {
    case 'anyOf':
      return invalid(`${field()} ${ruleOf(parentSchema)}`);
    case 'required':
      return invalid(`${field(params.missingProperty)} is required`);
    case 'additionalProperties':
      return invalid(`${field(params.additionalProperty)} is not a known field`);
    case 'enum':
      return invalid(`${field()} must be one of ${params.allowedValues.join(', ')}`);
    case 'type':
      return invalid(`${field()} must be ${[params.type].flat().map(typeInWords).join(' or ')}`);
    case 'maxItems':
    case 'maxProperties':
      return new Problem('too-large', `${field()} has more than ${params.limit} entries`);
    default:
      return invalid(`${field()} ${schema === PRINTABLE ? 'must not hold control characters' : message}`);
  }
}

function ruleOf(schema: object = {}): string | undefined {
  return Reflect.get(schema, RULE);
}

function typeInWords(type: string): string {
  return (
    { array: 'a list', integer: 'a whole number', object: 'a JSON object', null: 'null' }[type] ?? `a ${type}`
  );
}
