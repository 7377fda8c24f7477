import { open, realpath, rename, rm, stat, writeFile } from 'node:fs/promises';
import { basename } from 'node:path';
import { text } from 'node:stream/consumers';
import { invalid, messageOf, Problem } from '../../../core/base/problem.js';
import type { LogLayout } from '../../../core/samples/layout.js';
import { type ReaderOptions, readLog } from '../../../files/logs/reader.js';
import { toCsv } from '../../../files/output/csv.js';
import type { Block } from '../../../files/output/page.js';
import type { Table } from '../../../files/output/table.js';
import { showProgress } from './output.js';

const FILE_ERRORS: Record<string, string> = {
  ENOENT: 'there is no such file or folder',
  EISDIR: 'it is a folder',
  EACCES: 'permission was denied',
};

const inputFiles = new Set<string>();

/** Opens a file, or standard input for `-`, and shows progress as it is read. */
export async function openInput(path: string): Promise<AsyncIterable<Uint8Array>> {
  if (path === '-') return process.stdin;
  const file = await open(path).catch((error) => refuse('read', path, error));
  const stats = await file.stat();
  if (stats.isDirectory()) refuse('read', path, { code: 'EISDIR' });
  inputFiles.add(`${stats.dev}:${stats.ino}`);
  return (async function* () {
    const stream = file.createReadStream();
    for await (const bytes of stream) {
      showProgress(stats.size > 0 ? stream.bytesRead / stats.size : undefined, `reading ${basename(path)}`);
      yield bytes;
    }
  })();
}

/** `readLog` on a file. `options` can be the flags of a command made with `withReadOptions`. */
export async function readLogFile(
  path: string,
  layout: LogLayout,
  options: ReaderOptions,
): ReturnType<typeof readLog> {
  return readLog(await openInput(path), layout, options).catch(namingFile(path));
}

export async function readJsonFile(path: string): Promise<Record<string, unknown>> {
  const json = await text(await openInput(path));
  try {
    return { ...JSON.parse(json) };
  } catch (error) {
    throw invalid(`${path} is not JSON: ${messageOf(error)}`);
  }
}

/** Adds the file's name to a problem with its content. */
export function namingFile(path: string): (error: unknown) => never {
  return (error) => {
    if (!(error instanceof Problem) || error.code !== 'invalid-file') throw error;
    throw new Problem(error.code, `${path}: ${error.message}`);
  };
}

/** The byte-order mark tells a spreadsheet that the file is UTF-8. */
export async function writeCsvFile(path: string, table: Table, delimiter?: string): Promise<void> {
  await writeOutput(path, `\ufeff${toCsv(table, delimiter)}`);
}

export async function writePageFile(path: string, title: string, blocks: Block[]): Promise<void> {
  const { renderPage } = await import('../../../files/output/page.js');
  await writeOutput(path, renderPage(title, blocks));
}

/** The file gets its name only once it is whole, so a failure leaves what was there before. */
export async function writeWholeFile(path: string, chunks: AsyncIterable<Uint8Array>): Promise<void> {
  const existing = await stat(path).catch(() => undefined);
  const target = existing?.isFile() ? await realpath(path) : path;
  // A pipe or a device is written to, and never replaced.
  const draft = existing && !existing.isFile() ? target : `${target}.${process.pid}.partial`;
  try {
    await writeFile(draft, chunks, { mode: existing?.mode });
    if (draft !== target) await rename(draft, target);
  } catch (error) {
    if (draft !== target) await rm(draft, { force: true });
    if (error instanceof Problem) throw error;
    refuse('write', path, error as NodeJS.ErrnoException);
  }
}

async function writeOutput(path: string, content: string): Promise<void> {
  const existing = await stat(path).catch(() => undefined);
  if (existing?.isFile() && inputFiles.has(`${existing.dev}:${existing.ino}`)) {
    throw invalid(`${path} is an input of this command: write to another file`);
  }
  await writeFile(path, content).catch((error) => refuse('write', path, error));
}

function refuse(verb: string, path: string, { code = '', message }: Partial<NodeJS.ErrnoException>): never {
  throw invalid(`cannot ${verb} ${path}: ${FILE_ERRORS[code] ?? message}`);
}
