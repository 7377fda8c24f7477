import { spawn } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { CLI, endProcess, removeDir, scratchDir, until } from './processes.js';

export const TOKEN = 'test-admin-token';

const CACHE_DIR = new URL('../../node_modules/.cache/outcry/', import.meta.url).pathname;

/** Creating an embedded database takes seconds, and copying an empty one does not. */
export async function emptyDatabase() {
  const path = join(CACHE_DIR, 'empty-postgres');
  if (existsSync(path)) return path;
  const { PGlite } = await import('@electric-sql/pglite');
  const draft = `${path}-${process.pid}`;
  mkdirSync(CACHE_DIR, { recursive: true });
  await (await PGlite.create(draft)).close();
  if (existsSync(path)) removeDir(draft);
  else renameSync(draft, path);
  return path;
}

/** Calls the API. A string or bytes are sent as they are, and anything else as JSON. */
export function clientFor(url: string, token: string | null = TOKEN) {
  let markets = 0;

  async function send(method: string, path: string, body?: unknown, headers: Record<string, string> = {}) {
    const isRaw = body === undefined || typeof body === 'string' || body instanceof Uint8Array;
    const response = await fetch(url + path, {
      method,
      headers: {
        ...(token && { authorization: `Bearer ${token}` }),
        'content-type': 'application/json',
        ...headers,
      },
      body: isRaw ? (body as string) : JSON.stringify(body),
    });
    const text = await response.text();
    const isJson = text !== '' && response.headers.get('content-type')?.includes('json');
    return {
      status: response.status,
      headers: response.headers,
      body: (isJson ? JSON.parse(text) : text) as any,
    };
  }

  /** The body of an answer that must be a success. */
  async function call(method: string, path: string, body?: unknown, headers?: Record<string, string>) {
    const answer = await send(method, path, body, headers);
    if (answer.status >= 300)
      throw new Error(`${method} ${path}: ${answer.status} ${JSON.stringify(answer.body)}`);
    return answer.body;
  }

  /** Makes a market with no holdout and no scheduled refits, and returns its path. */
  async function createMarket(settings: object = {}, name = `m${++markets}-${Date.now().toString(36)}`) {
    await call('PUT', `/v1/markets/${name}`, { holdout: 0, refit: false, ...settings });
    return `/v1/markets/${name}`;
  }

  /** Starts a job by POST, and returns it once it has succeeded or failed. */
  async function runJob(path: string, body: object = {}, timeoutMs = 100_000) {
    const { id } = await call('POST', path, body);
    const ended = async () => {
      const job = await call('GET', `${path}/${id}`);
      return ['succeeded', 'failed'].includes(job.status) && job;
    };
    return until(`${path}/${id}`, ended, timeoutMs);
  }

  function importCsv(market: string, csv: string | Uint8Array, query = '') {
    return call('POST', `${market}/samples${query}`, csv, { 'content-type': 'text/csv' });
  }

  return { url, token, send, call, createMarket, runJob, importCsv };
}

/** Runs the built service as a process of its own: on a new embedded database, unless `env` names one. */
export async function startServer(env: Record<string, string> = {}, nodeOptions: string[] = []) {
  const dataDir = env.DATA_DIR ?? scratchDir();
  if (!env.DATA_DIR && !env.DATABASE_URL)
    cpSync(await emptyDatabase(), join(dataDir, 'postgres'), { recursive: true });
  const child = spawn(process.execPath, [...nodeOptions, CLI, 'serve'], {
    env: { PATH: process.env.PATH, PORT: '0', ADMIN_TOKEN: TOKEN, DATA_DIR: dataDir, ...env },
  });
  const output = { stdout: '', stderr: '' };
  child.stderr.on('data', (chunk) => (output.stderr = output.stderr.slice(-1e6) + chunk));
  const url = await new Promise<string>((resolve, reject) => {
    child.stdout.on('data', (chunk) => {
      const address = /listening on (\S+)/.exec((output.stdout += chunk));
      if (address) resolve(address[1]);
    });
    child.on('close', () => reject(new Error(`the service did not start: ${output.stderr}`)));
  });
  return {
    ...clientFor(url, env.ADMIN_TOKEN ?? TOKEN),
    dataDir,
    output,
    pid: child.pid!,
    /** Leaves the data folder for another start. */
    kill: (signal: NodeJS.Signals = 'SIGKILL') => endProcess(child, signal),
    async stop() {
      await endProcess(child, 'SIGTERM');
      removeDir(dataDir);
    },
  };
}

export type Server = Awaited<ReturnType<typeof startServer>>;
