import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, expect, test } from 'vitest';
// A job's process runs the built code.
import { JobProcess } from '../../../dist/service/jobs/job-process.js';
import { removeDir, scratchDir } from '../../support/processes.js';

const folder = scratchDir();
afterAll(() => removeDir(folder));

test.each([
  ['buffers', 'held.push(Buffer.alloc(1e7, 1))', 60, '250 MB of memory (JOB_MEMORY_MB)'],
  ['objects', 'held.push(Array(1e5).fill(0.5))', 60, '250 MB of memory (JOB_MEMORY_MB)'],
  ['time', '', 1, '1 seconds'],
])('a job that takes %s without end fails, and names its limit', async (name, step, seconds, limit) => {
  const path = join(folder, `${name}.mjs`);
  writeFileSync(path, `export function work() { for (const held = []; ; ) { ${step} } }`);
  const order = { workUrl: pathToFileURL(path).href, market: { settings: { format: 'myerson' } } };
  expect(await new JobProcess(order as any, { megabytes: 250, seconds }).ending).toMatchObject({
    type: 'failed',
    reason: expect.stringContaining(`it passed its limit of ${limit}`),
  });
});
