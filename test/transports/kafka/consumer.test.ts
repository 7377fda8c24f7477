import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, test } from 'vitest';
import { readConfig } from '../../../src/platform/config/config.js';
import { clientsFor } from '../../../src/transports/kafka/client.js';
import { GroupConsumer } from '../../../src/transports/kafka/consumer.js';
import type { BatchHandler } from '../../../src/transports/kafka/partition-reader.js';
import { TopicProducer } from '../../../src/transports/kafka/producer.js';
import { ReadProgress } from '../../../src/transports/kafka/read-progress.js';
import { type Kafka, kcatPath, startKafka } from '../../support/kafka.js';
import { findProgram, lacks, removeDir, scratchDir } from '../../support/processes.js';
import { startStrictBroker } from '../../support/strict-broker.js';

test.for([
  [{ KAFKA_TLS_CERT_FILE: 'a.pem' }, 'KAFKA_TLS_KEY_FILE is required'],
  [{ KAFKA_TLS_CA_FILE: 'no-such.pem' }, 'KAFKA_TLS_CA_FILE must name PEM files'],
  [{ KAFKA_TLS_CA_FILE: 'package.json' }, 'KAFKA_TLS_CA_FILE must name PEM files'],
  [{ KAFKA_USERNAME: 'a' }, 'KAFKA_PASSWORD is required'],
  [
    { KAFKA_SASL_MECHANISM: 'oauthbearer', KAFKA_USERNAME: 'a', KAFKA_PASSWORD: 'b' },
    'KAFKA_OAUTH_TOKEN_URL',
  ],
] as const)('the settings %o are refused', ([env, cause], { expect }) => {
  expect(() => clientsFor(readConfig(env))).toThrow(cause);
});

