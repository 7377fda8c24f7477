import { forgetEdits, mayLeave } from './leaving.js';

const TOKEN = 'outcry-token';
/** Each sign-out gives this a new value in the browser. A tab whose own copy differs is signed out. */
const LAST_SIGN_OUT = 'outcry-last-sign-out';
const REASON = 'outcry-sign-out-reason';

function keepInTab(token: string): void {
  sessionStorage.setItem(TOKEN, token);
  sessionStorage.setItem(LAST_SIGN_OUT, localStorage.getItem(LAST_SIGN_OUT) ?? '');
  sessionStorage.removeItem(REASON);
}

/** A link may carry a token after `#token=`, which is never sent to a server and is taken out of the address. */
export function readToken(): string | null {
  const linked = new URLSearchParams(location.hash.slice(1)).get('token');
  if (linked) {
    keepInTab(linked);
    history.replaceState(null, '', location.pathname + location.search);
  }
  const [inTab, inBrowser] = [sessionStorage, localStorage].map(
    (storage) => storage.getItem(LAST_SIGN_OUT) ?? '',
  );
  if (inTab !== inBrowser && sessionStorage.getItem(TOKEN)) {
    sessionStorage.removeItem(TOKEN);
    sessionStorage.setItem(REASON, 'You signed out in another tab.');
  }
  const remembered = localStorage.getItem(TOKEN);
  if (remembered && !sessionStorage.getItem(TOKEN)) keepInTab(remembered);
  return sessionStorage.getItem(TOKEN);
}

/** The page loads afresh, so that nothing read with one token outlives it. */
export function restart(): void {
  forgetEdits();
  location.reload();
}

export function signIn(token: string, remember: boolean): void {
  keepInTab(token);
  if (remember) localStorage.setItem(TOKEN, token);
  restart();
}

/** Signs out every tab of this browser. */
export function signOut(): void {
  if (!mayLeave()) return;
  for (const storage of [sessionStorage, localStorage]) storage.removeItem(TOKEN);
  localStorage.setItem(LAST_SIGN_OUT, new Date().toISOString());
  restart();
}

/** Other tabs may hold other tokens, and keep them. */
export function dropRefusedToken(token: string): void {
  for (const storage of [sessionStorage, localStorage])
    if (storage.getItem(TOKEN) === token) storage.removeItem(TOKEN);
  sessionStorage.setItem(
    REASON,
    'You were signed out because Outcry does not accept your token. It was revoked or replaced, so ask an administrator for a new key.',
  );
  restart();
}

/** Why this tab was signed out, unless that was asked for here. */
export function signOutReason(): string | null {
  return sessionStorage.getItem(REASON);
}
