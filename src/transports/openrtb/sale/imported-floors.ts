import { withFields } from '../../../core/base/with-fields.js';
import { grossFloorOf, type PublisherTerms } from '../../../core/billing/revenue-share.js';
import {
  type ImportedFloors,
  importedFloorMicros,
} from '../../../core/formats/single-price/first-price/imported-floors.js';
import { OUTSTREAM } from '../../../core/formats/single-price/first-price/prebid-readers.js';
import type { FloorRequest } from '../../../core/formats/single-price/first-price/rule-table.js';
import { type BidRequest, type Imp, MEDIA_TYPES, type MediaType } from '../protocol/bid-request.js';
import { alpha3Of } from '../protocol/countries.js';
import { fieldsOf, type JsonObject, textOf } from '../protocol/json.js';
import { domainOf } from './block-lists.js';
import type { Converter } from './currency.js';
import { withFloorsRaised } from './floors.js';

/** A symbol goes along with copies of an imp, and never into JSON. */
const IMPORTED_FLOORS = Symbol('imported floors');
const IN_STREAM = 1;
const NO_MEDIA = Object.fromEntries(MEDIA_TYPES.map((type) => [type, undefined]));

interface Format {
  mediaType?: MediaType;
  size?: string;
}
type FormatImp = Format & { imp: Imp };
type FormatFloor = Format & { micros: number };

/** Raises each imp to the least price at which its publisher is paid its imported floor, for any size or media type. */
export function withImportedFloors(
  request: BidRequest,
  imports: ImportedFloors[],
  { sharePpm }: PublisherTerms,
  converter: Converter,
): BidRequest {
  if (imports.length === 0) return request;
  const microsOf = (imp: Imp): number =>
    grossFloorOf(
      importedFloorMicros(imports, floorRequestOf(request, imp), (currency) => converter.rateOf(currency)),
      sharePpm,
    );
  const imp = request.imp.map((own) => {
    const wholeMicros = microsOf(own);
    const floors = formatsOf(own).map(({ imp: single, ...format }): FormatFloor => ({
      ...format,
      micros: single === own ? wholeMicros : Math.max(wholeMicros, microsOf(single)),
    }));
    if (floors.every(({ micros }) => micros === 0)) return own;
    const leastMicros = Math.min(...floors.map(({ micros }) => micros));
    return withFields(withFloorsRaised(own, leastMicros, 0, converter), { [IMPORTED_FLOORS]: floors });
  });
  return { ...request, imp };
}

/** What an open bid must reach, also where a floor by the second would ask less. One of no offered size meets the highest. */
export function importedFloorMicrosOf(
  imp: Imp & { [IMPORTED_FLOORS]?: FormatFloor[] },
  mediaType: MediaType | undefined,
  { w, h }: JsonObject,
): number {
  const floors = imp[IMPORTED_FLOORS];
  if (!floors) return 0;
  const ofType = floors.filter((floor) => floor.mediaType === mediaType);
  const ofSize = ofType.filter(({ size }) => size === `${textOf(w)}x${textOf(h)}`);
  const fitting = [ofSize, ofType, floors].find(({ length }) => length > 0)!;
  return Math.max(...fitting.map(({ micros }) => micros));
}

/** Each media type and size that an imp offers, as an imp that offers only that. */
function formatsOf(imp: Imp): FormatImp[] {
  const offered = MEDIA_TYPES.filter((type) => imp[type]);
  const sizes = imp.banner?.format ?? [];
  if (offered.length < 2 && sizes.length < 2) return [{ imp }];
  return offered.flatMap((mediaType): FormatImp[] => {
    const only = { ...imp, ...NO_MEDIA, [mediaType]: imp[mediaType] };
    if (mediaType !== 'banner' || sizes.length === 0) return [{ mediaType, imp: only }];
    return sizes.map((size) => ({
      mediaType,
      size: `${size.w}x${size.h}`,
      imp: { ...only, banner: { format: [size] } },
    }));
  });
}

function textAt(value: unknown, ...path: string[]): string | undefined {
  return textOf(path.reduce((holder, name) => fieldsOf(holder)[name], value));
}

function placeOf(request: BidRequest): unknown {
  const { site, app, dooh } = fieldsOf(request);
  return site ?? app ?? dooh;
}

function siteDomainOf(request: BidRequest): string | undefined {
  const place = placeOf(request);
  return textAt(place, 'domain') ?? (domainOf(textAt(place, 'page') ?? '') || undefined);
}

function pubDomainOf(request: BidRequest): string | undefined {
  return textAt(placeOf(request), 'publisher', 'domain');
}

/** Where Prebid Server finds each field. */
const FIELDS: Record<string, (request: BidRequest, imp: Imp) => string | undefined> = {
  domain: (request) => siteDomainOf(request) ?? pubDomainOf(request),
  siteDomain: siteDomainOf,
  pubDomain: pubDomainOf,
  bundle: (request) => textAt(request, 'app', 'bundle'),
  channel: (request) => textAt(request, 'ext', 'prebid', 'channel', 'name'),
  country: (request) => alpha3Of(textAt(request, 'device', 'geo', 'country')),
  deviceType(request) {
    const agent = textAt(request, 'device', 'ua')?.toLowerCase();
    if (agent === undefined) return undefined;
    const has = (...words: string[]): boolean => words.every((word) => agent.includes(word));
    if (has('phone') || has('android', 'mobile')) return 'phone';
    return has('tablet') || has('ipad') || has('android') || has('windows nt', 'touch')
      ? 'tablet'
      : 'desktop';
  },
  mediaType(_, imp) {
    const [type, other] = MEDIA_TYPES.filter((name) => imp[name]);
    if (other) return undefined;
    return type === 'video' && Number(textAt(imp.video, 'placement')) !== IN_STREAM ? OUTSTREAM : type;
  },
  size(_, { banner, video }) {
    const [size, other] = banner?.format?.length ? banner.format : [banner ?? video];
    return size?.w && size.h && !other ? `${size.w}x${size.h}` : undefined;
  },
  gptSlot: (_, { ext }) =>
    textAt(ext, 'data', 'adserver', 'name') === 'gam'
      ? textAt(ext, 'data', 'adserver', 'adslot')
      : textAt(ext, 'data', 'pbadslot'),
  adUnitCode: (_, imp) =>
    textAt(imp.ext, 'gpid') ??
    textAt(imp, 'tagid') ??
    textAt(imp.ext, 'data', 'pbadslot') ??
    textAt(imp.ext, 'prebid', 'storedrequest', 'id'),
};

/** Reads a field only when a rule asks for it, and only once. */
function floorRequestOf(request: BidRequest, imp: Imp): FloorRequest {
  const values = new Map<string, string | undefined>();
  return {
    get(field) {
      if (!values.has(field)) values.set(field, FIELDS[field](request, imp)?.toLowerCase());
      return values.get(field);
    },
  };
}
