import { execFileSync } from 'node:child_process';
import { copyFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { readConfig } from '../../../dist/platform/config/config.js';
import { connect } from '../../../dist/platform/database/connect.js';
import { parseDatabaseUrl } from '../../../dist/platform/database/server/url.js';
import { Sql } from '../../../dist/platform/database/sql.js';
import { uniformLog } from '../../support/bids.js';
import {
  hasPostgres,
  type Postgres,
  queryOnce,
  startPostgres,
  unprivilegedDir,
} from '../../support/postgres.js';
import { findProgram, lacks, removeDir } from '../../support/processes.js';
import { startServer } from '../../support/server.js';

const PASSWORD = 'p@ss/w#rd?%41';
const RULES = [
  'host all postgres all trust',
  'hostssl all secure all scram-sha-256',
  'hostssl all holder all cert',
  'hostnossl all plain all trust',
];

describe.skipIf(lacks('Postgres and OpenSSL', hasPostgres && findProgram('openssl')))('a private CA', () => {
  const owner = unprivilegedDir();
  const file = (name: string) => join(owner.cwd, name);
  let postgres: Postgres;

  function certify(name: string, ...flags: string[]) {
    const request = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -keyout ${name}.key -out ${name}.crt`;
    execFileSync('openssl', [...request.split(' '), '-subj', `/CN=${name}`, ...flags], {
      ...owner,
      stdio: 'pipe',
    });
  }

  beforeAll(async () => {
    const signed = ['-CA', 'ca.crt', '-CAkey', 'ca.key'];
    for (const name of ['ca', 'other']) certify(name, '-nodes');
    certify('localhost', '-nodes', ...signed, '-addext', 'subjectAltName=DNS:localhost');
    certify('holder', '-passout', 'pass:sesame', ...signed);
    writeFileSync(file('hba.conf'), RULES.join('\n'));
    postgres = await startPostgres({
      ssl: 'on',
      ssl_cert_file: file('localhost.crt'),
      ssl_key_file: file('localhost.key'),
      ssl_ca_file: file('ca.crt'),
      hba_file: file('hba.conf'),
    });
    await queryOnce(
      postgres.urlOf('postgres'),
      `CREATE USER secure PASSWORD '${PASSWORD}'; CREATE USER holder; CREATE USER plain; CREATE SCHEMA AUTHORIZATION holder`,
    );
  });
  afterAll(async () => {
    await postgres.stop();
    removeDir(owner.cwd);
  });

  /** The certificate names localhost, and not its address. */
  const urlOf = (userAtHost: string, query: string) =>
    `postgresql://${userAtHost.replace('@', `:${encodeURIComponent(PASSWORD)}@`)}:${postgres.port}/postgres?${query.replaceAll('~', `${owner.cwd}/`)}`;

  async function open(DATABASE_URL: string) {
    const sql = new Sql((await connect(readConfig({ DATABASE_URL }))).connection);
    onTestFinished(() => sql.close());
    return sql;
  }

  test.each([
    ['secure@localhost', 'sslmode=verify-full&sslrootcert=~ca.crt', true],
    ['secure@localhost', 'ssl=true&sslrootcert=~ca.crt', true],
    ['secure@127.0.0.1', 'sslmode=verify-ca&sslrootcert=~ca.crt', true],
    ['secure@127.0.0.1', 'sslmode=require', true],
    ['secure@127.0.0.1', 'sslmode=require&channel_binding=require&options=-c%20work_mem%3D8MB', true],
    ['secure@127.0.0.1', 'sslmode=require&uselibpqcompat=true&supa=base-pooler.x&connect_timeout=15', true],
    ['secure@127.0.0.1', 'sslmode=no-verify', true],
    ['secure@127.0.0.1', 'sslmode=allow', true],
    ['secure@127.0.0.1', '', true],
    ['plain@127.0.0.1', '', false],
    ['postgres@127.0.0.1', 'sslmode=disable', false],
  ])('%s connects with "%s"', async (userAtHost, query, ssl) => {
    const sql = await open(urlOf(userAtHost, query));
    expect(await sql.query('SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()')).toEqual([{ ssl }]);
  });

  test.each([
    ['postgres@localhost', 'sslmode=verify-full', 'as sslrootcert'],
    ['postgres@localhost', 'sslrootcert=system', 'as sslrootcert'],
    ['postgres@localhost', 'sslmode=require&sslrootcert=~other.crt', 'as sslrootcert'],
    ['postgres@127.0.0.1', 'sslmode=verify-full&sslrootcert=~ca.crt', "use the certificate's host name"],
    ['postgres@localhost', 'sslrootcert=~missing.crt', "missing.crt': check sslrootcert"],
    ['plain@localhost', 'sslmode=require', 'pg_hba.conf'],
    ['holder@localhost', 'sslmode=require', 'valid client certificate'],
    ['holder@localhost', 'sslcert=~holder.crt&sslkey=~holder.key&sslpassword=wrong', 'decrypt'],
  ])('%s is refused with "%s"', async (userAtHost, query, reason) => {
    const failure = await open(urlOf(userAtHost, query)).catch((error) => error);
    expect(failure.cause.message).toContain(reason);
  });

  test('a missing password is asked for in plain words', async () => {
    const failure = await open(`postgresql://secure@localhost:${postgres.port}/postgres`).catch(
      (error) => error,
    );
    expect(failure.cause.message).toContain('asks for a password');
  });

  test('a renewed file is used by the next connection', async () => {
    copyFileSync(file('ca.crt'), file('renewed.crt'));
    const sql = await open(urlOf('secure@localhost', 'sslrootcert=~renewed.crt'));
    copyFileSync(file('other.crt'), file('renewed.crt'));
    await expect(sql.query('SELECT')).rejects.toThrow('cannot be reached');
    copyFileSync(file('ca.crt'), file('renewed.crt'));
    expect(await sql.query('SELECT')).toHaveLength(1);
  });

  test('the service and its jobs sign in with a client certificate', async () => {
    const server = await startServer({
      DATABASE_URL: urlOf('holder@localhost', 'sslcert=~holder.crt&sslkey=~holder.key&sslpassword=sesame'),
      PGSSLMODE: 'verify-full',
      PGSSLROOTCERT: file('ca.crt'),
    });
    onTestFinished(() => server.stop());
    const market = await server.createMarket();
    await server.importCsv(market, uniformLog());
    expect(await server.runJob(`${market}/refits`)).toMatchObject({ status: 'succeeded' });
  });
});

test.each([
  ['postgres://u:se#cret@host/db', 'write # as %23'],
  ['postgres://u:se/cret@host/db', 'write # as %23'],
  ['postgres://u:secret@host/db?sslmode=required', 'must be one of'],
  ['postgres://u:secret@host/db?sslmode=verify-ca', 'needs sslrootcert'],
  ['postgres://u:secret@host/db?sslcert=ca.crt', 'both sslcert and sslkey'],
])('%s is refused without being quoted', (url, advice) => {
  expect(() => parseDatabaseUrl(url, {})).toThrow(advice);
  expect(() => parseDatabaseUrl(url, {})).not.toThrow('cret');
});

test('a Unix socket takes no TLS, and the options of a provider are passed on', () => {
  const url =
    'postgres://u@/db?host=/cloudsql/a:b:c&sslmode=require&options=endpoint%3Dx%20--search-path%3Dapp';
  expect(parseDatabaseUrl(url, {})).toEqual({
    urls: ['postgres://u@/db?host=%2Fcloudsql%2Fa%3Ab%3Ac&options=endpoint%3Dx'],
    tlsChoices: [undefined],
    searchPath: 'app',
  });
});
