import { Readable } from 'node:stream';
import { applyDecorators } from '@nestjs/common';
import { ApiBody, ApiConsumes, ApiQuery } from '@nestjs/swagger';
import type { TObject } from '@sinclair/typebox';
import type { FastifyRequest } from 'fastify';
import { LIMITS } from '../../core/base/limits.js';
import { Problem } from '../../core/base/problem.js';

/** Describes a route that takes a file, and its query. */
export function TakesCsv(query: TObject): MethodDecorator {
  return applyDecorators(
    ApiConsumes('text/csv', 'application/octet-stream'),
    ApiBody({ schema: { type: 'string' } }),
    ...Object.entries(query.properties).map(([name, { description, ...schema }]) =>
      ApiQuery({ name, description, required: false, schema: JSON.parse(JSON.stringify(schema)) }),
    ),
  );
}

export function csvBody(request: FastifyRequest): AsyncGenerator<Uint8Array> {
  return streamedBody(request, 'text/csv');
}

/** The bytes of an uploaded file. If reading stops early the rest is discarded, so that the sender hears why. */
export async function* streamedBody(
  { body, headers }: FastifyRequest,
  type: string,
): AsyncGenerator<Uint8Array> {
  if (body === undefined) return;
  if (!(body instanceof Readable) || headers['content-type']?.startsWith('multipart/')) {
    throw new Problem(
      'unsupported-media-type',
      `send the file itself as the body, with content-type ${type}`,
    );
  }
  if (!/^(identity|gzip)$/.test(headers['content-encoding'] ?? 'identity')) {
    throw new Problem('unsupported-media-type', 'content-encoding must be gzip, or absent');
  }
  const pieces = body.iterator({ destroyOnReturn: false });
  try {
    for (let piece; !(piece = await nextInTime(pieces)).done;) yield piece.value;
  } finally {
    void pieces.return?.().then(() => body.resume());
  }
}

function nextInTime(pieces: AsyncIterator<Uint8Array>): Promise<IteratorResult<Uint8Array>> {
  return new Promise((resolve, reject) => {
    const stalled = (): void =>
      reject(new Problem('too-slow', `the file stood still for ${LIMITS.csvPauseSecondsMax} seconds`));
    const deadline = setTimeout(stalled, LIMITS.csvPauseSecondsMax * 1000);
    pieces
      .next()
      .then(resolve, () => reject(new Problem('invalid-input', 'the file was cut short')))
      .finally(() => clearTimeout(deadline));
  });
}
