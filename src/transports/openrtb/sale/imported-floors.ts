import { withFields } from '../../../core/base/with-fields.js';
import { grossFloorOf, type PublisherTerms } from '../../../core/billing/revenue-share.js';
import {
  type ImportedFloors,
  importedFloorMicros,
} from '../../../core/formats/single-price/first-price/imported-floors.js';
import { OUTSTREAM } from '../../../core/formats/single-price/first-price/prebid-readers.js';
import type { FloorRequest } from '../../../core/formats/single-price/first-price/rule-table.js';
import { type BidRequest, type Imp, MEDIA_TYPES } from '../protocol/bid-request.js';
import { alpha3Of } from '../protocol/countries.js';
import { fieldsOf, textOf } from '../protocol/json.js';
import { domainOf } from './block-lists.js';
import type { Converter } from './currency.js';
import { withFloorsRaised } from './floors.js';

/** A symbol goes along with copies of an imp, and never into JSON. */
const IMPORTED_MICROS = Symbol('imported floor');
const IN_STREAM = 1;

/** Raises each imp to the price at which its publisher is paid its imported floor. */
export function withImportedFloors(
  request: BidRequest,
  imports: ImportedFloors[],
  { sharePpm }: PublisherTerms,
  converter: Converter,
): BidRequest {
  if (imports.length === 0) return request;
  const imp = request.imp.map((own) => {
    const netMicros = importedFloorMicros(imports, floorRequestOf(request, own), (currency) =>
      converter.rateOf(currency),
    );
    if (netMicros === 0) return own;
    const micros = grossFloorOf(netMicros, sharePpm);
    return withFields(withFloorsRaised(own, micros, 0, converter), { [IMPORTED_MICROS]: micros });
  });
  return { ...request, imp };
}

/** What an open bid must reach, also where a floor by the second would ask less. */
export function importedFloorMicrosOf(imp: Imp & { [IMPORTED_MICROS]?: number }): number {
  return imp[IMPORTED_MICROS] ?? 0;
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
