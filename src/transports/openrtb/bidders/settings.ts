import { LIMITS } from '../../../core/base/limits.js';
import { invalid, Problem } from '../../../core/base/problem.js';
import type { MediaType } from '../protocol/bid-request.js';
import { alpha3Of } from '../protocol/countries.js';
import type { BidderPatch } from './bidders.dto.js';
import { HIDDEN, restoredHeader, restoredUrl, type Secrets } from './secrets.js';

/** A bidder as it is stored. */
export interface BidderSettings extends Secrets {
  noticeOrigins: string[];
  gzip: boolean;
  paused: boolean;
  requestsPerSecond: number | null;
  timeoutMs: number | null;
  /** These two are empty for a bidder that takes all. */
  countries: string[];
  mediaTypes: MediaType[];
  /** Its id in the TCF's Global Vendor List. */
  vendorId: number | null;
  /** The buyer seats that it bids for. Empty for a bidder whose only seat is its name. */
  seats: string[];
}

const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;
const HEADER_VALUE = /^[\t\x20-\x7e]*$/;
/** These describe the connection or the body's encoding, which are Outcry's to choose. */
const RESERVED_HEADERS = new Set([
  'accept-encoding',
  'connection',
  'content-encoding',
  'content-length',
  'expect',
  'host',
  'keep-alive',
  'proxy-connection',
  'te',
  'trailer',
  'transfer-encoding',
  'upgrade',
]);

function httpUrlOf(text: string): URL | undefined {
  const url = URL.parse(text);
  return url?.protocol === 'http:' || url?.protocol === 'https:' ? url : undefined;
}

function originOf(text: string): string {
  const url = httpUrlOf(text);
  if (url && url.href === `${url.origin}/` && !url.host.includes('*')) return url.origin;
  throw invalid('each of noticeOrigins must be an origin such as https://notices.example.com, with no path');
}

function headersOf(
  sent: Record<string, string | null>,
  kept: Secrets['headers'],
  stored: Secrets['headers'] | undefined,
): Secrets['headers'] {
  const headers = new Map(Object.entries(kept));
  const seen = new Set<string>();
  for (const [written, value] of Object.entries(sent)) {
    const name = written.toLowerCase();
    if (!HEADER_NAME.test(written) || name.length > LIMITS.idLengthMax)
      throw invalid('each name in headers must be an HTTP header name, with no space or colon');
    if (RESERVED_HEADERS.has(name)) throw invalid(`headers.${name} cannot be set, as Outcry decides it`);
    if (seen.has(name)) throw invalid(`headers.${name} is given twice`);
    seen.add(name);
    if (value === null) headers.delete(name);
    else if (HEADER_VALUE.test(value)) headers.set(name, restoredHeader(name, value, stored));
    else throw invalid(`headers.${name} must be printable ASCII, on one line`);
  }
  if (headers.size > LIMITS.bidderHeadersMax)
    throw new Problem('too-large', `headers has more than ${LIMITS.bidderHeadersMax} entries`);
  return Object.fromEntries(headers);
}

/** What was sent, laid over `kept`: the stored settings for a PATCH, and none for a PUT. Null restores a default. */
export function settingsOf(
  sent: BidderPatch,
  kept: BidderSettings | undefined,
  stored: BidderSettings | undefined,
): BidderSettings {
  const fields = { ...kept, ...sent };
  if (fields.url === undefined || !httpUrlOf(fields.url)) throw invalid('url must be an http or https URL');
  const url = new URL(restoredUrl(fields.url, sent.credentials === HIDDEN, stored?.url));
  if (sent.credentials === null && sent.url === undefined) url.username = url.password = '';
  const headers =
    sent.headers === null ? {} : headersOf(sent.headers ?? {}, kept?.headers ?? {}, stored?.headers);
  if ((url.username || url.password) && Object.hasOwn(headers, 'authorization'))
    throw invalid('headers.authorization cannot be set beside a user and password in url');
  const countries = fields.countries ?? [];
  const unknownAt = countries.findIndex((code) => !alpha3Of(code));
  if (unknownAt >= 0) throw invalid(`countries[${unknownAt}] must be an ISO 3166-1 code, such as US or USA`);
  return {
    url: url.href,
    headers,
    noticeOrigins: (fields.noticeOrigins ?? []).map(originOf),
    gzip: fields.gzip ?? false,
    paused: fields.paused ?? false,
    requestsPerSecond: fields.requestsPerSecond ?? null,
    timeoutMs: fields.timeoutMs ?? null,
    countries,
    mediaTypes: fields.mediaTypes ?? [],
    vendorId: fields.vendorId ?? null,
    seats: fields.seats ?? [],
  };
}
