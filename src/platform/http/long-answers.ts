// `JSON.stringify` cannot pause, so an answer that holds a long list is written an entry at a time.
import { Readable } from 'node:stream';
import type { FastifyInstance } from 'fastify';
import { Turn } from '../runtime/turns.js';

const SHORT_LIST_LENGTH_MAX = 16;
const PIECE_CHARACTERS = 256 * 1024;

export function writeLongAnswersInTurns(fastify: FastifyInstance): void {
  fastify.addHook('preSerialization', (_request, reply, answer, done) => {
    // Fastify sends what a serializer gives as it would any payload, also a stream.
    if (holdsLongList(answer))
      reply.serializer(() => Readable.from(jsonInTurns(answer), { objectMode: false }) as never);
    done(null, answer);
  });
}

/** The text that `JSON.stringify` gives, in pieces. */
async function* jsonInTurns(answer: object): AsyncGenerator<string> {
  const turn = new Turn();
  let piece = '';
  for (const text of textsOf(answer)) {
    if ((piece += text).length >= PIECE_CHARACTERS) {
      yield piece;
      piece = '';
    }
    if (turn.isOver) await turn.next();
  }
  yield piece;
}

function* textsOf(answer: object): Generator<string> {
  let opening = '{';
  for (const [name, value] of Object.entries(answer)) {
    if (value === undefined) continue;
    yield `${opening}${JSON.stringify(name)}:`;
    opening = ',';
    if (!isLongList(value)) {
      yield JSON.stringify(value);
      continue;
    }
    for (const [at, entry] of value.entries()) yield (at === 0 ? '[' : ',') + JSON.stringify(entry ?? null);
    yield ']';
  }
  yield '}';
}

function holdsLongList(answer: unknown): answer is object {
  return answer?.constructor === Object && Object.values(answer).some(isLongList);
}

function isLongList(value: unknown): value is unknown[] {
  return Array.isArray(value) && value.length > SHORT_LIST_LENGTH_MAX;
}
