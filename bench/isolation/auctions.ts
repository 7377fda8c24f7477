// The largest auctions of each format, and all that reads them back.
import { LIMITS } from '../../dist/core/base/limits.js';
import { JSON_SIZES } from '../../dist/platform/http/json-sizes.js';
import { until } from '../../test/support/processes.js';
import { type Scene, type Stage, type Step, withQuery } from './scene.js';
import { list, price, record, type Sizes, text } from './sizes.js';

const { auction: AUCTION, bulk: BULK } = JSON_SIZES;
const BIDS = LIMITS.bidsPerAuctionMax;
const PAGE = `limit=${LIMITS.listLengthMax}`;
const MONTH = `month=${new Date().toISOString().slice(0, 7)}`;

const reversed = (fields: object) => Object.fromEntries(Object.entries(fields).reverse());

/** Sells an auction, sends it again in other bytes, and explains it. */
function lifeOf(id: string, fieldsOf: (sizes: Sizes) => object, ...more: string[]): Step[] {
  return [
    [`Auctions_single ${id}`, (sizes) => ({ body: { id, ...fieldsOf(sizes) }, params: { id } })],
    [
      `Auctions_single ${id}, again`,
      // Under a taken id, one that is past the limits could be refused for the id.
      (sizes) => ({ body: reversed({ id: sizes.share > 1 ? 'past' : id, ...fieldsOf(sizes) }) }),
    ],
    [`Previews_whatIf ${id}`, (sizes) => ({ body: { id, ...fieldsOf(sizes) } })],
    ...['History_read', ...more].map((operation) => `${operation} ${id}`),
  ];
}

export const positions = (sizes: Sizes) => ({
  positions: list(sizes.upTo(LIMITS.slotsMax), (at) => 1 / (at + 1)),
  bids: sizes.fill(AUCTION, BIDS, (at) => ({
    bidder: text(200, at),
    id: text(64, at),
    price: price(at),
    quality: price(at + 1) / 101,
    signal: at,
    group: `g${at % 2_000}`,
  })),
});

const features = (sizes: Sizes) => ({
  bids: sizes.fill(AUCTION, BIDS, (at) => ({
    bidder: `b${at}`,
    price: price(at),
    features: record(LIMITS.featuresPerBidMax, (own) => [`f${(at * 100 + own) % 20_000}`, `v${at}`]),
  })),
});

const conflicts = (sizes: Sizes) => {
  const count = sizes.upTo(LIMITS.bestSetBidsMax);
  return {
    slots: 4,
    bids: list(count, (at) => ({ bidder: text(180, at), price: price(at) })),
    conflicts: list(sizes.upTo(LIMITS.conflictsMax), (at) =>
      [at % count, (at + 1 + (Math.floor(at / count) % 5)) % count].map((own) => text(180, own)),
    ),
  };
};

const events =
  (type: string) =>
  (sizes: Sizes, { answerOf }: Stage) => {
    const { winners } = answerOf('Auctions_single');
    const event = (at: number) => ({ id: `${type}${at}`, type, token: winners[at % winners.length].token });
    return { body: { events: list(sizes.upTo(LIMITS.auctionsPerBatchMax), event) } };
  };

const winner = ({ answerOf }: Stage) => answerOf('Auctions_single').winners[0];

const single: Scene = {
  settings: { priceUnit: 'click' },
  steps: [
    'Auctions_quote',
    ...lifeOf('features', features),
    ...lifeOf('conflicts', conflicts),
    ...lifeOf('positions', positions),
    ['Events_batch', events('click')],
    [
      'Events_single',
      (_, stage) => ({
        body: {
          id: 'void',
          type: 'void',
          auction: 'positions',
          bidder: winner(stage).bidder,
          reason: text(1_000, 0),
        },
      }),
    ],
    'History_read with events',
    withQuery('History_recent of large auctions', PAGE),
    'History_bids of large auctions',
  ],
};

const books: Scene = {
  settings: {},
  steps: [
    [
      'Auctions_batch',
      (sizes) => ({
        body: {
          auctions: sizes.fill(BULK, LIMITS.auctionsPerBatchMax, (at) => ({
            id: `a${at}`,
            publisher: `p${at}`,
            slots: 100,
            bids: list(300, (own) => ({ bidder: `b${(at * 300 + own) % 99_000}`, price: price(at + own) })),
          })),
        },
        params: { bidder: 'b1', publisher: 'p1' },
      }),
    ],
    withQuery('Reports_report', 'by=bidder'),
    withQuery('Reports_report as CSV', 'by=bidder&format=csv'),
    withQuery('History_recent', PAGE),
    withQuery('History_recent with no match', 'bidder=nobody'),
    'History_bids',
    withQuery('Books_listCharges', PAGE),
    withQuery('Books_listCharges as CSV', 'format=csv'),
    withQuery('Books_listStatements', MONTH),
    withQuery('Books_listStatements as CSV', `${MONTH}&format=csv`),
    withQuery('Books_readStatement', MONTH),
    withQuery('Publishers_payouts', MONTH),
    withQuery('Publishers_statement', MONTH),
    'Contents_read',
    [
      'Auctions_batch of large auctions',
      (sizes) => ({
        body: {
          auctions: list(sizes.upTo(4), (at) => ({
            id: `large${at}`,
            bids: list(sizes.about(BIDS), (own) => ({ bidder: text(256, own), id: text(99, 0), price: 1 })),
          })),
        },
      }),
    ],
  ],
};

