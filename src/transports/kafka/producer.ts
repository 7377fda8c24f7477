import type { PartitionerArgs, Producer } from 'kafkajs';
import { briefly, type NewClient, REQUEST_TIMEOUT_MS } from './client.js';
import { errorOfCode } from './kafkajs-repairs.js';
import type { OutgoingMessage } from './outgoing-batch.js';
import { partitionOf } from './partition.js';

const SIZE_ERRORS = ['MESSAGE_TOO_LARGE', 'RECORD_LIST_TOO_LARGE'];

/** The messages for one partition, none of which it took. */
export interface Refused<Message> {
  messages: Message[];
  error: Error;
  isTooLarge: boolean;
}

/** Writes to one topic, with a client of its own, so that a topic which cannot be written holds up no other. */
export class TopicProducer {
  private producer: Producer | undefined;
  private partitionCount = 1;

  constructor(
    private readonly newClient: NewClient,
    private readonly topic: string,
  ) {}

  /** Resolves once every in-sync replica has the messages, but for those that it returns. */
  async send<Message extends OutgoingMessage>(messages: Message[]): Promise<Refused<Message>[]> {
    try {
      if (!this.producer) {
        // kafkajs's own second try may share the messages out differently, and its answers would then mislead.
        this.producer = this.newClient().producer({
          createPartitioner: () => this.partitioner,
          retry: { retries: 0 },
        });
        await this.producer.connect();
      }
      const answers = await this.producer.send({
        topic: this.topic,
        messages,
        acks: -1,
        timeout: REQUEST_TIMEOUT_MS,
      });
      const refused = answers
        .filter(({ errorCode }) => errorCode !== 0)
        .map(({ partition, errorCode }) => {
          const error = errorOfCode(errorCode);
          const own = messages.filter(({ key }) => partitionOf(key, this.partitionCount) === partition);
          return { messages: own, error, isTooLarge: SIZE_ERRORS.includes(error.type) };
        });
      // A new client learns where the leaders are now.
      if (refused.some(({ isTooLarge }) => !isTooLarge)) await this.close();
      return refused;
    } catch (error) {
      await this.close();
      throw error;
    }
  }

  async close(): Promise<void> {
    await briefly(this.producer?.disconnect());
    this.producer = undefined;
  }

  private readonly partitioner = ({ message, partitionMetadata }: PartitionerArgs): number => {
    this.partitionCount = partitionMetadata.length;
    return partitionOf(message.key as Buffer, this.partitionCount);
  };
}
