// What can be told from a bid's markup without running it.
import { isObject, type JsonObject } from '../protocol/json.js';

/** In HTML and CSS. A link is followed and not loaded, so `href` counts only on a `link` element. */
const INSECURE_HTML =
  /(?:(?:\bsrc|\s(?:srcset|poster|background|data))\s{0,9}=|<link\b[^<>]*\bhref=|:\s{0,9}url\()\s{0,9}\\?["']?\s{0,9}http:/i;
/** The VAST elements whose URL a player loads, which is all but the click-throughs. */
const INSECURE_VAST =
  /<(?:MediaFile|Mezzanine|InteractiveCreativeFile|ClosedCaptionFile|VASTAdTagURI|Impression|Error|\w{0,24}(?:Resource|Tracking|Viewable)|ViewUndetermined)(?:\s[^<>]*)?>\s*(?:<!\[CDATA\[\s*)?http:/i;
/** The fields of a native ad that are shown or followed, and not loaded. */
const NATIVE_TEXTS = new Set(['text', 'value', 'privacy', 'fallback', 'ext']);
const VAST_DOCUMENT = /^\s*(?:<\?xml[^<>]*>\s*)?<(?:VAST|DAAST)\b/i;
const MEDIA_FILE = /<MediaFile(?:\s[^<>]*)?>\s*(?:<!\[CDATA\[\s*)?(http[^\s<\]]+)/g;

function admOf({ adm }: JsonObject): string {
  return typeof adm === 'string' ? adm : '';
}

/** A VAST document with no `Ad` is how an ad server says that it has nothing to show. */
export function hasMarkup(bid: JsonObject): boolean {
  if (isVast(bid)) return /<Ad[\s>]/i.test(admOf(bid));
  return /\S/.test(admOf(bid)) || (isObject(bid.adm_native) && Object.keys(bid.adm_native).length > 0);
}

/** Whether the bid has an ad, or says where to fetch one. */
export function mayBeShown(bid: JsonObject): boolean {
  if (isVast(bid)) return hasMarkup(bid);
  return hasMarkup(bid) || (typeof bid.nurl === 'string' && /^\s*(?:https?:)?\/\/\S/i.test(bid.nurl));
}

export function isVast(bid: JsonObject): boolean {
  return VAST_DOCUMENT.test(admOf(bid));
}

export function mediaFilesOf(bid: JsonObject, countMax: number): string[] {
  return Array.from(admOf(bid).matchAll(MEDIA_FILE), ([, url]) => url).slice(0, countMax);
}

/** Whether showing the ad would load something over plain HTTP, which a secure page blocks. */
export function loadsOverHttp(bid: JsonObject): boolean {
  const adm = admOf(bid);
  if (nativeLoadsOverHttp(bid.adm_native)) return true;
  return /http:/i.test(adm) && (textLoadsOverHttp(adm) || nativeLoadsOverHttp(nativeIn(adm)));
}

function textLoadsOverHttp(text: string): boolean {
  return INSECURE_HTML.test(text) || INSECURE_VAST.test(text);
}

function nativeIn(adm: string): unknown {
  try {
    return adm.trimStart().startsWith('{') ? JSON.parse(adm) : undefined;
  } catch {
    return undefined;
  }
}

function nativeLoadsOverHttp(native: unknown): boolean {
  // A list and not recursion, since markup may nest deeper than the stack.
  const waiting: [name: string, value: unknown][] = [['', native]];
  for (const [name, value] of waiting) {
    if (typeof value === 'string' && (/^\s*http:/i.test(value) || textLoadsOverHttp(value))) return true;
    if (typeof value !== 'object' || value === null) continue;
    for (const field of Object.entries(value))
      if (!NATIVE_TEXTS.has(field[0]) && !(name === 'link' && field[0] === 'url')) waiting.push(field);
  }
  return false;
}
