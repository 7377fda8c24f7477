// Files, learning, settings and keys.
import { gzipSync } from 'node:zlib';
import { LIMITS } from '../../dist/core/base/limits.js';
import { exportNetwork } from '../../dist/core/neural/network.js';
import { sqrt } from '../../dist/core/neural/operators.js';
import { input } from '../../dist/core/neural/tensor.js';
import { withJob } from './auctions.js';
import { type Build, type Scene, type Step, withQuery } from './scene.js';
import { csv, list, price, record, type Sizes, text } from './sizes.js';

/** A URL has room to name this many columns. The others that are not features have no heading. */
const IGNORED_COLUMNS = 1_000;

const wideFile = (sizes: Sizes) => {
  const count = sizes.upTo(LIMITS.csvColumnsMax) - 2;
  const [featureCount, ignoredCount] = [LIMITS.featuresPerBidMax, IGNORED_COLUMNS].map((most) =>
    sizes.about(most),
  );
  const headings = list(count, (at) => (at < ignoredCount + featureCount ? `f${at}` : ''));
  const rows = list(300, (at) => [...list(count, (own) => `v${(at + own) % 50}`), at >> 1, price(at)]);
  return {
    query: `dryRun=true${list(ignoredCount, (at) => `&ignore=f${at}`).join('')}`,
    body: csv(`${headings.join()},auction_id,price`, rows),
  };
};

const files: Scene = {
  settings: {},
  steps: [
    ['Files_outline', (sizes) => ({ body: wideFile(sizes).body })],
    ['Imports_import wide', wideFile],
    [
      'Imports_import long and compressed',
      (sizes) => {
        const rows = list(sizes.about(500_000), (at) => [at >> 2, `b${at % 100_003}`, 1 + (at % 7)]);
        return { body: gzipSync(csv('auction_id,bidder_id,price', rows)) };
      },
    ],
    'Imports_list',
    ['Imports_read', (_, { answerOf }) => ({ params: { id: answerOf('Imports_list').imports[0].id } })],
    'Imports_withdraw',
  ],
};

/** A job that has ended can no longer be cancelled, so this starts another. */
const cancelling = (operation: string, path: string): Step => [
  operation,
  async (_, { server, market }) => ({
    params: { id: (await server.call('POST', `${market}/${path}`, {})).id },
  }),
];

/** Jobs run in other processes, so what counts here is how large a model the service must load and show. */
const learning: Scene = {
  settings: { promote: 'manual' },
  steps: [
    [
      'Imports_import',
      (sizes) => ({
        body: csv(
          'auction_id,bidder_id,price,signal',
          list(sizes.about(6_000), (at) => [at >> 2, `b${at % 1_000}`, price(at), price(at) + (at % 50)]),
        ),
      }),
    ],
    'Refits_learners',
    withJob('Refits_start', 'refits', () => ({})),
    'Refits_read',
    'Refits_list',
    ['Models_activate', () => ({ params: { version: 1 } })],
    'Models_read',
    'Models_list',
    'Previews_preview',
    withJob('Audits_start', 'audits', () => ({ auctions: 20 })),
    'Audits_read',
    'Audits_page',
    'Audits_list',
    withJob('Networks_upload', 'refits', () => exportNetwork({ out: sqrt(input('signal', ['N', 1])) }, {})),
    ['Networks_download', () => ({ params: { version: 2 } })],
    ['Models_activate with a network', () => ({})],
    [
      'Auctions_single with a network',
      (sizes) => {
        const bid = (at: number) => ({ bidder: `b${at}`, price: price(at), signal: price(at + 1) });
        return { body: { id: 'a', bids: list(sizes.upTo(LIMITS.bidsPerAuctionMax), bid) } };
      },
    ],
    'Models_deactivate',
    withJob('Refits_startCurve', 'learning-curves', () => ({})),
    'Refits_readCurve',
    'Refits_listCurves',
    cancelling('Refits_cancel', 'refits'),
    cancelling('Audits_cancel', 'audits'),
  ],
};

const settingsOf: Build = (sizes) => ({
  body: {
    format: 'procurement',
    refit: false,
    maxUnitPrice: 100 + Math.random(),
    attributes: record(LIMITS.attributesMax, (at) => [
      text(64, at),
      { target: 1, weight: 1, curve: 'linear' },
    ]),
    costs: { min: 1, max: 100, weights: list(sizes.upTo(LIMITS.costPointsMax), price) },
  },
});

const admin: Scene = {
  settings: { format: 'procurement', maxUnitPrice: 100 },
  steps: [
    ['Markets_replace', settingsOf],
    ['Markets_patch', (sizes, stage) => list(sizes.about(50), () => settingsOf(sizes, stage)) as never],
    'Markets_read',
    'Markets_changes',
    'Markets_list',
    [
      'Keys_create',
      (sizes) =>
        list(sizes.about(100), () => ({
          body: {
            name: 'partner',
            rights: ['read'],
            markets: list(sizes.about(LIMITS.partiesPerKeyMax), (at) => text(LIMITS.nameLengthMax, at)),
            bidders: list(sizes.upTo(LIMITS.partiesPerKeyMax), (at) => text(LIMITS.idLengthMax, at)),
          },
        })),
    ],
    'Keys_list',
    withQuery('Keys_list a page', `limit=${LIMITS.listLengthMax}`),
    ['Keys_revoke', (_, { answerOf }) => ({ params: { id: answerOf('Keys_create').id } })],
    'Session_read',
    'Health_live',
    'Health_ready',
    'Health_metrics',
  ],
};

export const ADMIN_SCENES = { files, learning, admin };
