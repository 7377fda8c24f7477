import { randomUUID } from 'node:crypto';
import { decode, encode } from '@msgpack/msgpack';
import { Injectable } from '@nestjs/common';
import { LIMITS } from '../../core/base/limits.js';
import { Problem } from '../../core/base/problem.js';
import { type Account, type Bid, newAccount, type Outcome } from '../../core/bidding/autobidder/account.js';
import type { Tables } from '../../core/bidding/autobidder/learner.js';
import { type AutobidderSettings, type Plan, planOf } from '../../core/bidding/autobidder/settings.js';
import { Database } from '../../platform/database/database.js';
import type { Queries } from '../../platform/database/sql.js';

/** A round of an auction that runs elsewhere. */
export interface Round {
  round: string;
  state: 'open' | 'settled' | 'withdrawn';
  bid: Bid;
  /** What was reported, and the answer to it. */
  outcome?: { reported: Outcome; answer: { spent: number; payment: number } };
}

export interface Autobidder {
  name: string;
  revision: string;
  settings: AutobidderSettings;
  plan: Plan;
  account: Account;
  /** Those that were asked for and exist, by id. */
  rounds: Map<string, Round>;
}

/** What a change leaves to be written. */
export interface Change<Result> {
  result: Result;
  changed: Autobidder[];
  /** Written in the same transaction. With false, all is undone and the change is made again. */
  alongside?(transaction: Queries): Promise<boolean>;
}

type StoredAccount = Omit<Account, 'tables' | `${string}Micros`> &
  Record<'spentMicros' | 'heldMicros' | 'valueWonMicros', string>;

interface Row {
  name: string;
  revision: string;
  settings: AutobidderSettings;
  ledger: StoredAccount;
  tables?: Uint8Array;
  rounds?: Round[] | null;
}

class Undone extends Error {}

const LOAD = `SELECT name, revision, settings, ledger, tables,
  (SELECT json_agg(r) FROM autobidder_rounds r WHERE autobidder = $1 AND round = ANY($2)) AS rounds
  FROM autobidders WHERE name = $1`;

const SAVE = `WITH saved AS (
    UPDATE autobidders SET revision = $3, settings = $4, ledger = $5, tables = $6
    WHERE name = $1 AND revision = $2 RETURNING name
  ), rounds AS (
    INSERT INTO autobidder_rounds (autobidder, round, state, bid, outcome)
    SELECT name, r.* FROM saved, json_to_recordset($7) AS r (round text, state text, bid json, outcome json)
    ON CONFLICT (autobidder, round) DO UPDATE SET state = excluded.state, outcome = excluded.outcome, changed_at = now()
    WHERE autobidder_rounds.state <> excluded.state
  ) SELECT name FROM saved`;

export function noSuchAutobidder(name: string): Problem {
  return new Problem('not-found', `there is no autobidder ${name}`);
}

/** The columns `settings`, `ledger` and `tables`. */
function columnsOf(settings: AutobidderSettings, { tables, ...ledger }: Account): unknown[] {
  const bytes = encode(tables);
  return [
    JSON.stringify(settings),
    JSON.stringify(ledger, (_, value) => (typeof value === 'bigint' ? String(value) : value)),
    Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length),
  ];
}

function autobidderOf({ name, revision, settings, ledger, tables: packed, rounds }: Row): Autobidder {
  const tables: Tables = {};
  for (const [table, bytes] of Object.entries(packed ? (decode(packed) as Record<string, Uint8Array>) : {}))
    tables[table] = new Float64Array(new Uint8Array(bytes).buffer);
  const account = {
    ...ledger,
    spentMicros: BigInt(ledger.spentMicros),
    heldMicros: BigInt(ledger.heldMicros),
    valueWonMicros: BigInt(ledger.valueWonMicros),
    tables,
  };
  const byId = new Map(rounds?.map((round) => [round.round, round]));
  return { name, revision, settings, plan: planOf(settings), account, rounds: byId };
}

/** The one way that an autobidder changes. */
@Injectable()
export class AutobidderStore {
  private readonly lastInLine = new Map<string, Promise<unknown>>();

  constructor(private readonly database: Database) {}

