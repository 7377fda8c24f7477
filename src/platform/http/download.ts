import type { FastifyReply } from 'fastify';
import { once } from 'node:events';
import { LIMITS } from '../../core/base/limits.js';
import { log } from '../runtime/log.js';
import { whenOver } from './when-over.js';

/** Progress is seen a piece at a time, so a slow caller is not taken for a stalled one. */
const PIECE_BYTES = 256 * 1024;

/**
 * Sends a file of unknown length as fast as the caller takes it. A failure before the first bytes is thrown, to be
 * answered as usual. A later one resets the connection, since to an HTTP/1.0 proxy a plain close marks a whole file.
 */
export async function sendDownload(
  reply: FastifyReply,
  { name, mediaType }: { name: string; mediaType: string },
  chunksUntil: (signal: AbortSignal) => AsyncIterable<Uint8Array>,
): Promise<void> {
  const { raw: response, request } = reply;
  const { socket } = request.raw;
  if (socket.destroyed) return;
  const left = new AbortController();
  whenOver(request.raw, response, () => left.abort());
  const begin = (): void => {
    if (response.headersSent) return;
    reply.hijack();
    response.writeHead(200, {
      'content-type': mediaType,
      'content-disposition': `attachment; filename="${name}"`,
      'cache-control': 'no-store',
      'x-content-type-options': 'nosniff',
    });
  };
  const drained = async (): Promise<void> => {
    const deadline = setTimeout(() => socket.resetAndDestroy(), LIMITS.downloadPauseSecondsMax * 1000);
    await once(response, 'drain', { signal: left.signal }).finally(() => clearTimeout(deadline));
  };
  try {
    for await (const chunk of request.method === 'HEAD' ? [] : chunksUntil(left.signal)) {
      for (let at = 0; at < chunk.length; at += PIECE_BYTES) {
        begin();
        if (!response.write(chunk.subarray(at, at + PIECE_BYTES))) await drained();
      }
    }
    begin();
    response.end();
  } catch (error) {
    if (left.signal.aborted) return;
    if (!response.headersSent) throw error;
    log.error({ err: error }, 'a download failed midway');
    socket.resetAndDestroy();
  }
}
