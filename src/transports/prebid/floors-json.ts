// Reads a Prebid floors file of schema 1 or 2, bare or inside the settings that hold it.
import { LIMITS } from '../../core/base/limits.js';
import { Problem } from '../../core/base/problem.js';
import type { FloorGroup, RateOf } from '../../core/formats/single-price/first-price/imported-floors.js';
import { FIELDS_OF } from '../../core/formats/single-price/first-price/prebid-readers.js';
import { ANY } from '../../core/formats/single-price/first-price/rule-table.js';
import { shown } from '../../files/logs/options.js';
import type { Reading } from '../../files/logs/report.js';
import { fieldsOf, isObject } from '../openrtb/protocol/json.js';

export type WrittenGroup = Omit<FloorGroup, 'rate'>;

export interface ReadFloors {
  groups: WrittenGroup[];
  notes: string[];
  columns?: Reading['columns'];
}

/** The market's currency, and those that have rates. */
export interface Money {
  currency: string;
  rateOf: RateOf;
  known: string[];
}

const WRAPPERS = ['ext', 'prebid', 'floors', 'data'];
/** A model group takes these from the levels around it, unless it has its own. */
const SETTINGS = ['currency', 'floorMin', 'floorMinCur', 'skipRate'] as const;

const bad = (detail: string): Problem => new Problem('invalid-file', detail);

export function checkRuleCount(count: number): void {
  if (count > LIMITS.importedFloorRulesMax)
    throw new Problem(
      'too-large',
      `the file has more than ${LIMITS.importedFloorRulesMax} rules: join some with *`,
    );
}

/** Prebid Server reads keys in any case. */
function at(object: unknown, name: string): unknown {
  return (
    Object.entries(fieldsOf(object)).find(([key]) => key.toLowerCase() === name.toLowerCase())?.[1] ??
    undefined
  );
}

export function readPrebidFloors(json: unknown): ReadFloors {
  // The innermost level comes first, since its settings win.
  const levels = [json];
  for (const name of WRAPPERS) if (isObject(at(levels[0], name))) levels.unshift(at(levels[0], name));
  const firstIn = (holders: unknown[], name: string): unknown =>
    holders.map((holder) => at(holder, name)).find((value) => value !== undefined && value !== '');
  const shared = Object.fromEntries(SETTINGS.map((name) => [name, firstIn(levels, name)]));
  const setting = (name: (typeof SETTINGS)[number], model: unknown): unknown =>
    firstIn([model, shared], name);
  const models = at(levels[0], 'modelGroups') ?? [levels[0]];
  if (!Array.isArray(models)) throw bad('modelGroups must be a list');
  checkRuleCount(models.length);
  const groups = models.flatMap((model) => {
    const currency = currencyOf(setting('currency', model) ?? 'USD');
    const own = groupOf(model, currency);
    const floorMin = amountOf(setting('floorMin', model), 'floorMin');
    if (!floorMin) return own;
    const minCurrency = currencyOf(setting('floorMinCur', model) ?? currency);
    if (own.length === 0 || minCurrency !== currency)
      return [
        ...own,
        { currency: minCurrency, fields: ['mediaType'], rules: [{ values: [ANY], floor: floorMin }] },
      ];
    const { fields, rules } = own[0];
    const all = [...rules, { values: fields.map(() => ANY), floor: 0 }];
    return {
      currency,
      fields,
      rules: all.map(({ values, floor }) => ({ values, floor: Math.max(floor, floorMin) })),
    };
  });
  if (groups.length === 0)
    throw bad(
      'the file has no floors: a Prebid floors file has schema and values, modelGroups, default or floorMin',
    );
  const notes: string[] = [];
  if (models.length > 1)
    notes.push('The file has several model groups, and the highest of their floors holds.');
  if (models.some((model) => setting('skipRate', model)))
    notes.push('skipRate is left out: these floors always hold.');
  return { groups, notes };
}

function groupOf(model: unknown, currency: string): WrittenGroup[] {
  const [schema, written] = [at(model, 'schema'), at(model, 'values') ?? {}];
  if (!isObject(written)) throw bad('values must be an object, with a floor for each rule');
  const ruleCount = Object.keys(written).length;
  checkRuleCount(ruleCount);
  const fields = schema === undefined && ruleCount === 0 ? ['mediaType'] : fieldsIn(schema);
  const delimiter = at(schema, 'delimiter') || '|';
  if (typeof delimiter !== 'string') throw bad('schema.delimiter must be text');
  const fallback = amountOf(at(model, 'default'), 'default');
  const rules = Object.entries(written).flatMap(([key, floor]) => {
    const values = key.toLowerCase().split(delimiter.toLowerCase());
    if (values.length !== fields.length)
      throw bad(
        `the rule ${shown(key)} must have one value for each of ${fields.join(', ')}, with ${shown(delimiter)} between`,
      );
    if (!values.every(isStorable))
      throw bad(`the rule ${shown(key)} is too long, or has a control character`);
    // Null asks for no floor, but yields to the default where it stands for every request.
    if (floor === null && values.every((value) => value === ANY)) return [];
    return { values, floor: amountOf(floor, `the floor of ${shown(key)}`) ?? 0 };
  });
  if (fallback !== undefined && !rules.some(({ values }) => values.every((value) => value === ANY)))
    rules.push({ values: fields.map(() => ANY), floor: fallback });
  return rules.length > 0 ? [{ currency, fields, rules }] : [];
}

export function isStorable(text: string): boolean {
  return text.length <= LIMITS.idLengthMax && !/[\p{Cc}\p{Cs}]/u.test(text);
}

function fieldsIn(schema: unknown): string[] {
  const names = at(schema, 'fields');
  if (
    !Array.isArray(names) ||
    names.length === 0 ||
    !names.every((name) => typeof name === 'string' && isStorable(name))
  )
    throw bad("schema.fields must list the names of the rules' fields");
  if (names.length > LIMITS.importedFloorFieldsMax)
    throw new Problem('too-large', `schema.fields has more than ${LIMITS.importedFloorFieldsMax} fields`);
  const fields = names.map(
    (name: string) => FIELDS_OF.server.find((known) => known.toLowerCase() === name.toLowerCase()) ?? name,
  );
  if (new Set(fields).size < fields.length) throw bad('schema.fields names a field twice');
  return fields;
}

function amountOf(value: unknown, name: string): number | undefined {
  if (value === undefined || value === null) return undefined;
  const amount = typeof value === 'string' && /^\d+(\.\d+)?$/.test(value) ? Number(value) : value;
  if (typeof amount === 'number' && amount >= 0 && amount <= LIMITS.amountMax) return amount;
  throw bad(`${name} must be a number from 0 to ${LIMITS.amountMax}`);
}

function currencyOf(value: unknown): string {
  if (typeof value === 'string' && /^[a-z]{3}$/i.test(value)) return value.toUpperCase();
  throw bad('a currency must be an ISO 4217 code, such as USD');
}
