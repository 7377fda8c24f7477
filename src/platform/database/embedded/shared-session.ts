import type { Socket } from 'node:net';
import type { PGlite } from '@electric-sql/pglite';

const [SYNC, QUERY, TERMINATE] = Buffer.from('SQX');

interface Turn {
  client: Socket;
  messages: Buffer;
}

/**
 * Shares PGlite's one session among connections. A connection holds it for all the messages of a statement and
 * until its transaction ends. pglite-socket takes turns message by message, so that one connection's Bind can
 * meet another's Parse.
 */
export class SharedSession {
  private waiting: Turn[] = [];
  private holder: Socket | undefined;

  constructor(private readonly database: PGlite) {}

  get isIdle(): boolean {
    return !this.holder;
  }

  serve(client: Socket): void {
    let chunks: Buffer[] = [];
    let [received, needed] = [0, 0];
    let hasStarted = false;
    client.on('data', (chunk: Buffer) => {
      chunks.push(chunk);
      received += chunk.length;
      while (received >= Math.max(needed, 5)) {
        const bytes = chunks.length === 1 ? chunks[0] : Buffer.concat(chunks);
        chunks = [bytes];
        needed = hasStarted ? endOfTurn(bytes) : bytes.readInt32BE(0);
        if (needed > received) break;
        if (bytes[0] !== TERMINATE) this.waiting.push({ client, messages: bytes.subarray(0, needed) });
        chunks = needed < received ? [bytes.subarray(needed)] : [];
        [received, needed, hasStarted] = [received - needed, 0, true];
      }
      this.runTurns();
    });
    client.on('error', () => client.destroy());
    client.on('close', () => this.leave(client));
  }

  /** Runs a statement of the host's own, between turns. */
  execute(statement: string): void {
    const message = Buffer.from(`Q....${statement}\0`);
    message.writeInt32BE(message.length - 1, 1);
    this.answerTo(message);
  }

  /** The streaming call answers before it returns. The plain one would keep every row that it has ever sent. */
  private answerTo(messages: Buffer): Buffer {
    const chunks: Buffer[] = [];
    const onRawData = (bytes: Uint8Array): number => chunks.push(Buffer.from(bytes));
    void this.database.execProtocolRawStream(messages, { syncToFs: false, onRawData });
    return Buffer.concat(chunks);
  }

  private leave(client: Socket): void {
    this.waiting = this.waiting.filter((turn) => turn.client !== client);
    if (this.holder !== client) return;
    this.execute('ROLLBACK');
    this.holder = undefined;
    this.runTurns();
  }

  private runTurns(): void {
    for (;;) {
      const next = this.waiting.findIndex(({ client }) => !this.holder || client === this.holder);
      if (next < 0) return;
      const [{ client, messages }] = this.waiting.splice(next, 1);
      client.write(this.answerTo(messages));
      this.holder = this.database.isInTransaction() ? client : undefined;
    }
  }
}

/** Where the first turn ends or, if it is incomplete, how many bytes are needed to say more. */
function endOfTurn(bytes: Buffer): number {
  let at = 0;
  while (at + 5 <= bytes.length) {
    const type = bytes[at];
    at += 1 + bytes.readInt32BE(at + 1);
    if (type === SYNC || type === QUERY || type === TERMINATE) return at;
  }
  return at + 5;
}
