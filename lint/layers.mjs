// The architecture, as a lint rule. Each folder lists what it holds from the bottom up, and an import may only point
// downwards. '.' stands for the folder's own files. An order admits no ring of folders, at any depth.
import { dirname, join, relative, sep } from 'node:path';
import { fileURLToPath } from 'node:url';

export const LAYERS = {
  '.': ['core', 'files', 'platform', 'service', 'transports', 'apps'],

  core: [
    'base',
    'samples',
    'neural',
    'contracts',
    'learning',
    'billing',
    'formats',
    'sales',
    'campaigns',
    'bidding',
    'analysis',
  ],
  'core/learning': ['.', 'experiments', 'audit'],
  'core/formats': ['single-price', 'multi-unit', 'bundles', 'procurement', '.'],
  'core/formats/single-price': [
    'terms',
    'best-set',
    'clearing',
    'model',
    'learning',
    'paper',
    'signals',
    'first-price',
    '.',
  ],
  'core/formats/bundles': ['mechanisms', 'learning', 'networks', '.'],
  'core/formats/procurement': ['mechanisms', 'learning', '.'],
  'core/analysis': ['simulation', 'backtest', 'preview'],

  files: ['.', 'logs', 'output'],

  platform: ['runtime', 'config', 'database', 'auth', 'http'],
  'platform/database': ['generated', 'embedded', 'server', '.'],

  service: [
    'markets',
    'publishers',
    'jobs',
    'journal',
    'books',
    'autobidders',
    'campaigns',
    'auctions',
    'events',
    'history',
    'sales',
    'samples',
    'learning',
    'reports',
    'retention',
    'upgrade',
    '.',
  ],

  transports: ['rest', 'kafka', 'openrtb', 'prebid', 'topsort'],
  'transports/openrtb': ['protocol', 'privacy', 'sale', 'bidders', '.'],

  apps: ['client', 'library', 'server', 'demo', 'cli', 'console'],
  'apps/client': ['generated', '.'],
  'apps/cli': ['shared', 'actions', '.'],
  'apps/console': ['shared', 'parts', 'formats', 'pages', '.'],
  'apps/console/parts': ['.', 'upload'],
  'apps/console/formats': ['single-price', 'multi-unit', 'bundles', 'procurement', '.'],
  'apps/console/pages': [
    'models',
    'settings',
    'overview',
    'auctions',
    'data',
    'markets',
    'keys',
    'autobidders',
    'campaigns',
    'partners',
    'publishers',
    'sales',
    '.',
  ],
};

const SOURCE_DIR = fileURLToPath(new URL('../src', import.meta.url));

/** Why one folder of the source may not import from another, if it may not. */
export function objectionTo(importer, imported) {
  const [from, to] = [importer, imported].map((folder) => [...folder.split('/').filter(Boolean), '.']);
  const depth = from.findIndex((name, at) => name !== to[at]);
  if (depth < 0) return undefined;
  const parent = from.slice(0, depth).join('/') || '.';
  const [above, below] = [from, to].map((names) => (LAYERS[parent] ?? []).indexOf(names[depth]));
  if (above < 0 || below < 0)
    return `List ${from[depth]} and ${to[depth]} under ${parent} in lint/layers.mjs.`;
  return above > below ? undefined : `${importer} is below ${imported}, and may not import from it.`;
}

function create(context) {
  const folderOf = (file) => relative(SOURCE_DIR, dirname(file)).replaceAll(sep, '/');
  const check = ({ source }) => {
    if (!source?.value?.startsWith('.')) return;
    const imported = join(dirname(context.filename), source.value);
    const message = objectionTo(folderOf(context.filename), folderOf(imported));
    if (message) context.report({ node: source, message });
  };
  return {
    ImportDeclaration: check,
    ImportExpression: check,
    ExportNamedDeclaration: check,
    ExportAllDeclaration: check,
  };
}

export default { meta: { name: 'layers' }, rules: { 'import-downwards': { create } } };
