import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { createSecureContext, type SecureContextOptions } from 'node:tls';
import type { Kafka, SASLOptions } from 'kafkajs';
import { invalid } from '../../core/base/problem.js';
import type { Config } from '../../platform/config/config.js';
import { log } from '../../platform/runtime/log.js';
import { kafkajs } from './kafkajs-repairs.js';
import { oauthTokens } from './oauth.js';

export const REQUEST_TIMEOUT_MS = 10_000;

/** A client that fails is thrown away and made anew, since its own recovery can leave it stuck. */
export type NewClient = () => Kafka;

/** Throws if the settings cannot work. Each client reads the files again, and so picks up a renewed certificate. */
export function clientsFor(config: Config): NewClient {
  const sasl = saslOf(config);
  tlsOf(config);
  return () =>
    new kafkajs.Kafka({
      clientId: 'outcry',
      brokers: config.KAFKA_BROKERS!.split(',').map((broker) => broker.trim()),
      ssl: tlsOf(config),
      sasl,
      connectionTimeout: 3_000,
      requestTimeout: REQUEST_TIMEOUT_MS,
      retry: { retries: 3, initialRetryTime: 100, maxRetryTime: 1_000 },
      logLevel: kafkajs.logLevel.WARN,
      logCreator: () => (entry) => log.debug({ cause: entry.log.error }, `kafka: ${entry.log.message}`),
    });
}

/** A client whose broker has stalled may never finish. */
export async function briefly(work: Promise<unknown> | undefined): Promise<void> {
  await Promise.race([work?.catch(() => {}), sleep(REQUEST_TIMEOUT_MS / 2, undefined, { ref: false })]);
}

function tlsOf(config: Config): SecureContextOptions | boolean {
  const names = ['KAFKA_TLS_CA_FILE', 'KAFKA_TLS_CERT_FILE', 'KAFKA_TLS_KEY_FILE'] as const;
  const given = names.filter((name) => config[name]);
  if (given.length === 0) return config.KAFKA_TLS;
  try {
    const [ca, cert, key] = names.map((name) => (config[name] ? readFileSync(config[name]) : undefined));
    // Node passes over authorities that it cannot read.
    if (ca && !ca.includes('CERTIFICATE-----')) throw new Error('the CA file holds no certificate');
    createSecureContext({ ca, cert, key });
    return { ca, cert, key };
  } catch (error) {
    throw invalid(`${given.join(', ')} must name PEM files that fit together: ${(error as Error).message}`);
  }
}

function saslOf(config: Config): SASLOptions | undefined {
  const { KAFKA_SASL_MECHANISM: mechanism, KAFKA_USERNAME: username, KAFKA_PASSWORD: password } = config;
  if (mechanism === 'oauthbearer') return { mechanism, oauthBearerProvider: oauthTokens(config) };
  return username ? ({ mechanism, username, password } as SASLOptions) : undefined;
}
