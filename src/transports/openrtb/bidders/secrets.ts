import { unescape } from 'node:querystring';
import { invalid } from '../../../core/base/problem.js';

/** Stands for a secret in a view. Sent back, it means the secret that is stored. */
export const HIDDEN = '***';

export interface Secrets {
  url: string;
  /** By name in lower case. */
  headers: Record<string, string>;
}

/** A query's parameters as they were written, each split after its `=`. One with no `=` is all value. */
function parametersOf({ search }: URL): { prefix: string; value: string }[] {
  return (search ? search.slice(1).split('&') : []).map((text) => {
    // A key in base64 may end with `=`, and has no name then.
    const valueAt = /^[^=]*=(?=[^=])/.exec(text)?.[0].length ?? 0;
    return { prefix: text.slice(0, valueAt), value: text.slice(valueAt) };
  });
}

/** Any value in a query may be a key, so all are hidden. So may a path, which only those who can set it need to see. */
export function withSecretsHidden(
  secrets: Secrets,
  showsPath: boolean,
): Secrets & { credentials?: typeof HIDDEN } {
  const url = new URL(secrets.url);
  const hasCredentials = url.username !== '' || url.password !== '';
  url.username = url.password = url.hash = '';
  if (!showsPath && url.pathname !== '/') url.pathname = HIDDEN;
  url.search = parametersOf(url)
    .map(({ prefix }) => prefix + HIDDEN)
    .join('&');
  const headers = Object.fromEntries(Object.keys(secrets.headers).map((name) => [name, HIDDEN]));
  return { url: url.href, headers, ...(hasCredentials && { credentials: HIDDEN }) };
}

function unknownSecret(field: string): never {
  throw invalid(
    `${field} is ${HIDDEN}, which stands for a stored secret, but none is stored: send its value`,
  );
}

/** Puts back what a view hid. */
export function restoredUrl(sent: string, keepsCredentials: boolean, stored: string | undefined): string {
  const url = new URL(sent);
  const old = new URL(stored ?? url.origin);
  if (keepsCredentials && !url.username && !url.password) {
    if (!old.username && !old.password) unknownSecret('credentials');
    [url.username, url.password] = [old.username, old.password];
  }
  if (unescape(url.pathname) === `/${HIDDEN}`)
    url.pathname = stored ? old.pathname : unknownSecret("url's path");
  const unused = parametersOf(old);
  url.search = parametersOf(url)
    .map(({ prefix, value }) => {
      const at = unused.findIndex((parameter) => parameter.prefix === prefix);
      const [before] = at < 0 ? [] : unused.splice(at, 1);
      if (unescape(value) !== HIDDEN) return prefix + value;
      return prefix + (before?.value ?? unknownSecret("a value in url's query"));
    })
    .join('&');
  return url.href;
}

export function restoredHeader(name: string, sent: string, stored: Secrets['headers'] = {}): string {
  if (sent !== HIDDEN) return sent;
  return Object.hasOwn(stored, name) ? stored[name] : unknownSecret(`headers.${name}`);
}
