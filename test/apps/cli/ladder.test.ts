import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, onTestFinished, test, vi } from 'vitest';
import { printLadder } from '../../../src/apps/cli/actions/ladder.js';
import { removeDir, scratchDir } from '../../support/processes.js';

const dir = scratchDir();
afterAll(() => removeDir(dir));

test('a budget that buys no lot is named as a reason for an empty ladder', async () => {
  const path = join(dir, 'results.csv');
  writeFileSync(path, 'Clearing price\n70.5\n71.25\n');
  const write = vi.spyOn(process.stdout, 'write').mockReturnValue(true);
  onTestFinished(() => write.mockRestore());
  await printLadder(path, { values: '80,78', pricing: 'pay-as-bid', lot: 5000, budget: 6000 });
  expect(write.mock.calls[0][0]).toContain('the budget, which is for all 5,000 units of each bid');
});
