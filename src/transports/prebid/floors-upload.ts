// Reads an upload of a publisher's own floors, whichever kind of file it is.
import { Readable } from 'node:stream';
import type { FastifyRequest } from 'fastify';
import { getOrCreate } from '../../core/base/groups.js';
import { LIMITS } from '../../core/base/limits.js';
import { messageOf, Problem } from '../../core/base/problem.js';
import { sum } from '../../core/base/statistics.js';
import type { FloorGroup } from '../../core/formats/single-price/first-price/imported-floors.js';
import { readBytes } from '../../files/logs/bytes.js';
import { type ReadOptions, shown } from '../../files/logs/options.js';
import { TextReader } from '../../files/logs/text.js';
import { csvBody } from '../../platform/http/csv-body.js';
import { alpha3Of } from '../openrtb/protocol/countries.js';
import {
  checkRuleCount,
  type Money,
  type ReadFloors,
  readPrebidFloors,
  type WrittenGroup,
} from './floors-json.js';
import { readFloorSheet } from './floors-sheet.js';

/** A brace, after any byte order mark, spaces and lines that were pasted with it. */
const JSON_START = /^[^!-~]*((\/\/|```).*\r?\n[ \t]*){0,20}\{/;
/** JSON Lines start with a brace too, but have none of these keys. */
const PREBID_JSON = /"(schema|modelGroups|values|default|floorMin)"\s*:/i;

export async function readFloors(
  http: FastifyRequest,
  options: ReadOptions,
  money: Money,
): Promise<ReadFloors & { groups: FloorGroup[] }> {
  const read =
    http.body instanceof Readable ? await readFile(http, options, money) : readPrebidFloors(http.body);
  const groups = distinct(read.groups.map(withAlpha3Countries)).map((group) => {
    const rate = money.rateOf(group.currency);
    if (rate !== undefined) return { ...group, rate };
    throw new Problem(
      'invalid-file',
      `the floors are in ${shown(group.currency)}, which has no rate to the market's ${money.currency}. Set one with PUT /v1/currency-rates`,
    );
  });
  if (groups.length > LIMITS.importedFloorGroupsMax)
    throw new Problem(
      'too-large',
      `the file has more than ${LIMITS.importedFloorGroupsMax} model groups that differ in their rules`,
    );
  checkRuleCount(sum(groups.map(({ rules }) => rules.length)));
  return { ...read, groups };
}

async function readFile(http: FastifyRequest, options: ReadOptions, money: Money): Promise<ReadFloors> {
  const pieces: Buffer[] = [];
  let byteCount = 0;
  for await (const piece of readBytes(csvBody(http))) {
    if ((byteCount += piece.length) > LIMITS.importedFloorBytesMax)
      throw new Problem('too-large', `the file has more than ${LIMITS.importedFloorBytesMax} bytes`);
    pieces.push(piece);
  }
  let text = '';
  if (JSON_START.test(pieces[0]?.toString('latin1') ?? ''))
    for await (const piece of new TextReader(options.encoding).read(readBytes(pieces))) text += piece;
  if (!PREBID_JSON.test(text)) return readFloorSheet(pieces, options, money);
  let json: unknown;
  try {
    json = JSON.parse(text);
  } catch (error) {
    throw new Problem('invalid-file', `the file is not valid JSON: ${messageOf(error)}`);
  }
  return readPrebidFloors(json);
}

/** Requests name a country by three letters, and people by two. */
function withAlpha3Countries(group: WrittenGroup): WrittenGroup {
  const at = group.fields.indexOf('country');
  if (at < 0) return group;
  const rules = group.rules.map(({ values, floor }) => ({
    floor,
    values: values.with(at, alpha3Of(values[at])?.toLowerCase() ?? values[at]),
  }));
  return { ...group, rules };
}

/** A rule that is written twice keeps its higher floor, and so do groups that differ in nothing but their floors. */
function distinct(written: WrittenGroup[]): WrittenGroup[] {
  const groups = new Map<string, { group: WrittenGroup; floors: Map<string, number> }>();
  for (const group of written) {
    const keys = group.rules.map(({ values }) => values.join('\n'));
    const kind = JSON.stringify([group.currency, group.fields, [...new Set(keys)].sort()]);
    const { floors } = getOrCreate(groups, kind, () => ({ group, floors: new Map() }));
    keys.forEach((key, at) => floors.set(key, Math.max(floors.get(key) ?? 0, group.rules[at].floor)));
  }
  return [...groups.values()].map(({ group, floors }) => ({
    ...group,
    rules: [...floors].map(([key, floor]) => ({ values: key.split('\n'), floor })),
  }));
}
