import { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Dispatcher, request } from 'undici';
import { Problem, PROBLEM_STATUS, type ProblemBody } from '../../../core/base/problem.js';
import type { BaseSettings } from '../../../core/contracts/settings.js';
import type { ServerFlags } from './flags.js';
import { showProgress } from './output.js';

/** What the routes of refits and audits have in common. */
export interface JobStatus {
  status: 'queued' | 'running' | 'succeeded' | 'failed';
  progress?: number;
  stage?: string | null;
}

export interface MarketView extends BaseSettings {
  samples: number;
  activeModel: number | null;
}

const BUSY_RETRIES_MAX = 5;

export function marketPath(market: string): string {
  return `/v1/markets/${encodeURIComponent(market)}`;
}

/** Calls a running server. A refusal is thrown as the `Problem` that the server sent. */
export class ServerClient {
  private readonly url: string;
  private readonly token: string;

  constructor({ url, token }: ServerFlags) {
    if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) {
      throw new Problem('invalid-input', `--url must be like http://127.0.0.1:3000, not ${url}`);
    }
    if (!token?.trim()) throw new Problem('unauthenticated', 'set OUTCRY_TOKEN, or give --token');
    this.url = url.replace(/\/+$/, '');
    this.token = token.trim();
  }

  /** Sends and receives JSON. While the server asks for a later try, it tries again. */
  async call<Answer>(method: Dispatcher.HttpMethod, path: string, body?: unknown): Promise<Answer> {
    const content = body === undefined ? undefined : { type: 'application/json', body: JSON.stringify(body) };
    for (let retries = 0; ; retries++) {
      const response = await this.send(method, path, content);
      const waitSeconds = Number(response.headers['retry-after']);
      if (!(waitSeconds <= 30) || retries === BUSY_RETRIES_MAX) return this.answerOf(response);
      await response.body.dump();
      showProgress(undefined, 'the server is busy');
      await sleep(waitSeconds * 1000);
    }
  }

  async uploadCsv<Answer>(path: string, bytes: AsyncIterable<Uint8Array>): Promise<Answer> {
    return this.answerOf(await this.send('POST', path, { type: 'text/csv', body: Readable.from(bytes) }));
  }

  async download(path: string): Promise<Uint8Array> {
    const response = await this.send('GET', path);
    return response.statusCode === 200 ? response.body.bytes() : this.answerOf(response);
  }

  /** Reads a market, creating it with these settings if there is none. */
  ensureMarket(market: string, settings: object): Promise<MarketView> {
    return this.call<MarketView>('GET', marketPath(market)).catch((error: unknown) => {
      if (!(error instanceof Problem) || error.code !== 'not-found') throw error;
      return this.call<MarketView>('PUT', marketPath(market), settings);
    });
  }

  /** Follows a job, showing its progress, until it has succeeded or failed. */
  async awaitJob<Job extends JobStatus>(path: string): Promise<Job> {
    for (let waitMs = 50; ; waitMs = Math.min(1000, waitMs * 1.3)) {
      const job = await this.call<Job>('GET', path);
      if (job.status === 'succeeded' || job.status === 'failed') return job;
      showProgress(job.progress, job.stage ?? job.status);
      await sleep(waitMs);
    }
  }

  private async send(
    method: Dispatcher.HttpMethod,
    path: string,
    content?: { type: string; body: string | Readable },
  ): Promise<Dispatcher.ResponseData> {
    const headers = { authorization: `Bearer ${this.token}`, 'content-type': content?.type };
    try {
      return await request(this.url + path, { method, headers, body: content?.body });
    } catch (error) {
      const { code, message } = error as NodeJS.ErrnoException;
      const fix = 'Start one with `outcry serve`, or set OUTCRY_URL';
      throw new Problem('invalid-input', `no answer from ${this.url} (${message || code}). ${fix}`);
    }
  }

  private async answerOf<Answer>({ statusCode, headers, body }: Dispatcher.ResponseData): Promise<Answer> {
    const text = await body.text();
    const answer: unknown =
      String(headers['content-type']).includes('json') && text ? JSON.parse(text) : undefined;
    if (statusCode < 300 && (answer !== undefined || text === '')) return answer as Answer;
    const { code, detail } = (answer ?? {}) as Partial<ProblemBody>;
    if (code && detail && Object.hasOwn(PROBLEM_STATUS, code)) throw new Problem(code, detail);
    throw new Problem(
      'invalid-input',
      `${this.url} answered ${statusCode}, and not as Outcry does. Check the address`,
    );
  }
}
