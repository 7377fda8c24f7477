import { type ChildProcess, fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, statfsSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { log } from '../../runtime/log.js';

const RESTART_PAUSE_MS = 500;
/** A new database, or recovery and a new log file, needs about this much. PGlite does not say why it failed. */
const ROOM_TO_START_BYTES = 64 * 1024 * 1024;

export function embeddedDirectoryIn(dataDir: string): string {
  return join(dataDir, 'postgres');
}

/** Keeps the embedded database's process running. It listens in a folder that only this user can enter. */
export class EmbeddedPostgres {
  readonly socketDir = mkdtempSync(join(tmpdir(), 'outcry-'));
  private host?: ChildProcess;
  private stopping = false;

  constructor(private readonly dataDir: string) {}

  async start(): Promise<void> {
    try {
      await this.launch();
    } catch (error) {
      rmSync(this.socketDir, { recursive: true, force: true });
      throw error;
    }
  }

  private async launch(): Promise<void> {
    mkdirSync(this.dataDir, { recursive: true, mode: 0o700 });
    const socketPath = join(this.socketDir, '.s.PGSQL.5432');
    const host = fork(new URL('host.js', import.meta.url), [resolve(this.dataDir), socketPath], {
      execArgv: [],
    });
    this.host = host;
    const [news] = await Promise.race([once(host, 'message'), once(host, 'exit')]);
    if (news === 'locked') {
      // A host that is disconnected removes the socket's folder, which the next try needs.
      host.kill('SIGKILL');
      throw new Error(`another process is using ${this.dataDir}: stop it, or set DATA_DIR to another folder`);
    }
    if (news !== 'ready') {
      const { bavail, bsize } = statfsSync(this.dataDir);
      const cause = bavail * bsize < ROOM_TO_START_BYTES ? ': its disk is full' : '';
      throw new Error(`the embedded database in ${this.dataDir} could not be opened${cause}`);
    }
    host.once('exit', () => void this.restart());
  }

  async stop(): Promise<void> {
    this.stopping = true;
    if (!this.host?.connected) return;
    this.host.send('stop');
    await once(this.host, 'exit');
  }

  private async restart(): Promise<void> {
    while (!this.stopping) {
      log.error('the embedded database stopped, and is being started again');
      try {
        return await this.launch();
      } catch (err) {
        log.error({ err }, 'the embedded database did not start');
        await sleep(RESTART_PAUSE_MS);
      }
    }
  }
}
