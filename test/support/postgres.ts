import { execFileSync, spawn, spawnSync, type ChildProcess } from 'node:child_process';
import { chownSync, existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import pg from 'pg';
import { endProcess, findProgram, freePort, removeDir, scratchDir, until } from './processes.js';

const binDir = spawnSync('pg_config', ['--bindir'], { encoding: 'utf8' }).stdout?.trim();
export const hasPostgres = Boolean(binDir) && existsSync(join(binDir, 'initdb'));

/** Postgres and PgBouncer refuse to run as root. */
export function unprivilegedDir(parent?: string) {
  const cwd = scratchDir(parent);
  if (process.getuid?.() !== 0) return { cwd };
  const [uid, gid] = ['-u', '-g'].map((flag) =>
    Number(execFileSync('id', [flag, 'nobody'], { encoding: 'utf8' })),
  );
  chownSync(cwd, uid, gid);
  return { cwd, uid, gid };
}

export async function queryOnce(url: string, text: string, values?: unknown[]) {
  const client = new pg.Client({ connectionString: url });
  client.on('error', () => {});
  await client.connect();
  try {
    return (await client.query(text, values)).rows;
  } finally {
    await client.end();
  }
}

/** A Postgres server of its own, with durability on. Given a primary's port, it is a standby of that one. */
export async function startPostgres(
  settings: Record<string, string> = {},
  parentDir?: string,
  primaryPort?: number,
) {
  const owner = unprivilegedDir(parentDir);
  const port = await freePort();
  const urlOf = (database: string, atPort = port) => `postgres://postgres@127.0.0.1:${atPort}/${database}`;
  const [program, ...flags] = primaryPort
    ? ['pg_basebackup', '-d', urlOf('postgres', primaryPort), '--write-recovery-conf', '--checkpoint=fast']
    : ['initdb', '-U', 'postgres', '-A', 'trust', '-E', 'UTF8', '--no-locale'];
  execFileSync(join(binDir, program), ['-D', 'data', '--no-sync', ...flags], owner);
  const options = Object.entries({ port, unix_socket_directories: owner.cwd, ...settings }).map(
    ([name, value]) => `--${name}=${value}`,
  );
  let server: ChildProcess | undefined;
  let databases = 0;
  const start = () =>
    until('Postgres', () => {
      // After a crash it refuses to start until the last of its old processes has gone.
      if (server?.exitCode !== null || server.signalCode) {
        server = spawn(join(binDir, 'postgres'), ['-D', 'data', ...options], { ...owner, stdio: 'ignore' });
      }
      return queryOnce(urlOf('postgres'), 'SELECT 1');
    });
  await start();
  return {
    port,
    urlOf,
    start,
    /** An immediate shutdown: nothing is flushed, and the next start replays the log. */
    crash: () => endProcess(server!, 'SIGQUIT'),
    async createDatabase() {
      const name = `outcry_${++databases}`;
      await queryOnce(urlOf('postgres'), `CREATE DATABASE ${name}`);
      return urlOf(name);
    },
    async stop() {
      await endProcess(server!, 'SIGQUIT');
      removeDir(owner.cwd);
    },
  };
}

export type Postgres = Awaited<ReturnType<typeof startPostgres>>;

export const pgBouncerPath = findProgram('pgbouncer');

/** PgBouncer in transaction mode, with so few server connections that clients must share them. */
export async function startPgBouncer(postgres: { port: number }, user = 'postgres') {
  const owner = unprivilegedDir();
  const port = await freePort();
  const settings = [
    'listen_addr=127.0.0.1',
    `listen_port=${port}`,
    'unix_socket_dir=',
    'auth_type=any',
    'pool_mode=transaction',
    'default_pool_size=3',
  ];
  const databases = `* = host=127.0.0.1 port=${postgres.port} user=${user}`;
  writeFileSync(
    join(owner.cwd, 'pgbouncer.ini'),
    ['[databases]', databases, '[pgbouncer]', ...settings].join('\n'),
  );
  const server = spawn(pgBouncerPath!, ['pgbouncer.ini'], { ...owner, stdio: 'ignore' });
  await until('PgBouncer', () => queryOnce(`postgres://${user}@127.0.0.1:${port}/postgres`, 'SELECT 1'));
  return {
    through: (url: string) => url.replace(`:${postgres.port}/`, `:${port}/`),
    async stop() {
      await endProcess(server, 'SIGKILL');
      removeDir(owner.cwd);
    },
  };
}
