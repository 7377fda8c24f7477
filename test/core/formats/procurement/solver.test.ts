import { expect, test } from 'vitest';
import { loadSolver, Program, Solver } from '../../../../src/core/formats/procurement/mechanisms/solver.js';

test('a solver that runs out of memory refuses its tender, and a new one takes the next', async () => {
  const program = new Program();
  program.addRow([[program.addColumn(1, 5), 1]], 5, 2);
  const limit = { seconds: 10, usedSeconds: 0 };
  const abort = () => {
    throw new WebAssembly.RuntimeError('Aborted()');
  };
  await loadSolver();
  expect(() => Solver.with(program, limit, abort)).toThrow(/no award was made.*more memory/);
  await loadSolver();
  expect(Solver.with(program, limit, (solver) => solver.minimum())).toEqual([2]);
});
