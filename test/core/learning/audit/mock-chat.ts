import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';

export const completion = (content) => ({ body: JSON.stringify({ choices: [{ message: { content } }] }) });
export const proposing = (...edits) =>
  completion(JSON.stringify({ proposals: edits.map((edit) => ({ edits: [edit] })) }));

/** A chat endpoint on a local port that gives the replies in turn, and the last one from then on. */
export async function mockChat(replies) {
  const requests: any[] = [];
  const answer = async (request, response) => {
    const body = JSON.parse(Buffer.concat(await request.toArray()).toString());
    const reply = replies[Math.min(requests.length, replies.length - 1)];
    requests.push({ path: request.url, authorization: request.headers.authorization, body });
    response.writeHead(reply.status ?? 200, reply.headers).end(reply.body);
  };
  const server = createServer((request, response) => void answer(request, response)).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const close = () => server.close().closeAllConnections();
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1/`, requests, close };
}
