// CPU time, from the kernel's counts. Linux only.
import { readFileSync } from 'node:fs';
import { sum } from '../dist/core/base/statistics.js';
import { queryOnce } from '../test/support/postgres.js';

/** Linux counts CPU time in hundredths of a second. */
const TICK_MICROS = 10_000;

/** Of a process, with all its threads and the children that have ended. */
export function cpuMicrosOf(pid: number) {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ');
  return sum(fields.slice(11, 15).map(Number)) * TICK_MICROS;
}

export async function postgresPidOf(url: string) {
  const [{ data_directory: dir }] = await queryOnce(url, 'SHOW data_directory');
  return parseInt(readFileSync(`${dir}/postmaster.pid`, 'utf8'));
}

/** Of a process and all its children, such as a Postgres server. */
export function familyCpuMicrosOf(pid: number) {
  const children = readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').trim().split(' ').map(Number);
  const ofChild = (child: number) => {
    try {
      return cpuMicrosOf(child);
    } catch {
      // It has just ended, and so counts with its parent, which is read last.
      return 0;
    }
  };
  return sum(children.map(ofChild)) + cpuMicrosOf(pid);
}
