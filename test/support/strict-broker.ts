// A proxy that adds to the mock cluster what a real broker does: limits, rights, lost leaders, TLS and SASL.
import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { createServer as createTlsServer, type TlsOptions } from 'node:tls';
import { advertise } from './kafka.js';

const API = { produce: 0, fetch: 1, offsets: 2, metadata: 3, join: 11, sasl: 17, versions: 18, login: 36 };
export const ERRORS = { noLeader: 5, notLeader: 6, tooLarge: 10, session: 26, forbidden: 29, login: 58 };
/** Added to a partition's number with an error code, so that the mock knows no such partition and stores nothing. */
const REFUSAL = 1000;

class Cursor {
  at = 0;
  constructor(readonly bytes: Buffer) {}
  skip = (count: number) => (this.at += count);
  int16 = () => this.bytes.readInt16BE(this.skip(2) - 2);
  int32 = () => this.bytes.readInt32BE(this.skip(4) - 4);
  take = (length: number) => this.bytes.subarray(this.at, this.skip(Math.max(0, length)));
  text = () => this.take(this.int16()).toString();
  each(read: () => unknown) {
    for (let left = this.int32(); left > 0; left--) read();
  }
  /** `read` starts after the partition's number. */
  partitions(read: (topic: string, partition: number) => unknown) {
    this.each(() => {
      const topic = this.text();
      this.each(() => read(topic, this.int32()));
    });
  }
}

function int(bytes: number, value: number) {
  const buffer = Buffer.alloc(bytes);
  buffer.writeIntBE(value, 0, bytes);
  return buffer;
}

function onFrames(socket: Socket, handle: (frame: Buffer) => void) {
  let held = Buffer.alloc(0);
  socket.on('data', (chunk: Buffer) => {
    held = Buffer.concat([held, chunk]);
    while (held.length >= 4 && held.length >= 4 + held.readInt32BE()) {
      const frame = held.subarray(4, 4 + held.readInt32BE());
      held = held.subarray(4 + frame.length);
      handle(frame);
    }
  });
}

const writeFrame = (socket: Socket, ...parts: Buffer[]) => {
  const frame = Buffer.concat(parts);
  socket.write(Buffer.concat([int(4, frame.length), frame]));
};

