import { spawnSync, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

export const CLI = new URL('../../dist/apps/cli/main.js', import.meta.url).pathname;

export function scratchDir(parent = tmpdir()) {
  return mkdtempSync(join(parent, 'outcry-test-'));
}

export function removeDir(path: string) {
  rmSync(path, { recursive: true, force: true, maxRetries: 5 });
}

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await new Promise((resolve) => server.close(resolve));
  return port;
}

export async function endProcess(child: ChildProcess, signal: NodeJS.Signals) {
  if (child.exitCode !== null || child.signalCode !== null) return child.exitCode;
  child.kill(signal);
  return (await once(child, 'exit'))[0] as number | null;
}

/** Polls until `read` gives something truthy. A rejection counts as not yet. */
export async function until<Value>(what: string, read: () => Promise<Value> | Value, timeoutMs = 60_000) {
  const deadline = Date.now() + timeoutMs;
  for (let failure: unknown; ; await sleep(25)) {
    try {
      const value = await read();
      if (value) return value;
    } catch (error) {
      failure = error;
    }
    if (Date.now() > deadline) throw new Error(`timed out waiting for ${what}`, { cause: failure });
  }
}

/** The path of a program, if it is installed. */
export function findProgram(name: string) {
  const { stdout } = spawnSync('sh', ['-c', 'PATH=$PATH:/usr/sbin command -v "$0"', name], {
    encoding: 'utf8',
  });
  return stdout?.trim() || undefined;
}

/** For `describe.skipIf`. It says what is skipped, and fails where `OUTCRY_TEST_ALL` forbids skipping. */
export function lacks(what: string, found: unknown) {
  if (found) return false;
  if (process.env.OUTCRY_TEST_ALL) throw new Error(`${what} is not installed, and OUTCRY_TEST_ALL is set`);
  console.warn(`Skipping tests that need ${what}, which is not installed.`);
  return true;
}
