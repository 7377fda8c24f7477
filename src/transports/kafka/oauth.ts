import type { Config } from '../../platform/config/config.js';
import { coalesced } from '../../platform/runtime/background.js';

const TIMEOUT_MS = 2_500;

/** Gets tokens by the client credentials grant (RFC 6749, 4.4), and keeps each for half of its life. */
export function oauthTokens(config: Config): () => Promise<{ value: string }> {
  const { KAFKA_OAUTH_TOKEN_URL: url, KAFKA_OAUTH_SCOPE: scope } = config;
  const client = [config.KAFKA_USERNAME!, config.KAFKA_PASSWORD!].map(encodeURIComponent).join(':');
  let [value, renewAtMs] = ['', 0];
  return coalesced(async () => {
    if (Date.now() < renewAtMs) return { value };
    const response = await fetch(url!, {
      method: 'POST',
      headers: { authorization: `Basic ${btoa(client)}` },
      body: new URLSearchParams({ grant_type: 'client_credentials', ...(scope && { scope }) }),
      redirect: 'error',
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    const answer = (await response.json().catch(() => null)) as Record<string, unknown> | null;
    if (!response.ok || typeof answer?.access_token !== 'string')
      throw new Error(`KAFKA_OAUTH_TOKEN_URL answered ${response.status} without a token`);
    [value, renewAtMs] = [answer.access_token, Date.now() + (Number(answer.expires_in ?? 0) * 1000) / 2];
    return { value };
  });
}