const ladder = (length: number, at: number) => list(length, (step) => (2e5 + (at % 97) - step) / 100);

const units: Scene = {
  settings: { format: 'uniform-price', ties: 'pro-rata' },
  steps: [
    ...lifeOf('ladders', (sizes) => ({
      units: 100_000,
      bids: sizes.fill(AUCTION, BIDS, (at) => ({ bidder: text(200, at), ladder: ladder(16, at) })),
    })),
    ...lifeOf('long-ladders', (sizes) => ({
      units: 100_000,
      bids: list(2, (at) => ({ bidder: `b${at}`, ladder: ladder(sizes.upTo(AUCTION.values * 0.48), at) })),
    })),
    'History_bids of ladders',
  ],
};

const AWARDS = ['Awards_sheet', 'Awards_page'];

const tenders: Scene = {
  settings: {
    format: 'procurement',
    maxUnitPrice: 200,
    attributes: record(10, (at) => [`a${at}`, { target: 1, weight: 0.01, curve: 'linear' }]),
  },
  steps: Object.entries({ quotes: 1, lots: LIMITS.lotsMax }).flatMap(([id, lotCount]) =>
    lifeOf(
      id,
      (sizes) => ({
        lots: list(sizes.about(lotCount), (at) => ({ id: `l${at}`, quantity: sizes.about(15_000) })),
        bids: list(sizes.upTo(BIDS), (at) => ({
          bidder: text(100, at),
          lot: `l${at % sizes.about(lotCount)}`,
          price: price(at),
          capacity: at % 2 ? 1 : 5,
          attributes: record(10, (own) => [`a${own}`, (at + own) % 7]),
        })),
      }),
      ...AWARDS,
    ),
  ),
};

const terms: Scene = {
  settings: { format: 'procurement', maxUnitPrice: 200 },
  steps: lifeOf(
    'terms',
    (sizes) => ({
      lots: list(sizes.about(20), (at) => ({ id: `l${at}`, quantity: 100 })),
      bids: list(sizes.about(2_000), (at) => ({
        bidder: `s${at}`,
        lot: `l${at % sizes.about(20)}`,
        price: 30 + price(at),
        fixedCharge: 5,
        discounts: list(LIMITS.discountsMax, (own) => ({
          minQuantity: 2 + own,
          price: 29 + price(at) - own,
        })),
      })),
    }),
    ...AWARDS,
  ),
};

const jobEnd = (stage: Stage, operation: string, path: string) => () =>
  until(
    operation,
    async () => {
      const { id } = stage.answerOf(operation);
      stage.params.id = id;
      return (await stage.server.call('GET', `${stage.market}/${path}/${id}`)).finishedAt;
    },
    600_000,
  );
export const withJob = (operation: string, path: string, body: () => unknown): Step => [
  operation,
  async (_, stage) => ({ body: await body(), after: jobEnd(stage, operation, path) }),
];

const ITEMS = list(LIMITS.bundleItemsMax, (at) => text(64, at));
const TEN = list(10, (at) => `i${at}`);
const bundleOf = (set: number) => TEN.filter((_, at) => (set >> at) & 1).join('+');

const items: Scene = {
  settings: { format: 'bundles', items: ITEMS, bidders: LIMITS.bundleBiddersMax, valuation: 'additive' },
  steps: [
    ...lifeOf('items', (sizes) => ({
      bids: list(sizes.upTo(LIMITS.bundleBiddersMax), (at) => ({
        bidder: text(256, at),
        values: Object.fromEntries(ITEMS.map((item, own) => [item, price(at * 100 + own)])),
      })),
    })),
    'Commitments_list',
  ],
};

const bundles: Scene = {
  settings: { format: 'bundles', items: TEN, bidders: 4, valuation: 'combinatorial' },
  steps: lifeOf('bundles', (sizes) => ({
    bids: list(sizes.upTo(4), (at) => ({
      bidder: `b${at}`,
      values: record(LIMITS.bundlesMax, (set) => [bundleOf(set + 1), price(at * 1_024 + set)]),
    })),
  })),
};

export const AUCTION_SCENES = { single, books, units, tenders, terms, items, bundles };
