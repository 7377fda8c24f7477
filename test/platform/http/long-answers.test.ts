import Fastify from 'fastify';
import { expect, test } from 'vitest';
import { writeLongAnswersInTurns } from '../../../src/platform/http/long-answers.js';

test('a long answer arrives in pieces, as the JSON that it would be in one', async () => {
  const rows = Array.from({ length: 3_000 }, (_, at) =>
    at % 7 ? { at, text: '"é😀'.repeat(50), none: undefined } : undefined,
  );
  const answer = { none: undefined, at: new Date(0), rows, few: [1], next: null };
  const fastify = Fastify();
  writeLongAnswersInTurns(fastify);
  fastify.get('/', async () => answer);
  const { body, headers } = await fastify.inject('/');
  expect(body).toBe(JSON.stringify(answer));
  expect(headers['content-type']).toBe('application/json; charset=utf-8');
  expect(headers['content-length']).toBeUndefined();
});
