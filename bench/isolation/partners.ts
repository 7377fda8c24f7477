// OpenRTB, Prebid and Kafka.
import { LIMITS } from '../../dist/core/base/limits.js';
import { JSON_SIZES } from '../../dist/platform/http/json-sizes.js';
import { positions } from './auctions.js';
import { type Build, type Scene, type Step, withQuery } from './scene.js';
import { csv, list, price, record, type Sizes, text } from './sizes.js';

const BIDDERS = LIMITS.biddersPerMarketMax;

/** Each bidder sees other deals, and so is written its own copy of every imp. */
function bidRequest(sizes: Sizes, id: string) {
  const deals = list(20, (at) => ({
    id: `d${at}`,
    bidfloor: 1,
    wseat: list(5, (own) => `b${at * 5 + own}`),
  }));
  return {
    id,
    tmax: LIMITS.tmaxMsMax,
    site: { domain: 'news.example', publisher: { id: 'p1' } },
    badv: list(sizes.about(4_000), (at) => `b${at}.example`),
    imp: list(sizes.upTo(LIMITS.impsPerRequestMax), (at) => ({
      id: `${at}`,
      banner: { format: list(10, (own) => ({ w: 300 - own, h: 250 })) },
      pmp: { deals },
    })),
  };
}

function bidResponse({ id, imp }: any, bidCount: number, markupLength: number, origin: string) {
  const bid = list(bidCount, (at) => ({
    id: `${at}`,
    impid: imp[at % imp.length].id,
    price: 1 + Math.round(Math.random() * 1e4) / 100,
    adm: text(markupLength, '${AUCTION_PRICE}'),
    burl: `${origin}/bill`,
    lurl: at % 10 === 0 ? `${origin}/loss` : undefined,
    adomain: ['shop.example'],
    w: 300,
    h: 250,
  }));
  return { id, seatbid: [{ bid }] };
}

const asking =
  (id: string, bidCount: number, markupLength: number): Build =>
  (sizes, stage) => {
    stage.reply = (request) => bidResponse(request, sizes.about(bidCount), markupLength, stage.bidderUrl);
    return { body: bidRequest(sizes, id) };
  };

const exchange: Scene = {
  settings: { priceUnit: 'thousand', impressionTrackers: true, publicUrl: 'https://ads.example' },
  steps: [
    [
      'Bidders_setRates',
      (sizes) => {
        const code = (at: number) => [676, 26, 1].map((size) => 65 + (Math.floor(at / size) % 26));
        const rates = record(sizes.upTo(LIMITS.currenciesMax), (at) => [String.fromCharCode(...code(at)), 1]);
        return { body: { base: 'USD', rates } };
      },
    ],
    'Bidders_rates',
    [
      'Bidders_register',
      (sizes, { bidderUrl }) =>
        list(sizes.about(BIDDERS), (at) => ({
          params: { bidder: `b${at}` },
          body: {
            url: bidderUrl,
            gzip: at % 2 === 0,
            seats: [`b${at}`, ...list(sizes.upTo(LIMITS.bidderListEntriesMax) - 1, (own) => text(64, own))],
          },
        })),
    ],
    ['Bidders_patch', () => ({ body: { timeoutMs: LIMITS.tmaxMsMax } })],
    'Bidders_read',
    'Bidders_list',
    [
      'Publishers_put',
      (sizes) =>
        list(sizes.about(1_000), (at) => ({ params: { publisher: `p${at}` }, body: { floor: 0.1 } })),
    ],
    'Publishers_patch',
    'Publishers_read',
    'Publishers_list',
    'Publishers_remove',
    ['Exchange_ask', asking('many-bids', LIMITS.bidsPerResponseMax, 100)],
    ['Exchange_ask with long markup', asking('long-markup', 10, LIMITS.bidResponseBytesMax / 11)],
    [
      'Exchange_clear',
      (sizes, { bidderUrl }) => {
        const request = bidRequest(sizes, 'collected');
        const responses = list(sizes.about(BIDDERS), (at) => ({
          bidder: `b${at}`,
          response: bidResponse(request, 170, 60, bidderUrl),
        }));
        return { body: { request, responses } };
      },
    ],
    [
      'Impressions_record',
      (_, { answerOf }) => ({
        params: { token: /impressions\/([\w.~-]+)/.exec(JSON.stringify(answerOf('Exchange_clear')))![1] },
      }),
    ],
    withQuery('BidderReports_report', 'by=publisher'),
    'Notices_reconcile',
    'Notices_failed',
    'Notices_resend',
    'Bidders_remove',
    'Health_metrics with bidders',
  ],
};

/** The catch-all is a rule too. */
const floors: Build = (sizes) => ({
  params: { publisher: 'p1' },
  body: csv(
    'ad unit,size,country,floor',
    list(sizes.upTo(LIMITS.importedFloorRulesMax) - 1, (at) => [text(100, at), '300x250', 'DEU', price(at)]),
  ),
});

const prebid: Scene = {
  settings: { format: 'first-price', priceUnit: 'thousand' },
  steps: [
    [
      'Prebid_observe',
      (sizes) => ({
        body: {
          observations: sizes.fill(JSON_SIZES.usual, LIMITS.auctionsPerBatchMax, (at) => ({
            id: `o${at}`,
            features: record(20, (own) => [`f${own}`, `v${at}`]),
            bids: list(8, (own) => ({ bidder: `b${own}`, price: price(at + own) })),
          })),
        },
      }),
    ],
    [
      'Prebid_observe as CSV',
      (sizes) => ({
        body: csv(
          'auction_id,bidder_id,price,domain,size',
          list(sizes.upTo(LIMITS.observationRowsMax), (at) => [at, 'b', price(at), `d${at % 999}`, '1x1']),
        ),
      }),
    ],
    'Prebid_summary',
    ['ImportedFloors_replace', floors],
    ['ImportedFloors_replaceOwn', floors],
    'ImportedFloors_read',
    'ImportedFloors_readOwn',
    withQuery('Prebid_floors', 'publisher=p1'),
    'Prebid_script',
    'ImportedFloors_removeOwn',
    'ImportedFloors_remove',
  ],
};

/** The mock broker keeps five megabytes of a partition. */
const topic = (name: string, messages: (sizes: Sizes) => object[]): Step => [
  `Kafka_${name}`,
  (sizes, { params: { market } }) => ({ body: messages(sizes).map((one) => ({ market, ...one })) }),
];

const kafka: Scene = {
  settings: { priceUnit: 'click' },
  steps: [
    topic('auction-requests large', (sizes) => [{ id: 'large', ...positions(sizes) }]),
    topic('auction-requests small', (sizes) =>
      list(sizes.about(20_000), (at) => ({ id: `a${at}`, bids: [{ bidder: 'b', price: 1 }] })),
    ),
    topic('events', (sizes) =>
      list(sizes.about(20_000), (at) => ({ id: `e${at}`, type: 'click', auction: `a${at}`, bidder: 'b' })),
    ),
    topic('samples', (sizes) => list(sizes.about(40_000), (at) => ({ id: `s${at}`, price: price(at) }))),
  ],
};

export const PARTNER_SCENES = { exchange, prebid, kafka };
