import { hash, randomBytes, randomUUID } from 'node:crypto';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Problem } from '../../core/base/problem.js';
import { Config } from '../config/config.js';
import { textArray } from '../database/binary-arrays.js';
import { Database } from '../database/database.js';
import type { ApiKey } from '../database/generated/client.js';
import { Background, coalesced } from '../runtime/background.js';
import { mapInTurns } from '../runtime/turns.js';
import { Caller, type Right } from './caller.js';

/** What a new key may do. An empty list reaches everything. */
export interface KeyGrant {
  name: string;
  rights: Right[];
  markets?: string[];
  autobidders?: string[];
  bidders?: string[];
  publishers?: string[];
  requestsPerSecond?: number;
}

const KEY_PREFIX = 'outcry_';
const POLL_INTERVAL_MS = 1_000;

/** The driver reads a list as JSON many times quicker than as an array. */
const KEY_ROW = `id, name, token_hash AS "tokenHash", rights, to_json(markets) AS markets, to_json(autobidders) AS autobidders,
  to_json(bidders) AS bidders, to_json(publishers) AS publishers, requests_per_second AS "requestsPerSecond",
  created_at AS "createdAt", revoked_at AS "revokedAt"`;

/** A token holds 192 random bits, so a quick hash is as good as a slow one. */
function hashOf(token: string): string {
  return hash('sha256', token);
}

function callerOf(key: ApiKey): Caller {
  const { name, id, rights, markets, requestsPerSecond, autobidders, bidders, publishers } = key;
  return new Caller(
    `key ${name} (${id})`,
    rights,
    markets,
    requestsPerSecond,
    autobidders,
    bidders,
    publishers,
  );
}

/** API keys, kept in memory so that checking one never waits for the database. */
@Injectable()
export class KeysService implements OnModuleInit {
  private callersByHash = new Map<string, Caller>();
  /** Saves hashing the same header on every request. It holds only valid ones. */
  private readonly callersByHeader = new Map<string, Caller>();
  private fingerprint = '';
  private readonly refresh = coalesced(() => this.load());

  constructor(
    private readonly database: Database,
    private readonly config: Config,
    private readonly background: Background,
  ) {}

  async onModuleInit(): Promise<void> {
    await this.refresh();
    this.background.repeat('reading keys', POLL_INTERVAL_MS, this.refresh);
  }

  knownCaller(header: string): Caller | undefined {
    return this.callersByHeader.get(header);
  }

  async authenticate(header: string): Promise<Caller> {
    const token = /^Bearer +(\S+)$/i.exec(header)?.[1];
    if (!token) throw new Problem('unauthenticated', 'send a token as "Authorization: Bearer TOKEN"');
    const tokenHash = hashOf(token);
    // Another replica may have made the key a moment ago.
    if (!this.callersByHash.has(tokenHash) && token.startsWith(KEY_PREFIX)) await this.refresh();
    const caller = this.callersByHash.get(tokenHash);
    if (!caller) throw new Problem('unauthenticated', 'the token is unknown or revoked');
    this.callersByHeader.set(`Bearer ${token}`, caller);
    return caller;
  }

  async create({
    name,
    rights,
    markets,
    autobidders,
    bidders,
    publishers,
    requestsPerSecond,
  }: KeyGrant): Promise<ApiKey & { token: string }> {
    if (bidders && publishers)
      throw new Problem(
        'invalid-input',
        'a key lists bidders or publishers, not both: make a key for each side',
      );
    const token = KEY_PREFIX + randomBytes(24).toString('hex');
    const [key] = await this.database.query<ApiKey>(
      `INSERT INTO api_keys (id, name, token_hash, rights, markets, autobidders, bidders, publishers, requests_per_second)
       VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) RETURNING ${KEY_ROW}`,
      [
        randomUUID(),
        name,
        hashOf(token),
        rights,
        markets ?? [],
        autobidders ?? [],
        bidders ?? [],
        publishers ?? [],
        requestsPerSecond,
      ],
    );
    return { ...key, token };
  }

  /** Newest first, from the one after the key with the id `after`. */
  list(limit?: number, after?: string): Promise<ApiKey[]> {
    return this.database.query<ApiKey>(
      `SELECT ${KEY_ROW} FROM (
         SELECT * FROM api_keys WHERE $2::text IS NULL OR (created_at, id) < (SELECT created_at, id FROM api_keys WHERE id = $2)
         ORDER BY created_at DESC, id DESC LIMIT $1) page ORDER BY created_at DESC, id DESC`,
      [limit, after],
    );
  }

  async revoke(id: string): Promise<void> {
    const { apiKey } = this.database.prisma;
    if (!(await apiKey.count({ where: { id } }))) throw new Problem('not-found', `there is no key ${id}`);
    await apiKey.updateMany({ where: { id, revokedAt: null }, data: { revokedAt: new Date() } });
    await this.refresh();
  }

  private async load(): Promise<void> {
    const [{ fingerprint }] = await this.database.query<{ fingerprint: string }>(
      `SELECT count(*) || ' ' || count(revoked_at) AS fingerprint FROM api_keys`,
    );
    if (fingerprint === this.fingerprint) return;
    const callers = new Map([[hashOf(this.config.ADMIN_TOKEN!), new Caller('admin', ['admin'])]]);
    const live = await this.database.query<{ token_hash: string }>(
      'SELECT token_hash FROM api_keys WHERE revoked_at IS NULL',
    );
    // A marketplace has a key for each seller, so only new keys are read whole. A kept one keeps its count of requests.
    const newHashes: string[] = [];
    await mapInTurns(live, ({ token_hash: tokenHash }) => {
      const kept = this.callersByHash.get(tokenHash);
      if (kept) callers.set(tokenHash, kept);
      else newHashes.push(tokenHash);
    });
    const added = await this.database.query<ApiKey>(
      `SELECT ${KEY_ROW} FROM api_keys WHERE token_hash = ANY ($1::text[])`,
      [textArray(newHashes, (tokenHash) => tokenHash)],
    );
    await mapInTurns(added, (key) => callers.set(key.tokenHash, callerOf(key)));
    this.callersByHash = callers;
    this.callersByHeader.clear();
    this.fingerprint = fingerprint;
  }
}