describe.skipIf(lacks('kcat', kcatPath)).concurrent('against a strict broker', () => {
  let kafka: Kafka;
  const cleanups: (() => unknown)[] = [];
  beforeAll(async () => void (kafka = await startKafka()));
  afterAll(async () => {
    await Promise.all(cleanups.map(async (cleanup) => cleanup()));
    await kafka.stop();
  });

  /** A group with topics of its own, `a` and `b`. */
  async function groupOf(name: string, handle: BatchHandler = async () => true) {
    const broker = await startStrictBroker(kafka.directAddress);
    const env = { KAFKA_BROKERS: broker.address, KAFKA_GROUP: name, KAFKA_TOPIC_PREFIX: `${name}.` };
    const config = readConfig({ ...kafka.env, ...env });
    const [read, stop, runs] = [[] as string[], new AbortController(), [] as Promise<void>[]];
    cleanups.push(async () => {
      stop.abort();
      await Promise.all(runs);
      broker.stop();
    });
    function addMember() {
      const member = new GroupConsumer(config, clientsFor(config), ['a', 'b'], async (batch) => {
        if (!(await handle(batch))) return false;
        read.push(...batch.messages.map(({ value }) => String(value)));
        return true;
      });
      const run = async () => {
        while (!stop.signal.aborted) await member.run(stop.signal);
      };
      runs.push(run());
      return (topic: string) => member.health().find((health) => health.topic === topic)!;
    }
    const send = (topic: string, partition: number, values: string[], ...options: string[]) =>
      kafka.produce(`${name}.${topic}`, values, '-p', String(partition), ...options);
    return {
      broker,
      read,
      addMember,
      send,
      progress: new ReadProgress(clientsFor(config), name, `${name}.a`),
    };
  }

  test.for(['hidden', 'unreadable'] as const)(
    'a topic that is %s holds up no other',
    async (rule, { expect }) => {
      const { broker, read, addMember, send } = await groupOf(rule);
      broker[rule].add(`${rule}.b`);
      await Promise.all([send('a', 0, ['free']), send('b', 0, ['guarded'])]);
      const health = addMember();
      await expect.poll(() => health('b').stoppedSeconds > 1 && read).toEqual(['free']);
      expect(health('a')).toMatchObject({ lag: 0, stoppedSeconds: 0 });
      broker[rule].clear();
      await expect.poll(() => read).toEqual(['free', 'guarded']);
      await expect.poll(() => health('b').stoppedSeconds).toBe(0);
    },
  );

  test.for(['damaged', 'leaderless'])('a %s partition holds up no other', async (fault, { expect }) => {
    const { broker, read, addMember, send, progress } = await groupOf(fault);
    await Promise.all([send('a', 0, ['stuck']), send('a', 1, ['free'])]);
    if (fault === 'damaged') broker.damage = 'stuck';
    else broker.leaderless.add('leaderless.a/0');
    const health = addMember();
    await expect.poll(() => read.length > 0 && health('a').stoppedSeconds).toBeGreaterThan(1);
    await progress.refresh();
    expect([read, progress.upToMs]).toEqual([['free'], 0]);
    broker.damage = undefined;
    broker.leaderless.clear();
    await expect.poll(() => read).toEqual(['free', 'stuck']);
    await expect.poll(() => progress.refresh().then(() => progress.upToMs)).toBeGreaterThan(0);
  });

  test('a batch of 150,000 that outlasts the session holds up nothing, and is read once', async ({
    expect,
  }) => {
    let release!: () => void;
    const released = new Promise<void>((resolve) => (release = resolve));
    const { read, addMember, send } = await groupOf('backfill', async ({ topic, partition }) => {
      if (topic === 'b' && partition === 0) await released;
      return true;
    });
    const samples = Array.from({ length: 150_000 }, (_, n) => String(n));
    const options = [
      'batch.num.messages=150000',
      'queue.buffering.max.messages=200000',
      'linger.ms=2000',
      'batch.size=9000000',
      'message.max.bytes=9000000',
    ];
    const health = addMember();
    await send('b', 0, samples, '-z', 'zstd', ...options.flatMap((option) => ['-X', option]));
    await expect.poll(() => health('b').lag).toBe(150_000);
    await expect.poll(() => health('b').stoppedSeconds).toBeGreaterThan(4);
    await Promise.all([send('a', 0, ['auction']), send('b', 1, ['sample'])]);
    await expect.poll(() => read.toSorted()).toEqual(['auction', 'sample']);
    release();
    await expect.poll(() => health('b').lag).toBe(0);
    expect(read.slice(2).join()).toBe(samples.join());
  });

  test('messages that were fetched but not dealt with survive a rebalance', async ({ expect }) => {
    let isAway = true;
    const { read, addMember, send } = await groupOf('moving', () => sleep(1, !isAway));
    const values = [0, 1, 2, 3].map((partition) =>
      Array.from({ length: 600 }, (_, n) => `${partition}-${n}`),
    );
    await Promise.all(values.map((some, partition) => send('a', partition, some)));
    const first = addMember();
    await expect.poll(() => first('a').lag).toBe(2400);
    const second = addMember();
    await expect.poll(() => [first('a').lag, second('a').lag]).toEqual([1200, 1200]);
    isAway = false;
    await expect.poll(() => new Set(read).size).toBe(2400);
  });

  test('a session timeout that the broker refuses is raised', async ({ expect }) => {
    const { broker, read, addMember, send } = await groupOf('short');
    broker.sessionMinMs = 6000;
    addMember();
    await send('a', 0, ['read']);
    await expect.poll(() => read).toEqual(['read']);
  });

  async function sendWith(topic: string, env: Record<string, string>) {
    const producer = new TopicProducer(clientsFor(readConfig(env)), topic);
    await producer.send([{ key: Buffer.from('k'), value: Buffer.from('1') }]).finally(() => producer.close());
  }

  test.skipIf(lacks('openssl', findProgram('openssl')))(
    'mutual TLS, with a private CA',
    async ({ expect }) => {
      const dir = scratchDir();
      const [cert, key] = [join(dir, 'cert.pem'), join(dir, 'key.pem')];
      const request =
        'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=kafka -addext subjectAltName=IP:127.0.0.1';
      execFileSync('openssl', [...request.split(' '), '-out', cert, '-keyout', key], { stdio: 'ignore' });
      const pems = { ca: readFileSync(cert), cert: readFileSync(cert), key: readFileSync(key) };
      const broker = await startStrictBroker(kafka.directAddress, { ...pems, requestCert: true });
      cleanups.push(() => [broker.stop(), removeDir(dir)]);
      const trusting = { KAFKA_BROKERS: broker.address, KAFKA_TLS_CA_FILE: cert };
      const known = { ...trusting, KAFKA_TLS_CERT_FILE: cert, KAFKA_TLS_KEY_FILE: key };
      await expect(sendWith('tls', { ...known, KAFKA_TLS_CA_FILE: '' })).rejects.toThrow('self-signed');
      await expect(sendWith('tls', trusting)).rejects.toThrow(/connect/i);
      await sendWith('tls', known);
      expect(await kafka.read('tls')).toEqual([1]);
    },
  );

  test('OAUTHBEARER logs in with a token from the client credentials grant', async ({ expect }) => {
    const asked: string[] = [];
    const issuer = createServer((request, response) => {
      const isKnown = request.headers.authorization === `Basic ${btoa('outcry:s%3Acret')}`;
      void text(request).then((form) => {
        asked.push(form);
        response.statusCode = isKnown ? 200 : 401;
        response.end(isKnown ? '{"access_token": "issued", "expires_in": 600}' : 'no');
      });
    }).listen(0, '127.0.0.1');
    await once(issuer, 'listening');
    const broker = await startStrictBroker(kafka.directAddress);
    cleanups.push(() => [broker.stop(), issuer.close()]);
    broker.bearerToken = 'issued';
    const env = {
      KAFKA_BROKERS: broker.address,
      KAFKA_SASL_MECHANISM: 'oauthbearer',
      KAFKA_OAUTH_TOKEN_URL: `http://127.0.0.1:${(issuer.address() as AddressInfo).port}/token`,
      KAFKA_OAUTH_SCOPE: 'kafka',
      KAFKA_USERNAME: 'outcry',
      KAFKA_PASSWORD: 's:cret',
    };
    await sendWith('oauth', env);
    expect(asked).toEqual(['grant_type=client_credentials&scope=kafka']);
    await expect(sendWith('oauth', { ...env, KAFKA_PASSWORD: 'wrong' })).rejects.toThrow('answered 401');
    expect(await kafka.read('oauth')).toEqual([1]);
  });
});
