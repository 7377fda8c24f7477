import { execFile } from 'node:child_process';
import { readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { CLI, findProgram, lacks, removeDir, scratchDir } from '../support/processes.js';
import { startServer, TOKEN } from '../support/server.js';

const blocksOf = (page: string, language: string) =>
  [...readFileSync(page, 'utf8').matchAll(new RegExp(`^\`\`\`${language}\\n(.*?)^\`\`\``, 'gms'))]
    .map(([, block]) => block)
    .join('');

const pages = [
  'README.md',
  ...readdirSync('docs', { recursive: true }).map((name) => `docs/${String(name)}`),
].filter((page) => page.endsWith('.md') && blocksOf(page, 'sh') !== '');

/** Results that a guide states in its prose, since their digits vary or lie within a long answer. */
const STATED_RESULTS: Record<string, RegExp[]> = {
  'docs/exchange.md': [/"seatbid":/, /"pendingWins":[1-9]/],
  'docs/sealed-bid-sale.md': [/is now in service/, /^may-1,\d+,won,hale,,520,480,/m, /480$/m],
  'docs/tenders.md': [/^Damson +1 of Waste collection +9650$/m],
};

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

  test.each(pages)('of %s run as written, and print what the page shows', async (page) => {
    const [server, cwd] = [await startServer(), scratchDir()];
    onTestFinished(() => server.stop());
    symlinkSync(resolve('examples'), join(cwd, 'examples'));
    const env = { PATH: `${binDir}:${process.env.PATH}`, OUTCRY_URL: server.url, OUTCRY_TOKEN: TOKEN };
    const run = promisify(execFile)('bash', ['-euo', 'pipefail', '-c', blocksOf(page, 'sh')], {
      cwd,
      env,
      maxBuffer: 2 ** 26,
    });
    const { stdout } = await run.finally(() => removeDir(cwd));
    const shownLines = blocksOf(page, 'text').split('\n');
    expect(shownLines.filter((line) => !stdout.includes(line))).toEqual([]);
    expect(STATED_RESULTS[page]?.filter((result) => !result.test(stdout)) ?? []).toEqual([]);
  });
});
