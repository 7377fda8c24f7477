import { expect, test } from 'vitest';
import { operationsWithoutCase } from '../../bench/isolation/scenes.js';

test('the benchmark of isolation has a case for every operation', () => {
  expect(operationsWithoutCase()).toEqual([]);
});
