import { readFileSync } from 'node:fs';
import type { ConnectionOptions } from 'node:tls';

export interface Tls {
  /** What is verified of the server's certificate. A check of the name includes one of the issuer. */
  checks: 'nothing' | 'issuer' | 'name';
  caFile?: string;
  certFile?: string;
  keyFile?: string;
  passphrase?: string;
}

/** Called for each new connection, so that renewed certificates need no restart. */
export function readTlsOptions({ checks, caFile, certFile, keyFile, passphrase }: Tls): ConnectionOptions {
  const [ca, cert, key] = [caFile, certFile, keyFile].map((file) => file && readFileSync(file));
  return {
    ca,
    cert,
    key,
    passphrase,
    rejectUnauthorized: checks !== 'nothing',
    ...(checks === 'issuer' && { checkServerIdentity: () => undefined }),
  };
}
