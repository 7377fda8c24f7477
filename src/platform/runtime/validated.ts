import { ValidateBy, validateSync } from 'class-validator';
import 'reflect-metadata';
import { invalid } from '../../core/base/problem.js';
import { parseTimeMs, TIME_RULE } from './time.js';

type Shape<Value> = new () => Value;

/** Checks an object against a class's class-validator rules, and fills in the class's defaults. */
export function validated<Value extends object>(shape: Shape<Value>, input: unknown): Value {
  const value = new shape();
  for (const [field, given] of Object.entries(asObject(input))) {
    if (!Object.hasOwn(value, field)) throw invalid(`${field.slice(0, 100)} is not a known field`);
    if (given !== null) Reflect.set(value, field, given);
  }
  const [error] = validateSync(value, { forbidUnknownValues: false });
  if (!error) return value;
  const detail =
    error.value === undefined ? `${error.property} is required` : Object.values(error.constraints!).at(-1);
  throw invalid(detail!);
}

/** The same for a query or the environment, where numbers and truth values arrive as text. */
export function validatedFromText<Value extends object>(shape: Shape<Value>, input: object): Value {
  const convert = (field: string, text: unknown): unknown => {
    const type: unknown = Reflect.getMetadata('design:type', shape.prototype, field);
    if (type === Number && text !== '') return Number(text);
    return type === Boolean && (text === 'true' || text === 'false') ? text === 'true' : text;
  };
  return validated(
    shape,
    Object.fromEntries(Object.entries(input).map(([field, text]) => [field, convert(field, text)])),
  );
}

export function asObject(input: unknown): Record<string, unknown> {
  if (typeof input === 'object' && input !== null && !Array.isArray(input))
    return input as Record<string, unknown>;
  throw invalid('the body must be a JSON object');
}

export function IsTime(): PropertyDecorator {
  return ValidateBy({
    name: 'isTime',
    validator: {
      validate: (value) => typeof value === 'string' && !Number.isNaN(parseTimeMs(value)),
      defaultMessage: (check) =>
        /:\d\d(\.\d+)? \d\d:\d\d$/.test(String(check?.value))
          ? '$property has a space before its offset: in a URL, write + as %2B'
          : `$property ${TIME_RULE}`,
    },
  });
}
