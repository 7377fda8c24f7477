import { coalesced } from '../../platform/runtime/background.js';

/** How far the consumer group has read a topic. */
export class ReadProgress {
  /**
   * All that was sent before this time has been dealt with. To judge a refusal by it, read it before the attempt: what
   * was missing may be stored a moment after.
   */
  upToMs = 0;
  readonly refresh: () => Promise<void>;

  constructor(readUpToMs: () => Promise<number>) {
    this.refresh = coalesced(async () => void (this.upToMs = await readUpToMs()));
  }
}
