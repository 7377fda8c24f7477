import type { Readable } from 'node:stream';
import { gunzipSync } from 'node:zlib';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { LIMITS } from '../core/limits.js';
import { Problem } from '../core/problem.js';
import { holdBody } from './admission.js';
import { type ParsedJson, parseJson, tooLargeJson } from './json.js';

declare module 'fastify' {
  interface FastifyRequest {
    /** Set for a JSON body. */
    json: ParsedJson | null;
  }
  interface FastifyContextConfig {
    takesFile?: boolean;
  }
}

/** Bodies of these types reach their route as the unread stream. */
const STREAMED_TYPES = [
  'text/csv',
  'text/tab-separated-values',
  'application/csv',
  'application/vnd.ms-excel',
  'application/octet-stream',
];

/** Bounds the memory that bodies still arriving may hold between them. */
const ARRIVING_BYTES_MAX = 4 * LIMITS.jsonBodyBytesMax;
let arrivingBytes = 0;

type Done<Value> = (error: Error | null, value?: Value) => void;

/** Every other body is read as JSON, since OpenRTB callers may name no type and curl names a wrong one. */
export function readBodies(fastify: FastifyInstance): void {
  fastify.decorateRequest('json', null);
  fastify.removeAllContentTypeParsers();
  fastify.addContentTypeParser(STREAMED_TYPES, (_request, stream, done) => done(null, stream));
  fastify.addContentTypeParser('application/json', readJson);
  fastify.addContentTypeParser('*', (request, stream, done) =>
    request.routeOptions.config.takesFile ? done(null, stream) : readJson(request, stream, done),
  );
}

function readJson(request: FastifyRequest, stream: Readable, done: Done<unknown>): void {
  const { 'content-length': length, 'content-encoding': encoding = 'identity' } = request.headers;
  if (Number(length) > LIMITS.jsonBodyBytesMax) return done(tooLargeJson());
  if (encoding !== 'identity' && encoding !== 'gzip') {
    return done(new Problem('unsupported-media-type', 'content-encoding must be gzip, or absent'));
  }
  collect(stream, (error, sent) => {
    if (!sent?.length) return done(error);
    try {
      const bytes = encoding === 'gzip' ? inflate(sent) : sent;
      holdBody(request, bytes.length);
      request.json = parseJson(bytes);
    } catch (problem) {
      return done(problem as Problem);
    }
    done(null, request.json.value);
  });
}

/** One at a time, on this thread, since many at once could each grow to the limit. */
function inflate(bytes: Buffer): Buffer {
  try {
    return gunzipSync(bytes, { maxOutputLength: LIMITS.jsonBodyBytesMax });
  } catch (error) {
    throw error instanceof RangeError
      ? tooLargeJson()
      : new Problem('invalid-input', 'the body is not valid gzip');
  }
}

function collect(stream: Readable, done: Done<Buffer>): void {
  const chunks: Buffer[] = [];
  let length = 0;
  let isFinished = false;
  const finish = (error?: Problem): void => {
    if (isFinished) return;
    isFinished = true;
    clearTimeout(deadline);
    arrivingBytes -= length;
    if (error) done(error);
    else done(null, chunks.length === 1 ? chunks[0] : Buffer.concat(chunks, length));
  };
  const deadline = setTimeout(
    () =>
      finish(new Problem('too-slow', `the body took over ${LIMITS.bodyArrivalSecondsMax} seconds to arrive`)),
    LIMITS.bodyArrivalSecondsMax * 1000,
  );
  stream.on('data', (chunk: Buffer) => {
    if (isFinished) return;
    chunks.push(chunk);
    length += chunk.length;
    arrivingBytes += chunk.length;
    if (length > LIMITS.jsonBodyBytesMax) finish(tooLargeJson());
    else if (arrivingBytes > ARRIVING_BYTES_MAX)
      finish(new Problem('overloaded', 'too many large bodies are arriving'));
  });
  stream.on('end', finish);
  stream.on('error', () => finish(new Problem('invalid-input', 'the body was cut short')));
}
