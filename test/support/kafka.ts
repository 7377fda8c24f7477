import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { endProcess, findProgram } from './processes.js';
import { startProxy } from './proxy.js';

export const kcatPath = findProgram('kcat');

const UNKNOWN_TOPIC = 3;

/** librdkafka's mock cluster, which speaks the Kafka protocol over TCP and keeps its topics in memory. */
async function startMockBroker() {
  const child = spawn(kcatPath!, ['-P', '-b', 'unused', '-X', 'test.mock.num.brokers=1', '-t', 'keep']);
  let printed = '';
  const port = await new Promise<number>((resolve) =>
    child.stderr.on('data', (chunk) => {
      const address = /127\.0\.0\.1:(\d+)/.exec((printed += chunk));
      if (address) resolve(Number(address[1]));
    }),
  );
  child.on(
    'exit',
    (_, signal) => signal !== 'SIGKILL' && console.error(`The mock broker ended by itself: ${printed}`),
  );
  return { child, port };
}

/** Clients connect to the address that the broker names, so it must name its proxy's. */
export function advertise(answer: Buffer, brokerPort: number, proxyPort: number) {
  const own = advertisedAddress(brokerPort);
  for (let at = answer.indexOf(own); at >= 0; at = answer.indexOf(own, at + 1))
    advertisedAddress(proxyPort).copy(answer, at);
}

function advertisedAddress(port: number) {
  const bytes = Buffer.from('127.0.0.1\0\0\0\0');
  bytes.writeInt32BE(port, 9);
  return bytes;
}

/** A broker, with a proxy in front for the service. The tests' own client, kcat, goes around the proxy. */
export async function startKafka() {
  let broker = await startMockBroker();
  /** The service is told that these do not exist, as by a broker that creates no topics. */
  const hiddenTopics = new Set<string>();
  const proxy = await startProxy(broker.port, (chunk) => {
    advertise(chunk, broker.port, proxy.port);
    for (const topic of hiddenTopics) {
      // In an answer with metadata, a topic's name follows its error code and its length.
      const at = chunk.indexOf(Buffer.from([0, 0, 0, topic.length, ...Buffer.from(topic)]));
      if (at >= 0) chunk.writeInt16BE(UNKNOWN_TOPIC, at);
    }
    return chunk;
  });
  const readers = new Set<ReturnType<typeof spawn>>();
  const kcat = (...options: string[]) =>
    spawn(kcatPath!, ['-q', '-b', `127.0.0.1:${broker.port}`, ...options]);
  const stopReaders = () => Promise.all([...readers].map((reader) => endProcess(reader, 'SIGKILL')));

  return {
    proxy,
    hiddenTopics,
    get directAddress() {
      return `127.0.0.1:${broker.port}`;
    },
    env: { KAFKA_BROKERS: `127.0.0.1:${proxy.port}`, KAFKA_SESSION_TIMEOUT_MS: '3000' },

    /** A string is sent as it is, and anything else as JSON. */
    async produce(topic: string, values: unknown[], ...options: string[]) {
      const producer = kcat('-P', '-t', topic, ...options);
      producer.stdin.end(
        values.map((value) => `${typeof value === 'string' ? value : JSON.stringify(value)}\n`).join(''),
      );
      const [complaint, [code]] = await Promise.all([text(producer.stderr), once(producer, 'exit')]);
      if (code !== 0) throw new Error(`kcat could not produce to ${topic}: ${complaint}`);
    },

    /** A list that grows with the topic, from its first message. */
    follow(topic: string) {
      const messages: { key: string; value: any }[] = [];
      const reader = kcat(
        '-C',
        '-u',
        '-t',
        topic,
        '-o',
        'beginning',
        '-K',
        '\t',
        '-X',
        'fetch.wait.max.ms=50',
        '-X',
        'allow.auto.create.topics=true',
      );
      readers.add(reader);
      createInterface({ input: reader.stdout }).on('line', (line) => {
        const tab = line.indexOf('\t');
        messages.push({ key: line.slice(0, tab), value: JSON.parse(line.slice(tab + 1)) });
      });
      return messages;
    },

    /** The values that a topic holds now. */
    async read(topic: string) {
      const values: any[] = [];
      const reader = kcat(
        '-C',
        '-e',
        '-t',
        topic,
        '-o',
        'beginning',
        '-X',
        'fetch.wait.max.ms=20',
        '-X',
        'allow.auto.create.topics=true',
      );
      for await (const line of createInterface({ input: reader.stdout })) values.push(JSON.parse(line));
      return values;
    },

    /** Starts a new broker process at the same address. It has none of the old one's topics, and followers end. */
    async restart() {
      await stopReaders();
      await endProcess(broker.child, 'SIGKILL');
      broker = await startMockBroker();
      proxy.targetPort = broker.port;
    },

    async stop() {
      proxy.stop();
      await stopReaders();
      await endProcess(broker.child, 'SIGKILL');
    },
  };
}

export type Kafka = Awaited<ReturnType<typeof startKafka>>;
