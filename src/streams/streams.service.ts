import { type BeforeApplicationShutdown, Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { Config } from '../config/config.js';
import { Database } from '../database/database.js';
import { Background, coalesced } from '../runtime/background.js';
import { Inbox, INCOMING_TOPICS, REQUESTS_TOPIC } from './inbox.js';
import { publishOutbox } from './outbox.js';

const RECONNECT_INTERVAL_MS = 1_000;
/** How often each outgoing topic's rows are looked for while there are none. */
const OUTBOX_INTERVALS_MS = { 'auction-results': 100, 'model-events': 500, 'dead-letters': 500 };

/** Runs the consumer and the outbox's publisher. Nothing else waits for Kafka. */
@Injectable()
export class StreamsService implements OnApplicationBootstrap, BeforeApplicationShutdown {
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
    const { KafkaLink } = await import('./kafka.js');
    const incoming = new KafkaLink(config);
    const requestsReadUpToMs = coalesced(() => incoming.readUpToMs(REQUESTS_TOPIC));
    this.background.repeat('consuming from Kafka', RECONNECT_INTERVAL_MS, async () => {
      if (stop.signal.aborted) return;
      await incoming.consume(INCOMING_TOPICS, (batch) => inbox.take(batch, requestsReadUpToMs), stop.signal);
    });
    // Each has its own client, so that a topic which cannot be written holds up no other.
    for (const [topic, intervalMs] of Object.entries(OUTBOX_INTERVALS_MS)) {
      const outgoing = new KafkaLink(config);
      this.background.repeat(`publishing ${topic}`, intervalMs, () =>
        publishOutbox(this.database, outgoing, topic, config.KAFKA_SESSION_TIMEOUT_MS),
      );
    }
  }

  beforeApplicationShutdown(): void {
    this.stop.abort();
  }
}
