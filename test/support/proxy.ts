import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';

type Mode = 'pass' | 'refuse' | 'stall' | 'lose-answers';

/** The mock broker misses an orderly close while a join is pending, and aborts when that member joins again. */
function reset(socket: Socket) {
  if (socket.readyState === 'open') socket.resetAndDestroy();
  else socket.destroy();
}

/** A TCP proxy to a local port, whose connections can be cut, stalled or refused. */
export async function startProxy(targetPort: number, editAnswer = (chunk: Buffer) => chunk) {
  const sockets = new Set<Socket>();
  let mode: Mode = 'pass';
  const server = createServer((client) => {
    if (mode === 'refuse') return void client.destroy();
    const target = connect(proxy.targetPort, '127.0.0.1');
    for (const [from, to] of [
      [client, target],
      [target, client],
    ]) {
      sockets.add(from.setNoDelay());
      from.on('data', (chunk: Buffer) => {
        if (from === client) to.write(chunk);
        else if (mode !== 'lose-answers') to.write(editAnswer(chunk));
      });
      from.on('error', () => {});
      from.on('end', () => reset(to));
      from.on('close', () => {
        sockets.delete(from);
        reset(to);
      });
      if (mode === 'stall') from.pause();
    }
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const proxy = {
    targetPort,
    port: (server.address() as AddressInfo).port,
    cut: () => sockets.forEach(reset),
    set(next: Mode) {
      if (next === 'refuse' || mode === 'lose-answers') proxy.cut();
      mode = next;
      sockets.forEach((socket) => (mode === 'stall' ? socket.pause() : socket.resume()));
    },
    stop() {
      proxy.cut();
      server.close();
    },
  };
  return proxy;
}

export type Proxy = Awaited<ReturnType<typeof startProxy>>;
