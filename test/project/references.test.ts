import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { Config } from '../../dist/platform/config/config.js';
import { AUCTION_COLUMNS, bidColumnsOf } from '../../dist/core/formats/bid-rows.js';
import { FORMATS } from '../../dist/core/formats/registry.js';
import { LIMITS } from '../../dist/core/base/limits.js';
import { PROBLEM_STATUS } from '../../dist/core/base/problem.js';
import { CommonSettings } from '../../dist/service/markets/settings.js';

const read = (path: string) => readFileSync(path, 'utf8');
const PAGES = [
  'README.md',
  'CHANGELOG.md',
  'CONTRIBUTING.md',
  ...readdirSync('docs', { recursive: true }).map((name) => `docs/${String(name)}`),
].filter((path) => path.endsWith('.md'));

/** The first two cells of each table row that starts with a name in backticks. */
function tableOf(page: string) {
  return Object.fromEntries(
    [...read(page).matchAll(/^\| `([\w-]+)` +\| ([^|]+?) +\|/gm)].map(([, name, value]) => [
      name,
      Number(value.replaceAll(',', '')),
    ]),
  );
}

const missingFrom = (text: string, names: string[]) => names.filter((name) => !text.includes(`\`${name}\``));

test('the docs give every limit and its value', () => {
  const given = [...read('docs/limits.md').matchAll(/`(\w+)` (\d+(?:,\d{3})*)/g)];
  expect(
    Object.fromEntries(given.map(([, name, value]) => [name, Number(value.replaceAll(',', ''))])),
  ).toEqual(LIMITS);
});

test('the docs give every error and its status', () => {
  expect(tableOf('docs/errors.md')).toEqual(PROBLEM_STATUS);
});

test('the docs name every variable and setting', () => {
  expect(
    missingFrom(read('docs/settings.md'), [new Config(), CommonSettings.properties].flatMap(Object.keys)),
  ).toEqual([]);
  expect(
    missingFrom(
      PAGES.filter((page) => page.startsWith('docs/'))
        .map(read)
        .join(),
      FORMATS.flatMap((format) => Object.keys(format.settingsSchema.properties)),
    ),
  ).toEqual([]);
});

test('the docs name every column of an export of bids', () => {
  const columns = [...AUCTION_COLUMNS, ...FORMATS.flatMap((format) => bidColumnsOf(format, undefined))];
  const [, section] = read('docs/auctions.md').split('## Finding and exporting bids');
  expect(
    missingFrom(
      section,
      columns.map(({ name }) => name),
    ),
  ).toEqual([]);
});

test('every link between pages leads somewhere', () => {
  const anchorsOf = (page: string) =>
    [...read(page).matchAll(/^#+ (.+)$/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const broken = PAGES.flatMap((page) =>
    [...read(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)]
      .filter(([, path, anchor]) => {
        const target = path ? join(dirname(page), path) : page;
        return !existsSync(target) || (anchor && !anchorsOf(target).includes(anchor));
      })
      .map(([link]) => `${page}: ${link}`),
  );
  expect(broken).toEqual([]);
});
