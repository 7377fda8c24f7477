import type { Tls } from './tls.js';

/** What `DATABASE_URL` says. Its parameters mean what they do in libpq, and `schema` what it does in Prisma. */
export interface DatabaseUrl {
  /** A URL for each host, without the parameters that are read here. */
  urls: string[];
  /** The ways to connect, in the order to try them. Undefined is without TLS. */
  tlsChoices: (Tls | undefined)[];
  /** A schema that is made if it is missing. */
  schema?: string;
  searchPath?: string;
}

const PARTS = /^(postgres(?:ql)?:\/\/(?:[^/?]*@)?)([^/?]*)([^?]*)\??(.*)$/s;
/** A word of `options`, in which a backslash keeps a space. */
const SEARCH_PATH_OPTION = /(?:^|\s)(?:-c\s*|--)search[_-]path=((?:\\.|\S)*)/gi;
const MODES = ['disable', 'allow', 'prefer', 'require', 'verify-ca', 'verify-full'];
/** The spellings of `pg` and of JDBC. */
const MODE_ALIASES: Record<string, string> = {
  'no-verify': 'require',
  true: 'verify-full',
  1: 'verify-full',
  false: 'disable',
  0: 'disable',
};

type Take = (name: string) => string | undefined;

export function parseDatabaseUrl(url: string, environment: NodeJS.ProcessEnv): DatabaseUrl {
  const [, start, hostList, path, query] = PARTS.exec(url.trim())!;
  const parameters = new URLSearchParams(query);
  const take: Take = (name) => {
    const value = parameters.getAll(name).at(-1);
    parameters.delete(name);
    return value || undefined;
  };
  const hosts = hostList.split(',');
  // The message must not quote the URL, which may hold a password.
  if (start.includes('#') || hosts.some((host) => !URL.canParse(`${start}${host || 'localhost'}${path}`))) {
    throw new Error('DATABASE_URL is not a valid URL: in a password, write # as %23, / as %2F and ? as %3F');
  }
  const isSocket = /^(\/|%2F)/i.test(parameters.get('host') || hostList || environment.PGHOST || '');
  const tlsChoices = tlsChoicesOf((name) => take(name) ?? environment[`PG${name.toUpperCase()}`]);
  const schema = take('schema');
  let searchPath = take('search_path') ?? take('currentSchema');
  // PgBouncer refuses or drops a search path that comes as an option, so Outcry applies it itself.
  const options = take('options')?.replace(SEARCH_PATH_OPTION, (_, value: string) => {
    searchPath = value.replaceAll(/\\(.)/g, '$1');
    return '';
  });
  if (options?.trim()) parameters.set('options', options.trim());
  return {
    urls: hosts.map((host) => `${start}${host}${path}?${parameters.toString()}`),
    tlsChoices: isSocket ? [undefined] : tlsChoices,
    schema,
    searchPath,
  };
}

function tlsChoicesOf(take: Take): DatabaseUrl['tlsChoices'] {
  const [sslmode, ssl, root, certFile, keyFile, passphrase] = [
    'mode',
    '',
    'rootcert',
    'cert',
    'key',
    'password',
  ].map((name) => take(`ssl${name}`) || undefined);
  if (!certFile !== !keyFile) {
    throw new Error('DATABASE_URL needs both sslcert and sslkey, or neither. A CA is given as sslrootcert');
  }
  const spelling = sslmode ?? ssl ?? (root ? 'verify-full' : certFile ? 'require' : 'prefer');
  const mode = MODE_ALIASES[spelling] ?? spelling;
  if (!MODES.includes(mode)) throw new Error(`sslmode in DATABASE_URL must be one of ${MODES.join(', ')}`);
  if (mode === 'disable') return [undefined];
  // Anyone can get a certificate from a public CA, so it proves nothing without the name.
  const checksName = mode === 'verify-full' || root === 'system';
  if (mode === 'verify-ca' && !root) throw new Error('sslmode=verify-ca in DATABASE_URL needs sslrootcert');
  const tls: Tls = {
    checks: checksName ? 'name' : root && spelling !== 'no-verify' ? 'issuer' : 'nothing',
    caFile: root === 'system' ? undefined : root,
    certFile,
    keyFile,
    passphrase,
  };
  return mode === 'prefer' ? [tls, undefined] : mode === 'allow' ? [undefined, tls] : [tls];
}
