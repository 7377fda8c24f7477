/** Requests that were under way together fail in one round, so one pause of either side rests nobody. */
const ROUNDS_BEFORE_REST = 10;
/** Under load fewer rounds will do, as each request that hangs costs a connection. */
const UNDER_LOAD = { rounds: 3, failures: 100 };
const FIRST_REST_MS = 1_000;
const LONGEST_REST_MS = 30_000;

/** Rests a bidder that keeps failing. After each rest one request tries it again, and the next rest is twice as long. */
export class CircuitBreaker {
  private failureCount = 0;
  private roundCount = 0;
  private roundEndMs = -Infinity;
  private restMs = 0;
  private untilMs = 0;

  get isResting(): boolean {
    return this.restMs > 0;
  }

  isRestingAt(nowMs: number): boolean {
    return this.isResting && nowMs < this.untilMs;
  }

  /** After a rest, this takes the one try. */
  mayAsk(nowMs: number): boolean {
    if (!this.isResting) return true;
    if (this.isRestingAt(nowMs)) return false;
    this.restMs = Math.min(this.restMs * 2, LONGEST_REST_MS);
    this.untilMs = nowMs + this.restMs;
    return true;
  }

  succeeded(): void {
    this.failureCount = this.roundCount = this.restMs = 0;
  }

  failed(askedMs: number, nowMs: number): void {
    this.failureCount++;
    if (this.isResting || askedMs < this.roundEndMs) return;
    this.roundEndMs = nowMs;
    const roundsAllowed = this.failureCount < UNDER_LOAD.failures ? ROUNDS_BEFORE_REST : UNDER_LOAD.rounds;
    if (++this.roundCount < roundsAllowed) return;
    this.restMs = FIRST_REST_MS;
    this.untilMs = nowMs + this.restMs;
  }
}
