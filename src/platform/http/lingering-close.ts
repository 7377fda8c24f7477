import type { Server } from 'node:http';
import type { Socket } from 'node:net';
import { LIMITS } from '../../core/base/limits.js';

/**
 * Node destroys a connection after its last answer, so a caller that is still sending a refused body gets a reset in
 * place of the refusal. This closes only our side, and discards what still comes for a while.
 */
export function lingerOnClose(server: Server): void {
  server.on('connection', (socket: Socket) => (socket.destroySoon = linger));
}

function linger(this: Socket): void {
  const deadline = setTimeout(() => this.destroy(), LIMITS.bodyArrivalSecondsMax * 1000).unref();
  this.once('close', () => clearTimeout(deadline)).end();
}
