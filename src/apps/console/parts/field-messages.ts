import { codeOf } from '../shared/api.js';
import { type Unit, withMark } from '../shared/numbers.js';
import { detailOf, FieldError } from '../shared/refusal.js';
import { sentence } from '../shared/text.js';

/** What is wrong with each field, by its name. */
export type Messages = Record<string, string>;

/** The fields that a person can see and type in, by name. */
export function inputsOf(form: HTMLFormElement | null): Map<string, HTMLInputElement> {
  const inputs = [...(form?.querySelectorAll<HTMLInputElement>('[data-field]') ?? [])];
  return new Map(inputs.map((input) => [input.dataset.field!, input]));
}

/** What the fields find wrong with themselves. `isEmpty` knows the value, which a list does not keep in its input. */
export function ownMessages(form: HTMLFormElement | null, isEmpty: (name: string) => boolean): Messages {
  const messages: Messages = {};
  for (const [name, input] of inputsOf(form)) {
    if (!input.willValidate) continue;
    if (input.required && input.value.trim() === '' && isEmpty(name)) messages[name] = 'Fill this in.';
    else if (!input.validity.valid && !input.validity.valueMissing) messages[name] = input.validationMessage;
  }
  return messages;
}

/** Puts a refusal at the field that it names, in that field's units. It is empty if it names none. */
export function refusalMessages(
  error: unknown,
  form: HTMLFormElement | null,
  fieldOf: Record<string, string> = {},
): Messages {
  const inputs = inputsOf(form);
  if (error instanceof FieldError) return inputs.has(error.field) ? { [error.field]: error.message } : {};
  if (!codeOf(error)) return {};
  const detail = detailOf(error).replace(/^each (value in|of) /, '');
  const paths = [...Object.keys(fieldOf), ...inputs.keys()].filter(
    (path) => detail.startsWith(path) && /^[\s:.[]/.test(detail.slice(path.length)),
  );
  const [path] = paths.toSorted((one, other) => other.length - one.length);
  const name = fieldOf[path] ?? path;
  const input = inputs.get(name);
  if (!input) return {};
  // What is left of the path names a part of the field, as in `items[2]` or `attributes.days`.
  const [, part, rest] = /^(\S*)\s*(.*)$/s.exec(detail.slice(path.length))!;
  const subject = part
    .replace(/^\[(\d+)\]/, (_, at) => `entry ${Number(at) + 1}`)
    .replace(/[.:]/g, ' ')
    .trim();
  const isPredicate = /^(must|cannot|can|is|has|needs) /.test(rest);
  const said = isPredicate ? `${subject || (/^(must|can)/.test(rest) ? '' : 'this')} ${rest}`.trim() : detail;
  return { [name]: sentence(withLabels(inUnitsOf(input, said), inputs)) };
}

function inUnitsOf({ dataset: { unit, mark } }: HTMLInputElement, text: string): string {
  if (!unit) return text;
  return text.replace(
    /(?<=(?:least|most|only|than|than the|from|to|between|and|above|below) )-?\d+(\.\d+)?(e[-+]\d+)?(?=$|[\s,:])/g,
    (number) => withMark(Number(number), { unit: unit as Unit, suffix: mark }),
  );
}

/** Replaces the API's names for fields, such as `maxReserve`, by their labels. */
function withLabels(text: string, inputs: Map<string, HTMLInputElement>): string {
  return text.replace(/\b[a-z]+[A-Z]\w*/g, (name) => {
    const label = inputs.get(name)?.labels?.[0]?.textContent?.replace(/\s*\*$/, '');
    return label ? `“${label}”` : name;
  });
}

export function showFirst(messages: Messages, form: HTMLFormElement | null): void {
  const [, input] = [...inputsOf(form)].find(([name]) => name in messages) ?? [];
  input?.focus({ preventScroll: true });
  input?.scrollIntoView({ block: 'center' });
}
