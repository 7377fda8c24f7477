import { Gauge } from 'prom-client';
import type { Config } from '../../platform/config/config.js';
import type { Database } from '../../platform/database/database.js';
import type { Background, Loop } from '../../platform/runtime/background.js';
import { clientsFor } from './client.js';
import { GroupConsumer } from './consumer.js';
import { EVENTS_TOPIC, type Inbox, INCOMING_TOPICS, REQUESTS_TOPIC } from './inbox.js';
import { TopicProducer } from './producer.js';
import { Publisher } from './publisher.js';
import { ReadProgress } from './read-progress.js';
import { WAITS } from './waiting.js';

const RECONNECT_INTERVAL_MS = 1_000;
/** How often an outgoing topic's rows are looked for while there are none. */
const RESULTS_INTERVAL_MS = 100;
const NOTICES_INTERVAL_MS = 500;
const WAITING_INTERVAL_MS = 500;

export function startStreams(
  config: Config,
  database: Database,
  background: Background,
  inbox: Inbox,
  stop: AbortSignal,
): void {
  const { KAFKA_TOPIC_PREFIX: prefix, KAFKA_SESSION_TIMEOUT_MS: claimMs } = config;
  const newClient = clientsFor(config);
  const publish = (topic: string, intervalMs: number): Loop => {
    const publisher = new Publisher(database, new TopicProducer(newClient, prefix + topic), topic, claimMs);
    return background.repeat(`publishing ${topic}`, intervalMs, () => publisher.publish());
  };
  const results = publish('auction-results', RESULTS_INTERVAL_MS);
  for (const topic of ['charges', 'recorded-events', 'model-events', 'dead-letters'])
    publish(topic, NOTICES_INTERVAL_MS);

  const [requests, events] = [REQUESTS_TOPIC, EVENTS_TOPIC].map(
    (topic) => new ReadProgress(newClient, config.KAFKA_GROUP, prefix + topic),
  );
  for (const wait of WAITS)
    background.repeat(`trying messages that wait for their ${wait}`, WAITING_INTERVAL_MS, () =>
      inbox.retry(wait, { requests, events }, claimMs),
    );
  const consumer = new GroupConsumer(config, newClient, INCOMING_TOPICS, async (batch) => {
    const isTaken = await inbox.take(batch, requests);
    // Whoever asks over Kafka is waiting for the answer there.
    if (isTaken && batch.topic === REQUESTS_TOPIC) results.wake();
    return isTaken;
  });
  healthGauge(
    consumer,
    'lag',
    'outcry_consumer_lag',
    "Messages left in this replica's partitions, as last fetched",
  );
  healthGauge(
    consumer,
    'stoppedSeconds',
    'outcry_consumer_stopped_seconds',
    'How long a topic or one of its partitions has been stuck',
  );
  background.repeat('consuming from Kafka', RECONNECT_INTERVAL_MS, async () => {
    if (!stop.aborted) await consumer.run(stop);
  });
}

function healthGauge(
  consumer: GroupConsumer,
  field: 'lag' | 'stoppedSeconds',
  name: string,
  help: string,
): Gauge {
  return new Gauge({
    name,
    help,
    labelNames: ['topic'],
    collect(): void {
      for (const health of consumer.health()) this.set({ topic: health.topic }, health[field]);
    },
  });
}
