import type { IncomingMessage } from 'node:http';
import { gunzipSync } from 'node:zlib';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { LIMITS } from '../../core/base/limits.js';
import { Problem } from '../../core/base/problem.js';
import { inTimeSlice } from '../runtime/time-slices.js';
import type { Admission } from './admission.js';
import { type JsonSource, type ParsedJson, parseJson, tooLargeJson } from './json.js';

declare module 'fastify' {
  interface FastifyRequest {
    /** Set for a JSON body, whose value is `body`. */
    json: JsonSource | undefined;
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
  'application/vnd.openxmlformats-officedocument.spreadsheetml.sheet',
  'application/vnd.apache.parquet',
  'application/x-ndjson',
  'application/jsonl',
];

const CUT_SHORT = new Problem('invalid-input', 'the body was cut short');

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
  readJson(request.raw, request.admission, (error, json) => {
    request.json = json && { bytes: json.bytes, entryBounds: json.entryBounds };
    done(error, json?.value);
  });
}

/** Gives no value for an empty body. */
export function readJson(request: IncomingMessage, admission: Admission, done: Done<ParsedJson>): void {
  const { 'content-length': length, 'content-encoding': encoding = 'identity' } = request.headers;
  if (Number(length) > LIMITS.jsonBodyBytesMax) return done(tooLargeJson());
  if (encoding !== 'identity' && encoding !== 'gzip') {
    return done(new Problem('unsupported-media-type', 'content-encoding must be gzip, or absent'));
  }
  whenArrived(request, admission, (error, sent) => {
    if (!sent?.length) return done(error);
    let json: ParsedJson;
    try {
      const bytes = encoding === 'gzip' ? inflate(sent) : sent;
      admission.holdBody(bytes.length);
      json = parseJson(bytes);
    } catch (problem) {
      return done(problem as Problem);
    }
    done(null, json);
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

/** A small body has come with its headers by the end of the turn, and needs neither listeners nor a deadline. */
function whenArrived(request: IncomingMessage, admission: Admission, done: Done<Buffer>): void {
  const isSmall = Number(request.headers['content-length']) < request.readableHighWaterMark;
  if (!isSmall) return collect(request, admission, done);
  inTimeSlice(() => {
    if (request.complete) done(null, request.read(request.readableLength) ?? undefined);
    else collect(request, admission, done);
  });
}

function collect(request: IncomingMessage, admission: Admission, done: Done<Buffer>): void {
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
      if (length > LIMITS.jsonBodyBytesMax) throw tooLargeJson();

      admission.holdBody(length);
    } catch (problem) {
      finish(problem as Problem);
    }
  });
  request.on('end', finish);
  request.on('error', () => finish(CUT_SHORT));
}
