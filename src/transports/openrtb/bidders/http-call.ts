import { subscribe } from 'node:diagnostics_channel';
import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import type { DiagnosticsChannel, Dispatcher } from 'undici';
import { LIMITS } from '../../../core/base/limits.js';

export interface HttpAnswer {
  status: number;
  text: string;
}

export interface HttpCall {
  /** Undefined if the call failed, or its answer was too large or could not be unpacked. It never rejects. */
  answer: Promise<HttpAnswer | undefined>;
  abort(): void;
  /** Whether the other side closed a kept connection before any of an answer came. */
  wasCutOff(): boolean;
}

const CLOSED_CONNECTION_CODES = new Set(['UND_ERR_SOCKET', 'ECONNRESET', 'EPIPE']);

/** An error does not say whether its connection had carried an answer before, so those that had are noted. */
const errorsOfKeptConnections = new WeakSet<Error>();
subscribe('undici:client:connected', (message) => {
  const { socket } = message as DiagnosticsChannel.ClientConnectedMessage;
  socket.prependListener('error', (error) => {
    if (socket.bytesRead > 0) errorsOfKeptConnections.add(error);
  });
});

const gunzipAsync = promisify(gunzip);
/** `JSON.parse` would refuse it. */
const BYTE_ORDER_MARK = /^\uFEFF/;

/** One request, with no retry and no redirect. `dispatch` spares the stream that `request` would build for each answer. */
export function call(dispatcher: Dispatcher, options: Dispatcher.DispatchOptions): HttpCall {
  const chunks: Buffer[] = [];
  let controller: Dispatcher.DispatchController | undefined;
  let [status, byteCount, isGzipped, isAborted, isCutOff] = [0, 0, false, false, false];
  let settle: (answer: HttpAnswer | undefined | Promise<HttpAnswer | undefined>) => void;
  const answer = new Promise<HttpAnswer | undefined>((resolve) => (settle = resolve));
  const abort = (): void => {
    isAborted = true;
    settle(undefined);
    controller?.abort(new Error('abandoned'));
  };
  const decoded = (body: Buffer): HttpAnswer => ({
    status,
    text: body.toString().replace(BYTE_ORDER_MARK, ''),
  });

  dispatcher.dispatch(options, {
    onRequestStart(started) {
      controller = started;
      if (isAborted) abort();
    },
    onResponseStart(_controller, statusCode, headers) {
      status = statusCode;
      const encoding = headers['content-encoding'];
      isGzipped = encoding !== undefined && /gzip/i.test(String(encoding));
    },
    onResponseData(_controller, chunk) {
      byteCount += chunk.length;
      if (byteCount > LIMITS.bidResponseBytesMax) abort();
      else chunks.push(chunk);
    },
    onResponseEnd() {
      controller = undefined;
      if (byteCount === 0) return settle({ status, text: '' });
      const body = chunks.length === 1 ? chunks[0] : Buffer.concat(chunks);
      if (!isGzipped) return settle(decoded(body));
      settle(
        gunzipAsync(body, { maxOutputLength: LIMITS.bidResponseBytesMax }).then(decoded, () => undefined),
      );
    },
    onResponseError(_controller, error: NodeJS.ErrnoException) {
      isCutOff =
        status === 0 && errorsOfKeptConnections.has(error) && CLOSED_CONNECTION_CODES.has(error.code ?? '');
      controller = undefined;
      settle(undefined);
    },
  });
  return { answer, abort, wasCutOff: () => isCutOff };
}
