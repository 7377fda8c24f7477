import type { ArgumentMetadata, PipeTransform } from '@nestjs/common';
import { Id, checkerFor, Closed } from '../../core/base/schema.js';
import { Problem } from '../../core/base/problem.js';
import { validated, validatedFromText } from '../runtime/validated.js';

const checkId = checkerFor(Closed({ id: Id }));

/** Checks a body or query whose type is a class, and keeps from the database any path that it could not hold. */
export class ValidationPipe implements PipeTransform {
  transform(value: unknown, { type, metatype, data: name }: ArgumentMetadata): unknown {
    if (type === 'param') return checkedPathPart(value as string, name!, metatype === Number);
    if (name || !metatype || metatype === Object) return value;
    if (type === 'query') return validatedFromText(metatype, value as object);
    return type === 'body' ? validated(metatype, value === undefined ? {} : value) : value;
  }
}

function checkedPathPart(text: string, name: string, isNumber: boolean): string | number {
  if (!isNumber) return checkId({ id: text }).id;
  if (/^\d{1,9}$/.test(text)) return Number(text);
  throw new Problem('invalid-input', `${name} must be a whole number`);
}