export async function startStrictBroker(address: string, tls?: TlsOptions) {
  const brokerPort = Number(address.split(':')[1]);
  const rules = {
    batchBytesMax: Infinity,
    sessionMinMs: 0,
    bearerToken: undefined as string | undefined,
    /** Topics that the client may not even describe, and those that it may not read. */
    hidden: new Set<string>(),
    unreadable: new Set<string>(),
    /** As `topic/partition`. */
    leaderless: new Set<string>(),
    /** A batch that holds this text is damaged on its way to the client. */
    damage: undefined as string | undefined,
  };
  const errorOf = (topic: string, partition: number) =>
    rules.leaderless.has(`${topic}/${partition}`) ? ERRORS.notLeader : 0;

  /** Returns the answer, if the mock is not to be asked. */
  function editRequest(api: number, body: Cursor): Buffer[] | undefined {
    if (api === API.sasl) return [int(2, 0), int(4, 1), int(2, 11), Buffer.from('OAUTHBEARER')];
    if (api === API.login) {
      const isKnown = body.bytes.includes(`auth=Bearer ${rules.bearerToken}\x01`);
      return [int(2, isKnown ? 0 : ERRORS.login), int(2, -1), int(4, 0)];
    }
    if (api === API.join && body.text() && body.int32() < rules.sessionMinMs)
      return [int(4, 0), int(2, ERRORS.session), Buffer.alloc(14)];
    if (api !== API.produce) return undefined;
    body.skip(8);
    body.partitions((topic, partition) => {
      const at = body.at - 4;
      const isLarge = body.take(body.int32()).length > rules.batchBytesMax;
      const error = errorOf(topic, partition) || (isLarge ? ERRORS.tooLarge : 0);
      body.bytes.writeInt32BE(error * REFUSAL + partition, at);
    });
    return undefined;
  }

  function editAnswer(api: number, body: Cursor): Buffer {
    const { bytes } = body;
    const setError = (code: number) => code && bytes.writeInt16BE(code, body.at);
    if (api !== API.fetch) advertise(bytes, brokerPort, port);
    if (api === API.versions && rules.bearerToken) {
      bytes.writeInt32BE(bytes.readInt32BE(6) + 2, 6);
      const sasl = [API.sasl, 0, 1, API.login, 0, 0].map((value) => int(2, value));
      return Buffer.concat([bytes.subarray(0, 10), ...sasl, bytes.subarray(10)]);
    }
    if (api === API.produce)
      body.partitions((_, partition) => {
        bytes.writeInt32BE(partition % REFUSAL, body.at - 4);
        setError(Math.floor(partition / REFUSAL));
        body.skip(26);
      });
    if (api === API.offsets && body.skip(4))
      body.partitions((topic, partition) => {
        if (setError(errorOf(topic, partition))) bytes.writeBigInt64BE(-1n, body.at + 10);
        body.skip(18);
      });
    if (api === API.fetch && body.skip(10))
      body.partitions((topic, partition) => {
        setError(rules.unreadable.has(topic) ? ERRORS.forbidden : errorOf(topic, partition));
        body.skip(26);
        body.each(() => body.skip(16));
        body.skip(4);
        const records = body.take(body.int32());
        if (rules.damage && records.includes(rules.damage)) records[records.indexOf(rules.damage)] ^= 1;
      });
    if (api === API.metadata) editMetadata(body);
    return bytes;
  }

  function editMetadata(body: Cursor) {
    body.each(() => [body.int32(), body.text(), body.int32(), body.text()]);
    body.text();
    body.int32();
    body.each(() => {
      const errorAt = body.skip(2) - 2;
      const topic = body.text();
      if (rules.hidden.has(topic)) {
        body.bytes.writeInt16BE(ERRORS.forbidden, errorAt);
        // A real broker leaves it out of the list of all topics, which is the only one that names the mock's own.
        if (body.bytes.includes('keep')) body.bytes.fill('x', errorAt + 4, body.at).writeInt16BE(0, errorAt);
      }
      body.skip(1);
      body.each(() => {
        const at = body.skip(10) - 10;
        if (errorOf(topic, body.bytes.readInt32BE(at + 2))) {
          body.bytes.writeInt16BE(ERRORS.noLeader, at);
          body.bytes.writeInt32BE(-1, at + 6);
        }
        body.each(body.int32);
        body.each(body.int32);
      });
    });
  }

  const sockets = new Set<Socket>();
  function serve(client: Socket) {
    const broker = connect(brokerPort, '127.0.0.1');
    const apis = new Map<number, number>();
    for (const socket of [client, broker]) sockets.add(socket.setNoDelay().on('error', () => {}));
    client.on('close', () => (broker.readyState === 'open' ? broker.resetAndDestroy() : broker.destroy()));
    broker.on('close', () => client.destroy());
    onFrames(client, (frame) => {
      const body = new Cursor(frame);
      const [api, , id] = [body.int16(), body.int16(), body.int32(), body.text()];
      const answer = editRequest(api, body);
      if (answer) return writeFrame(client, int(4, id), ...answer);
      apis.set(id, api);
      writeFrame(broker, frame);
    });
    onFrames(broker, (frame) => {
      const body = new Cursor(frame);
      writeFrame(client, editAnswer(apis.get(body.int32())!, body));
    });
  }

  const server = (tls ? createTlsServer(tls, serve) : createServer(serve)).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  return Object.assign(rules, {
    address: `127.0.0.1:${port}`,
    stop() {
      for (const socket of sockets) socket.destroy();
      server.close();
    },
  });
}

export type StrictBroker = Awaited<ReturnType<typeof startStrictBroker>>;
