import { type BeforeApplicationShutdown, Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { Config } from '../../platform/config/config.js';
import { Database } from '../../platform/database/database.js';
import { Background, type Loop } from '../../platform/runtime/background.js';
import { EVENTS_TOPIC, Inbox, INCOMING_TOPICS, REQUESTS_TOPIC } from './inbox.js';
import type { BatchHandler } from './kafka-link.js';
import { publishOutbox } from './outbox.js';
import { ReadProgress } from './read-progress.js';

const RECONNECT_INTERVAL_MS = 1_000;
/** How often an outgoing topic's rows are looked for while there are none. */
const RESULTS_INTERVAL_MS = 100;
const NOTICES_INTERVAL_MS = 500;
const REFUNDS_INTERVAL_MS = 500;

/** Runs the consumer and the outbox's publisher. Nothing else waits for Kafka. */
@Injectable()
export class KafkaService implements OnApplicationBootstrap, BeforeApplicationShutdown {
  private readonly stop = new AbortController();

  constructor(
    private readonly config: Config,
    private readonly database: Database,
    private readonly background: Background,
    private readonly inbox: Inbox,
  ) {}

  async onApplicationBootstrap(): Promise<void> {
    const { config, inbox, stop } = this;
    if (!config.KAFKA_BROKERS || !config.hasRole('streams')) return;
    const { KafkaLink } = await import('./kafka-link.js');
    // Each has its own client, so that a topic which cannot be written holds up no other.
    const publish = (topic: string, intervalMs: number): Loop => {
      const outgoing = new KafkaLink(config);
      return this.background.repeat(`publishing ${topic}`, intervalMs, () =>
        publishOutbox(this.database, outgoing, topic, config.KAFKA_SESSION_TIMEOUT_MS),
      );
    };
    const results = publish('auction-results', RESULTS_INTERVAL_MS);
    publish('charges', NOTICES_INTERVAL_MS);
    publish('recorded-events', NOTICES_INTERVAL_MS);
    publish('model-events', NOTICES_INTERVAL_MS);
    publish('dead-letters', NOTICES_INTERVAL_MS);

    const incoming = new KafkaLink(config);
    const [requests, events] = [REQUESTS_TOPIC, EVENTS_TOPIC].map((topic) => {
      // A link keeps its mark in one topic.
      const link = new KafkaLink(config);
      return new ReadProgress(() => link.readUpToMs(topic));
    });
    this.background.repeat('trying early refunds again', REFUNDS_INTERVAL_MS, () =>
      inbox.retryRefunds(events, REFUNDS_INTERVAL_MS),
    );
    const take: BatchHandler = async (batch) => {
      const isTaken = await inbox.take(batch, requests);
      // Whoever asks over Kafka is waiting for the answer there.
      if (isTaken && batch.topic === REQUESTS_TOPIC) results.wake();
      return isTaken;
    };
    this.background.repeat('consuming from Kafka', RECONNECT_INTERVAL_MS, async () => {
      if (!stop.signal.aborted) await incoming.consume(INCOMING_TOPICS, take, stop.signal);
    });
  }

  beforeApplicationShutdown(): void {
    this.stop.abort();
  }
}
