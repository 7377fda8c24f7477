// Reads strings of the IAB's Global Privacy Platform: a header, and then a section for each law.
import { GppModel, HeaderV1, HeaderV1Field, Sections, TcfEuV2, UspV1 } from '@iabgpp/cmpapi';
import { LRUCache } from 'lru-cache';
import { getOrCreate } from '../../../core/base/groups.js';
import { LIMITS } from '../../../core/base/limits.js';
import { type JsonObject, listOf } from '../protocol/json.js';
import { ANONYMOUS, EVERYTHING, PERMIT, type Permits } from './permits.js';

export const TCF_SECTION = TcfEuV2.ID;

/** The values of a US section's fields, where 0 means that one does not apply. */
const [YES, NO] = [1, 2];
const REFUSED = 1;
const SERVICE_PROVIDER_MODE = 2;
/** Where precise geolocation stands among a section's kinds of sensitive data, by section id. */
const GEOLOCATION_PLACES = new Map([
  [7, 7],
  [8, 2],
  [9, 7],
  [11, 7],
  [12, 7],
]);
/** The library takes longer over a section the longer it is, and none that is sound comes near this. */
const US_SECTION_LENGTH_MAX = 64;
const HEADER = /^DBA[\w-]{1,61}$/;
/** A section id in Fibonacci coding, no greater than 88. */
const SECTION_ID = '(?:(?!11)[01]){0,8}11';

// A few headers and US sections make up nearly all traffic.
const idsByHeader = new LRUCache<string, number[]>({ max: LIMITS.gppCacheEntriesMax });
const permitsBySection = new LRUCache<string, Permits>({ max: LIMITS.gppCacheEntriesMax });

export function isUsSection(id: number): boolean {
  return id >= UspV1.ID;
}

/** The text of each section by its id, or undefined if the string is broken. */
export function sectionsOf(gpp: string): Map<number, string> | undefined {
  if (gpp.length > LIMITS.consentStringLengthMax) return undefined;
  const [header, ...texts] = gpp.trim().split('~');
  if (!HEADER.test(header)) return undefined;
  // A copy, since a slice would keep the whole string in memory.
  const ids =
    idsByHeader.get(header) ??
    getOrCreate<string, number[]>(idsByHeader, copyOf(header), () => sectionIdsOf(header));
  if (ids.length !== texts.length || ids.length === 0) return header === 'DBAA' ? new Map() : undefined;
  return new Map(ids.map((id, at) => [id, texts[at]]));
}

function copyOf(text: string): string {
  return Buffer.from(text).toString();
}

/** The library expands ranges of ids, and a dozen characters can name billions. So the ids' lengths are checked first. */
function sectionIdsOf(header: string): number[] {
  const bytes = Buffer.from(`${header}AA`, 'base64url');
  const entries = Array.from(bytes.subarray(3), (byte) => byte.toString(2).padStart(8, '0')).join('');
  const isSound = new RegExp(`^(?:0${SECTION_ID}|1${SECTION_ID}${SECTION_ID}){${bytes[2]}}0*$`).test(entries);
  const ids: number[] = isSound ? new HeaderV1(header).getFieldValue(HeaderV1Field.SECTION_IDS) : [];
  return ids.length <= LIMITS.gppSectionsMax ? ids : [];
}

/** For `us_privacy`, whose third character is the opt-out of sale. */
export function usPrivacyPermitsOf(text: string): Permits {
  return /^\s*1.Y/i.test(text) ? ANONYMOUS : EVERYTHING;
}

/** A section that cannot be read, as one for a new state, may hold an opt-out and so counts as one. */
export function usPermitsOf(id: number, text: string): Permits {
  if (id === UspV1.ID) return usPrivacyPermitsOf(text);
  const name = Sections.SECTION_ID_NAME_MAP.get(id);
  if (!name || text === '' || text.length > US_SECTION_LENGTH_MAX) return ANONYMOUS;
  const key = `${id} ${text}`;
  const decode = (): Permits => {
    try {
      const model = new GppModel();
      model.decodeSection(name, text);
      return permitsIn(model.getSection(name), GEOLOCATION_PLACES.get(id));
    } catch {
      return ANONYMOUS;
    }
  };
  return permitsBySection.get(key) ?? getOrCreate<string, Permits>(permitsBySection, copyOf(key), decode);
}

/** The national and state sections name their fields alike, though each has only some. */
function permitsIn(fields: JsonObject, geolocationPlace: number | undefined): Permits {
  const isOptedOut = Object.entries(fields).some(
    ([name, value]) =>
      (name.endsWith('Notice') && value === NO) ||
      // Nobody can have declined to opt out without being told that they may.
      (name.endsWith('OptOut') && (value === YES || (value === NO && fields[`${name}Notice`] === 0))),
  );
  const isServiceProvider =
    fields.MspaServiceProviderMode === YES || fields.MspaMode === SERVICE_PROVIDER_MODE;
  const isChild = listOf(fields.KnownChildSensitiveDataConsents).some((value) => value !== 0);
  const sensitive = listOf(fields.SensitiveDataProcessing);
  const refusesSensitive = sensitive.some((value, at) => value === REFUSED && at !== geolocationPlace);
  if (isOptedOut || fields.Gpc === true || isServiceProvider || isChild || refusesSensitive) return ANONYMOUS;
  return sensitive.includes(REFUSED) ? EVERYTHING & ~PERMIT.preciseLocation : EVERYTHING;
}
