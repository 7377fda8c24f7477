import { execFile } from 'node:child_process';
import { readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { CLI, findProgram, lacks, removeDir, scratchDir } from '../support/processes.js';
import { startServer, TOKEN } from '../support/server.js';

const scripts = [
  'README.md',
  ...readdirSync('docs', { recursive: true }).map((name) => `docs/${String(name)}`),
]
  .filter((page) => page.endsWith('.md'))
  .map((page) => [
    page,
    [...readFileSync(page, 'utf8').matchAll(/^```sh\n(.*?)^```/gms)].map(([, block]) => block).join(''),
  ])
  .filter(([, script]) => script !== '');

describe.skipIf(lacks('curl', findProgram('curl')))('the shell examples', () => {
  const binDir = scratchDir();

  beforeAll(() => {
    const program = (name: string, command: string) =>
      writeFileSync(join(binDir, name), `#!/bin/sh\n${command}\n`, { mode: 0o755 });
    program('outcry', `exec "${process.execPath}" "${CLI}" "$@"`);
    program('npx', 'exec "$@"');
    // A refusal must fail the example, whatever flags it gives curl.
    program(
      'curl',
      `case "$*" in *--fail-with-body*) ;; *) set -- --fail "$@" ;; esac; exec "${findProgram('curl')}" "$@"`,
    );
  });
  afterAll(() => removeDir(binDir));

  test.each(scripts)('of %s run as written', async (_, script) => {
    const [server, cwd] = [await startServer(), scratchDir()];
    onTestFinished(() => server.stop());
    symlinkSync(resolve('examples'), join(cwd, 'examples'));
    const env = { PATH: `${binDir}:${process.env.PATH}`, OUTCRY_URL: server.url, OUTCRY_TOKEN: TOKEN };
    const run = promisify(execFile)('bash', ['-euo', 'pipefail', '-c', script], {
      cwd,
      env,
      maxBuffer: 2 ** 26,
    });
    await expect(run.finally(() => removeDir(cwd))).resolves.toBeDefined();
  });
});
