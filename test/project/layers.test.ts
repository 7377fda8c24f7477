import { spawnSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { LAYERS } from '../../lint/layers.mjs';
import { removeDir, scratchDir } from '../support/processes.js';

const dir = scratchDir();
afterAll(() => removeDir(dir));

test('the layers name only folders that exist', () => {
  const folders = Object.entries(LAYERS).flatMap(([parent, names]) =>
    names.map((name) => join('src', parent, name)),
  );
  expect(folders.filter((folder) => !existsSync(folder))).toEqual([]);
});

test('the linter refuses an import that points up, or from a folder that has no place', () => {
  const imports = {
    'service/auctions/down.ts': '../../core/base/money.js',
    'core/base/up.ts': '../../service/auctions/pipeline.js',
    'core/formats/bundles/learning/parent.ts': '../format.js',
    'service/unlisted/new.ts': '../markets/market.js',
  };
  for (const path of ['lint', '.oxlintrc.json']) cpSync(path, join(dir, path), { recursive: true });
  for (const [file, imported] of Object.entries(imports)) {
    mkdirSync(dirname(join(dir, 'src', file)), { recursive: true });
    writeFileSync(join(dir, 'src', file), `export * from '${imported}';\n`);
  }
  const { stdout } = spawnSync(resolve('node_modules/.bin/oxlint'), ['--format=json'], {
    cwd: dir,
    encoding: 'utf8',
  });
  const refused = JSON.parse(stdout).diagnostics.map(({ filename }) => filename.slice('src/'.length));
  expect(refused.sort()).toEqual(Object.keys(imports).slice(1).sort());
});
