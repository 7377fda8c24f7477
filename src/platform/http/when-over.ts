import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';

const pipelinedEndings = new WeakMap<Socket, Set<() => void>>();

/**
 * Calls `end` once, when the answer is out or the caller has left. On Node 20 an answer that is queued behind another
 * never closes if the connection does.
 */
export function whenOver({ socket }: IncomingMessage, response: ServerResponse, end: () => void): void {
  if (response.socket) return void response.on('close', end);
  let endings = pipelinedEndings.get(socket);
  if (!endings) {
    pipelinedEndings.set(socket, (endings = new Set()));
    socket.on('close', () => endings!.forEach((ending) => ending()));
  }
  const endOnce = (): void => {
    if (endings.delete(endOnce)) end();
  };
  endings.add(endOnce);
  response.on('close', endOnce);
}
