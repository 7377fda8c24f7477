import type { Admin } from 'kafkajs';
import { coalesced } from '../../platform/runtime/background.js';
import { briefly, type NewClient } from './client.js';

const STALL_MS = 10_000;

/** How far the consumer group has read a topic. */
export class ReadProgress {
  /**
   * All that was sent before this time has been dealt with, by any replica. To judge a refusal by it, read it before
   * the attempt: what was missing may be stored a moment after.
   */
  upToMs = 0;
  /** Moves `upToMs` on, if the group has. */
  readonly refresh = coalesced(async () => {
    const admin = this.newClient().admin();
    try {
      await admin.connect();
      this.markedMs ??= Date.now();
      if (await this.isMarkPassed(admin))
        [this.upToMs, this.markedMs, this.ends] = [this.markedMs, undefined, undefined];
    } finally {
      this.checkedMs = Date.now();
      await briefly(admin.disconnect());
    }
  });
  private checkedMs = 0;
  private markedMs: number | undefined;
  /** Where the partitions ended at some moment after `markedMs`. */
  private ends: { partition: number; high: string; low: string }[] | undefined;

  constructor(
    private readonly newClient: NewClient,
    private readonly groupId: string,
    private readonly topic: string,
  ) {}

  /** Whether the group was lately found to be stopped or far behind. */
  get isStalled(): boolean {
    const { markedMs = Infinity, checkedMs } = this;
    return checkedMs - markedMs > STALL_MS && Date.now() - checkedMs < STALL_MS;
  }

  private async isMarkPassed(admin: Admin): Promise<boolean> {
    const { groupId, topic } = this;
    if (!(await admin.listTopics()).includes(topic)) return true;
    const ends = this.ends ?? (await admin.fetchTopicOffsets(topic));
    // A partition without a leader does not say where it ends.
    if (ends.some(({ high }) => Number(high) < 0)) return false;
    this.ends = ends;
    const [{ partitions }] = await admin.fetchOffsets({ groupId, topics: [topic] });
    const committed = new Map(partitions.map(({ partition, offset }) => [partition, Number(offset)]));
    return ends.every(
      ({ partition, high, low }) => high === low || committed.get(partition)! >= Number(high),
    );
  }
}
