import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { describe, expect, it, onTestFinished } from 'vitest';
import { ensureMarket, readMarket, serverClient } from '../../../src/apps/cli/shared/client.js';

async function clientOf(listener: (...exchange: Parameters<RequestListener>) => unknown) {
  const server = createServer(listener).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return serverClient({ url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/`, token: 't' });
}

function answer(response, status, body, headers = {}) {
  response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body));
}
const busy = (response) =>
  answer(response, 503, { code: 'overloaded', detail: 'busy' }, { 'retry-after': 0 });

describe("the command line's client", () => {
  it('sends the same body again while the server is busy', async () => {
    const bodies: string[] = [];
    const client = await clientOf(async (request, response) => {
      if (request.method === 'GET') return answer(response, 404, { code: 'not-found', detail: 'none' });
      if (bodies.push(await text(request)) < 3) return busy(response);
      answer(response, 200, { name: request.url, token: request.headers.authorization });
    });
    expect(await ensureMarket(client, 'a/b', { floor: 1 })).toEqual({
      name: '/v1/markets/a%2Fb',
      token: 'Bearer t',
    });
    expect(bodies).toEqual(Array(3).fill('{"floor":1}'));
  });

  it("gives up with the server's own problem", async () => {
    let calls = 0;
    const client = await clientOf((_, response) => ++calls && busy(response));
    await expect(readMarket(client, 'm')).rejects.toMatchObject({ code: 'overloaded', message: 'busy' });
    expect(calls).toBe(6);
  });

  it.each<[string, RequestListener]>([
    ['answered 200, and not as Outcry does', (_, response) => response.end('<html>')],
    ['answered 502, and not as Outcry does', (_, response) => answer(response, 502, { error: 'gateway' })],
    ['no answer from http://127.0.0.1', (request) => request.socket.destroy()],
  ])('says "%s"', async (message, listener) => {
    await expect(readMarket(await clientOf(listener), 'm')).rejects.toThrow(message);
  });

  it('sends the start of an upload before it has read the end', async () => {
    let arrive;
    const arrived = new Promise((resolve) => (arrive = resolve));
    const client = await clientOf((request, response) => {
      let name = '';
      request.on('data', (bytes) => arrive((name += bytes))).on('end', () => answer(response, 200, { name }));
    });
    async function* file() {
      yield Buffer.from('price\n');
      await arrived;
      yield Buffer.from('1\n');
    }
    const { data } = await client.POST('/v1/markets/{market}/samples', {
      params: { path: { market: 'm' } },
      headers: { 'content-type': 'text/csv' },
      body: '',
      bodySerializer: file,
      duplex: 'half',
    });
    expect(data?.name).toBe('price\n1\n');
  });
});