  /** False if the name is taken. */
  async create(name: string, settings: AutobidderSettings): Promise<boolean> {
    const created = await this.database.query(
      `INSERT INTO autobidders (name, revision, settings, ledger, tables) VALUES ($1, $2, $3, $4, $5)
       ON CONFLICT DO NOTHING RETURNING name`,
      [name, randomUUID(), ...columnsOf(settings, newAccount())],
    );
    return created.length > 0;
  }

  /** Without their tables, in order of name. With no names, all. */
  async list(names: readonly string[], after: string): Promise<Autobidder[]> {
    const rows = await this.database.query<Row>(
      `SELECT name, revision, settings, ledger FROM autobidders
       WHERE name > $2 AND (cardinality($1::text[]) = 0 OR name = ANY($1)) ORDER BY name LIMIT $3`,
      [names, after, LIMITS.listLengthMax],
    );
    return rows.map(autobidderOf);
  }

  async load(
    names: string[],
    rounds: string[] = [],
    queries: Queries = this.database,
  ): Promise<Map<string, Autobidder>> {
    const found = new Map<string, Autobidder>();
    for (const name of names) {
      const [row] = await queries.query<Row>(LOAD, [name, rounds]);
      if (row) found.set(name, autobidderOf(row));
    }
    return found;
  }

  remove(name: string): Promise<void> {
    return this.inTurn([name], () =>
      this.database.transaction(async (transaction) => {
        const removed = await transaction.query('DELETE FROM autobidders WHERE name = $1 RETURNING name', [
          name,
        ]);
        if (removed.length === 0) throw noSuchAutobidder(name);
        await transaction.query('DELETE FROM autobidder_rounds WHERE autobidder = $1', [name]);
      }),
    );
  }

  /**
   * Reads, lets `make` change what was read, and writes it if nobody else has. So no transaction is open during a solve.
   * After losing a race to another replica it locks the rows first, and so cannot lose again.
   */
  change<Result>(
    names: string[],
    rounds: string[],
    make: (autobidders: Map<string, Autobidder>) => Promise<Change<Result>>,
  ): Promise<Result> {
    const { database } = this;
    const unlocked = async (): Promise<Result> => {
      const change = await make(await this.load(names, rounds));
      const isOneStatement = change.changed.length <= 1 && !change.alongside;
      return isOneStatement
        ? save(database, change)
        : database.transaction((transaction) => save(transaction, change));
    };
    const locked = (): Promise<Result> =>
      database.transaction(async (transaction) => {
        const lock = 'SELECT 1 FROM autobidders WHERE name = ANY($1) ORDER BY name COLLATE "C" FOR UPDATE';
        await transaction.query(lock, [names]);
        return save(transaction, await make(await this.load(names, rounds, transaction)));
      });
    return this.inTurn(names, async () => {
      // The embedded database has no other replica, and a lock there would hold up everything.
      for (let attempt = unlocked; ; attempt = database.connection.embedded ? unlocked : locked) {
        try {
          return await attempt();
        } catch (error) {
          if (!(error instanceof Undone)) throw error;
        }
      }
    });
  }

  /** Within one process, changes to an autobidder take turns rather than race. */
  private async inTurn<Result>(names: string[], work: () => Promise<Result>): Promise<Result> {
    const turn = Promise.allSettled(names.flatMap((name) => this.lastInLine.get(name) ?? [])).then(work);
    for (const name of names) this.lastInLine.set(name, turn);
    try {
      return await turn;
    } finally {
      for (const name of names) if (this.lastInLine.get(name) === turn) this.lastInLine.delete(name);
    }
  }
}

async function save<Result>(queries: Queries, change: Change<Result>): Promise<Result> {
  // In order of name, or two replicas could deadlock.
  for (const { name, revision, settings, account, rounds } of change.changed.toSorted((a, b) =>
    a.name < b.name ? -1 : 1,
  )) {
    const values = [
      name,
      revision,
      randomUUID(),
      ...columnsOf(settings, account),
      JSON.stringify([...rounds.values()]),
    ];
    if ((await queries.query(SAVE, values)).length === 0) throw new Undone();
  }
  if ((await change.alongside?.(queries)) === false) throw new Undone();
  return change.result;
}
