// Puts a win's impression URL into its markup. The URL has no character that HTML or XML would need escaped: see `PUBLIC_URL`.
import { Parser } from 'htmlparser2';
import type { Imp } from './protocol/bid-request.js';
import { fieldsOf, isObject, type JsonObject, listOf, textOf } from './protocol/json.js';
import { readJson, writeJson } from './protocol/long-integers.js';
import type { AnswerBid } from './sale/answer.js';

/** In Native 1.2, an impression that is tracked by an image. */
const IMAGE_ON_IMPRESSION = { event: 1, method: 1 };
const VAST_ROOT = /<(\w+:)?(VAST|DAAST)[\s>]/;
const DOCTYPE = /^\s*<!doctype[^>]*>/i;

/** Markup that cannot be read is left as it is. */
export function withTracker(bid: AnswerBid, imp: Imp, url: string): AnswerBid {
  const tracked = { ...bid };
  const { adm, adm_native: native } = bid;
  if (typeof native === 'string') tracked.adm_native = inNativeText(native, imp, url) ?? native;
  else if (isObject(native)) tracked.adm_native = inNative(native, imp, url);
  if (adm !== undefined)
    tracked.adm = inNativeText(adm, imp, url) ?? inVast(adm, url) ?? inBanner(adm, imp, url) ?? adm;
  return tracked;
}

/** The pixel comes first, where no unclosed tag or comment can swallow it. Only a doctype must stay ahead of it. */
function inBanner(html: string, imp: Imp, url: string): string | undefined {
  const isForPlayer =
    /^\s*(https?:)?\/\/\S*\s*$/.test(html) || (!imp.banner && (imp.video || imp.audio || imp.native));
  if (isForPlayer) return undefined;
  const at = DOCTYPE.exec(html)?.[0].length ?? 0;
  return `${html.slice(0, at)}<img src="${url}" width="1" height="1" alt="" style="display:none">${html.slice(at)}`;
}

/**
 * Each `InLine` and `Wrapper` gains an `Impression`. It goes ahead of the first that is there, or else ahead of
 * `Creatives`, which keeps the order that the schemas ask for. Every other byte stays. Undefined if this is not VAST.
 */
function inVast(xml: string, url: string): string | undefined {
  if (!VAST_ROOT.test(xml)) return undefined;
  const path: string[] = [];
  let [tracked, copiedTo, isVast, isOwed] = ['', 0, false, false];
  const insertAhead = (name: string): void => {
    const tag = `${name.slice(0, name.indexOf(':') + 1)}Impression`;
    tracked += `${xml.slice(copiedTo, parser.startIndex)}<${tag}><![CDATA[${url}]]></${tag}>`;
    [copiedTo, isOwed] = [parser.startIndex, false];
  };
  const parser: Parser = new Parser(
    {
      onopentag(name) {
        const local = name.slice(name.indexOf(':') + 1);
        const depth = path.push(local);
        if (depth === 1) isVast ||= local === 'VAST' || local === 'DAAST';
        else if (depth === 3) isOwed = path[1] === 'Ad' && (local === 'InLine' || local === 'Wrapper');
        else if (depth === 4 && isOwed && (local === 'Impression' || local === 'Creatives'))
          insertAhead(name);
      },
      onclosetag(name, isImplied) {
        if (path.length === 3 && isOwed && !isImplied) insertAhead(name);
        path.pop();
      },
    },
    { xmlMode: true },
  );
  parser.end(xml);
  return isVast ? tracked + xml.slice(copiedTo) : undefined;
}

function inNativeText(json: string, imp: Imp, url: string): string | undefined {
  if (!json.trimStart().startsWith('{')) return undefined;
  try {
    return writeJson(inNative(readJson(json.trimStart()) as JsonObject, imp, url));
  } catch {
    return undefined;
  }
}

/** Native 1.2 has `eventtrackers`, and earlier versions `imptrackers`. Some bidders wrap the ad in `native`, as 1.0 did. */
function inNative(ad: JsonObject, imp: Imp, url: string): JsonObject {
  if (isObject(ad.native)) return { ...ad, native: inNative(ad.native, imp, url) };
  // The page can read the version that it asked for, whichever the bidder wrote.
  const version = textOf(fieldsOf(imp.native).ver) ?? textOf(ad.ver);
  const hasEvents = version === undefined ? Boolean(ad.eventtrackers) : Number.parseFloat(version) >= 1.2;
  return hasEvents
    ? { ...ad, eventtrackers: [...listOf(ad.eventtrackers), { ...IMAGE_ON_IMPRESSION, url }] }
    : { ...ad, imptrackers: [...listOf(ad.imptrackers), url] };
}
