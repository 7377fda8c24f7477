// Run by `npm run test:package`, apart from the rest, because it installs from the registry. It tests what is committed.
import { execFileSync, spawn } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { uniformLog } from '../support/bids.js';
import { freePort, removeDir, scratchDir, until } from '../support/processes.js';
import { clientFor, TOKEN } from '../support/server.js';

const dir = scratchDir();
afterAll(() => removeDir(dir));

// As a user's shell has it, without what `npm run` adds.
const env = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^npm_(package|lifecycle|config_(local_prefix|allow|omit))/.test(name),
  ),
);
const run = (cwd: string, command: string, ...args: string[]) =>
  execFileSync(command, args, { cwd, env, encoding: 'utf8', stdio: 'pipe' });

const install = (cwd: string, source: string) =>
  run(cwd, 'npm', 'install', '--no-audit', '--no-fund', '--prefer-offline', '--prefix', '.', source);

const INSTALLS: Record<string, (cwd: string) => unknown> = {
  'from a tarball': (cwd) => {
    const packed = run('.', 'npm', 'pack', '--ignore-scripts', '--silent', '--pack-destination', dir);
    install(cwd, join(dir, packed.trim().split('\n').at(-1)!));
  },
  'from a git URL': (cwd) =>
    install(cwd, `git+file://${process.cwd()}#${run('.', 'git', 'rev-parse', 'HEAD').trim()}`),
  'as the image has it': (cwd) => {
    run('.', 'cp', '-R', 'package.json', 'package-lock.json', 'node_modules', 'migrations', 'dist', cwd);
    run(cwd, resolve('scripts/keep-runtime-modules.sh'));
    expect(existsSync(join(cwd, 'node_modules', 'prisma'))).toBe(false);
  },
};

/** Values follow a feature, so that the refit needs ONNX Runtime. */
function logWithFeature() {
  const [header, ...rows] = uniformLog(2000).split('\n');
  return [header.replace('signal', 'weight'), ...rows].join('\n');
}

test.each(Object.entries(INSTALLS))(
  'installed %s, it serves, learns and exports its library',
  { timeout: 600_000 },
  async (name, installIn) => {
    const cwd = join(dir, name.replaceAll(' ', '-'));
    mkdirSync(cwd);
    installIn(cwd);
    const PORT = String(await freePort());
    const [program, ...entry] = existsSync(join(cwd, 'dist'))
      ? ['node', 'dist/apps/cli/main.js']
      : ['npx', '--no', 'outcry'];
    const serving = spawn(program, [...entry, 'serve'], {
      cwd,
      env: { ...env, PORT, ADMIN_TOKEN: TOKEN },
      detached: true,
      stdio: 'ignore',
    });
    try {
      const api = clientFor(`http://127.0.0.1:${PORT}`);
      await until('the service', () => api.call('GET', '/health/ready'));
      const market = await api.createMarket();
      await api.importCsv(market, logWithFeature());
      expect(await api.runJob(`${market}/refits`)).toMatchObject({ promoted: true });
      expect((await api.call('GET', `${market}/models/1`)).hasNetwork).toBe(true);
      const auction = { id: 'a', features: { weight: 3 }, bids: [{ bidder: 'a', price: 9 }] };
      expect((await api.call('POST', `${market}/auctions`, auction)).winners[0].payment).toBeGreaterThan(2);
      expect(await api.call('GET', '/console/')).toContain('<script');

      const examples = [...readFileSync('docs/library.md', 'utf8').matchAll(/^```js\n(.*?)^```/gms)].map(
        ([, code]) => code,
      );
      writeFileSync(join(cwd, 'bids.csv'), uniformLog());
      writeFileSync(join(cwd, 'examples.mjs'), examples.join('\n'));
      const printed = execFileSync('node', ['examples.mjs'], {
        cwd,
        env: { ...env, OUTCRY_URL: api.url, OUTCRY_TOKEN: TOKEN },
        encoding: 'utf8',
      });
      expect(printed.match(/payment: 2\.1/g)).toHaveLength(2);
    } finally {
      process.kill(-serving.pid!, 'SIGKILL');
    }
  },
);
