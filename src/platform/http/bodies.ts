import type { IncomingMessage } from 'node:http';
import { createGunzip, gunzipSync } from 'node:zlib';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { LIMITS } from '../../core/base/limits.js';
import { Problem } from '../../core/base/problem.js';
import { andThen, type Awaitable } from '../runtime/awaitable.js';
import { inTimeSlice } from '../runtime/time-slices.js';
import type { Admission } from './admission.js';
import { JSON_SIZES, type JsonSize, tooManyBytes } from './json-sizes.js';
import { type JsonSource, type ParsedJson, parseJson, SMALL_JSON_BYTES } from './json.js';

declare module 'fastify' {
  interface FastifyRequest {
    /** Set for a JSON body, whose value is `body`. */
    json: JsonSource | undefined;
  }
  interface FastifyContextConfig {
    takesFile?: boolean;
    size?: JsonSize;
  }
}

/** Bodies of these types reach their route as the unread stream. */
const STREAMED_TYPES = [
  'text/csv',
  'text/tab-separated-values',
  'application/csv',
  'application/vnd.ms-excel',
  'application/octet-stream',
  'application/vnd.openxmlformats-officedocument.spreadsheetml.sheet',
  'application/vnd.apache.parquet',
  'application/x-ndjson',
  'application/jsonl',
];

const CUT_SHORT = new Problem('invalid-input', 'the body was cut short');

const NOT_GZIP = new Problem('invalid-input', 'the body is not valid gzip');

type Done<Value> = (error: Error | null, value?: Value) => void;

/** Every other body is read as JSON, since OpenRTB callers may name no type and curl names a wrong one. */
export function readBodies(fastify: FastifyInstance): void {
  fastify.decorateRequest('json');
  fastify.removeAllContentTypeParsers();
  fastify.addContentTypeParser(STREAMED_TYPES, (_request, stream, done) => done(null, stream));
  fastify.addContentTypeParser('application/json', (request, _stream, done) => attachJson(request, done));
  fastify.addContentTypeParser('*', (request, stream, done) =>
    request.routeOptions.config.takesFile ? done(null, stream) : attachJson(request, done),
  );
}

function attachJson(request: FastifyRequest, done: Done<unknown>): void {
  // An unknown route has asked for no token, so its body may take no room.
  if (!request.admission) return done(null);
  const { size = JSON_SIZES.usual } = request.routeOptions.config;
  readJson(request.raw, request.admission, size, (error, json) => {
    request.json = json && { bytes: json.bytes, entryBounds: json.entryBounds };
    done(error, json?.value);
  });
}

/** Gives no value for an empty body. */
export function readJson(
  request: IncomingMessage,
  admission: Admission,
  size: JsonSize,
  done: Done<ParsedJson>,
): void {
  const { 'content-length': length, 'content-encoding': encoding = 'identity' } = request.headers;
  if (Number(length) > size.bytes) return done(tooManyBytes(size));
  if (encoding !== 'identity' && encoding !== 'gzip') {
    return done(new Problem('unsupported-media-type', 'content-encoding must be gzip, or absent'));
  }
  whenArrived(request, admission, size, (error, sent) => {
    if (!sent?.length) return done(error);
    let json: Awaitable<ParsedJson>;
    try {
      json =
        encoding === 'gzip'
          ? andThen(inflate(sent, admission, size), (bytes) => parseJson(bytes, size))
          : parseJson(sent, size);
    } catch (problem) {
      return done(problem as Problem);
    }
    if (json instanceof Promise) json.then((parsed) => done(null, parsed), done);
    else done(null, json);
  });
}

function inflate(sent: Buffer, admission: Admission, size: JsonSize): Awaitable<Buffer> {
  if (sent.length > SMALL_JSON_BYTES) return inflateLarge(sent, admission, size);
  let bytes: Buffer;
  try {
    bytes = gunzipSync(sent, { maxOutputLength: SMALL_JSON_BYTES });
  } catch (error) {
    if (error instanceof RangeError) return inflateLarge(sent, admission, size);
    throw NOT_GZIP;
  }
  admission.holdBody(bytes.length);
  return bytes;
}

/** On zlib's own threads. The body counts against the room for bodies as it grows. */
async function inflateLarge(sent: Buffer, admission: Admission, size: JsonSize): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let length = 0;
  try {
    for await (const chunk of createGunzip({ chunkSize: SMALL_JSON_BYTES }).end(sent)) {
      if ((length += chunk.length) > size.bytes) throw tooManyBytes(size);
      admission.holdBody(length);
      chunks.push(chunk);
    }
  } catch (error) {
    throw error instanceof Problem ? error : NOT_GZIP;
  }
  return Buffer.concat(chunks, length);
}

/** A small body has come with its headers by the end of the turn, and needs neither listeners nor a deadline. */
function whenArrived(
  request: IncomingMessage,
  admission: Admission,
  size: JsonSize,
  done: Done<Buffer>,
): void {
  const isSmall = Number(request.headers['content-length']) < request.readableHighWaterMark;
  if (!isSmall) return collect(request, admission, size, done);
  inTimeSlice(() => {
    if (request.complete) done(null, request.read(request.readableLength) ?? undefined);
    else collect(request, admission, size, done);
  });
}

function collect(request: IncomingMessage, admission: Admission, size: JsonSize, done: Done<Buffer>): void {
  if (request.destroyed) return done(CUT_SHORT);
  const chunks: Buffer[] = [];
  let length = 0;
  let isFinished = false;
  const finish = (error?: Problem): void => {
    if (isFinished) return;
    isFinished = true;
    clearTimeout(deadline);
    admission.noteArrival();
    inTimeSlice(() => {
      const arrived = chunks.splice(0);
      if (error) done(error);
      else done(null, Buffer.concat(arrived, length));
    });
  };
  const deadline = setTimeout(
    () =>
      finish(new Problem('too-slow', `the body took over ${LIMITS.bodyArrivalSecondsMax} seconds to arrive`)),
    LIMITS.bodyArrivalSecondsMax * 1000,
  );
  request.on('data', (chunk: Buffer) => {
    if (isFinished) return;
    chunks.push(chunk);
    length += chunk.length;

    try {
      if (length > size.bytes) throw tooManyBytes(size);

      admission.holdBody(length);
    } catch (problem) {
      finish(problem as Problem);
    }
  });
  request.on('end', finish);
  request.on('error', () => finish(CUT_SHORT));
}
