import { fork } from 'node:child_process';
import { once } from 'node:events';
import { pipeline } from 'node:stream/promises';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { LIMITS } from '../../core/base/limits.js';
import { Problem } from '../../core/base/problem.js';
import type { LogLayout } from '../../core/samples/layout.js';
import type { ConversionNews, ConversionTask } from './converter.js';
import type { ReadOptions } from './options.js';
import type { FileReport } from './report.js';

let runningCount = 0;

/**
 * Yields a workbook, Parquet or JSON Lines as CSV. Their libraries hold much of a file in memory and do not pause, and a
 * small file can inflate without end. So they run in a process of their own, whose memory can be bounded as a whole.
 */
export async function* convert(
  input: AsyncIterable<Buffer | string>,
  file: FileReport,
  layout: LogLayout,
  options: ReadOptions,
): AsyncGenerator<string, void> {
  if (options.takesOnlyCsv) throw new Problem('invalid-file', 'this key may send a file only as CSV');
  if (runningCount >= LIMITS.conversionsAtOnceMax) {
    throw new Problem('overloaded', `${runningCount} files that are not CSV are already being read`);
  }
  const child = fork(new URL('./converter.js', import.meta.url), {
    execArgv: [`--max-old-space-size=${Math.ceil(LIMITS.conversionBytesMax / 1024 ** 2)}`],
    stdio: ['pipe', 'pipe', 'ignore', 'ipc'],
  });
  runningCount++;
  try {
    const ended = Promise.all([once(child, 'exit'), once(child, 'disconnect')]);
    ended.catch(() => {});
    let failure: unknown;
    child.on('message', (news: ConversionNews) => {
      if ('sheet' in news) file.sheet = news.sheet;
      else failure ??= new Problem(news.code, news.detail);
    });
    const { column, ignore, decimal, sheet, auctions, prices } = options;
    const task: ConversionTask = {
      format: file.format,
      layout,
      options: { column, ignore, decimal, sheet, auctions, prices },
    };
    child.send(task);
    async function* watched(): AsyncGenerator<Buffer | string> {
      try {
        yield* input;
      } catch (error) {
        // The process must not take the part that arrived for the whole.
        failure ??= error;
        child.kill('SIGKILL');
      }
    }
    // A broken pipe means that the process has ended, which is reported below.
    pipeline(watched(), child.stdin!).catch(() => {});
    let characterCount = 0;
    for await (const text of child.stdout!.setEncoding('utf8')) {
      if ((characterCount += text.length) > LIMITS.csvBytesMax) throw tooLarge();
      yield text;
      await nextTurn();
    }
    const [[exitCode, signal]] = await ended;
    if (failure) throw failure;
    if (signal) throw tooLarge();
    if (exitCode !== 0) throw new Problem('invalid-file', `the ${file.format} file is damaged`);
  } finally {
    runningCount--;
    child.kill('SIGKILL');
    child.stdout?.destroy();
  }
}

function tooLarge(): Problem {
  return new Problem('too-large', 'the file is too large once unpacked: split it, or save it as CSV');
}
