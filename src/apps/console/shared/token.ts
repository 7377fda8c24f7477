const KEY = 'outcry-token';

/** A link may carry a token after `#token=`, which is never sent to a server and is taken out of the address. */
export function readToken(): string | null {
  const linked = new URLSearchParams(location.hash.slice(1)).get('token');
  if (linked) {
    sessionStorage.setItem(KEY, linked);
    history.replaceState(null, '', location.pathname + location.search);
  }
  return sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY);
}

/** The page loads afresh, so that nothing read with one token outlives it. */
export function signIn(token: string, remember: boolean): void {
  sessionStorage.removeItem(KEY);
  (remember ? localStorage : sessionStorage).setItem(KEY, token);
  location.reload();
}

export function signOut(): void {
  for (const storage of [sessionStorage, localStorage]) storage.removeItem(KEY);
  location.reload();
}
