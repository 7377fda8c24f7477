// Sales, campaigns and autobidders.
import { LIMITS } from '../../dist/core/base/limits.js';
import { JSON_SIZES } from '../../dist/platform/http/json-sizes.js';
import { type Build, type Scene, START, type Step, withQuery } from './scene.js';
import { csv, list, price, record, type Sizes, text } from './sizes.js';

const PAGE = `limit=${LIMITS.listLengthMax}`;
const closesAt = '2030-01-02T00:00:00Z';

const openLots: Build = (sizes) => ({
  params: { sale: 'lots' },
  body: {
    closesAt,
    auctions: sizes.fill(JSON_SIZES.bulk, LIMITS.auctionsPerSaleMax, (at) => ({
      id: `lot${at}`,
      winsPerBidder: LIMITS.slotsMax,
      features: record(12, (own) => [`f${own}`, text(12, at)]),
    })),
  },
});

const sales: Scene = {
  settings: { clock: START },
  steps: [
    [
      'Sales_openFromFile',
      (sizes) => ({
        params: { sale: 'catalogue' },
        query: `closesAt=${closesAt}`,
        body: csv(
          `lot,floor,${list(12, (at) => `f${at}`).join()}`,
          list(sizes.upTo(LIMITS.auctionsPerSaleMax), (at) => [at, 1, ...list(12, () => text(20, at % 999))]),
        ),
      }),
    ],
    ['Sales_putOff', () => ({ body: { closesAt: '2030-01-03T00:00:00Z' } })],
    'Sales_cancel',
    ['Sales_open', openLots],
    ['Sales_open again', openLots],
    [
      'Sales_place in bulk',
      (sizes) =>
        list(sizes.about(2_000), (at) => ({
          params: { auction: `lot${at >> 1}`, bidder: `b${at % 50}` },
          body: { price: price(at) },
        })),
    ],
    [
      'Sales_place',
      (sizes) =>
        list(sizes.about(5), (at) => ({
          params: { auction: 'lot1999', bidder: `large${at}` },
          body: {
            bids: list(sizes.upTo(LIMITS.slotsMax), (own) => ({
              id: text(128, own),
              price: price(own + at),
            })),
          },
        })),
    ],
    ['Sales_withdraw', () => ({ params: { auction: 'lot0', bidder: 'b0' } })],
    'Sales_read',
    'Sales_list',
    ['Markets_moveClock to close a sale', () => ({ body: { to: closesAt } })],
    withQuery('Sales_results', 'rows=bids'),
  ],
};

const TENDER = { suppliers: 50, lots: 200 };

/** Charges, capacities and a limit on shares keep the solver busy, at full size until its time or memory runs out. */
const hardTender: Scene = {
  settings: { format: 'procurement', maxUnitPrice: 200, clock: START },
  steps: [
    [
      'Sales_open a hard tender',
      (sizes) => {
        const lots = list(sizes.about(TENDER.lots), (at) => ({ id: `l${at}`, quantity: 1_000 }));
        return {
          params: { sale: 'hard', auction: 't' },
          body: { closesAt, auctions: [{ id: 't', lots, maxShare: 0.03 }] },
        };
      },
    ],
    [
      'Sales_place quotes with terms',
      (sizes) =>
        list(sizes.about(TENDER.suppliers), (supplier) => ({
          params: { bidder: `s${supplier}` },
          body: {
            supplierCharge: 5_000,
            bids: list(sizes.about(TENDER.lots), (at) => {
              const own = supplier * TENDER.lots + at;
              const capacity = 60 + ((own * 31) % 97);
              return {
                lot: `l${at}`,
                price: price(own),
                capacity,
                minQuantity: 40,
                fixedCharge: 20 * price(own * own),
              };
            }),
          },
        })),
    ],
    ['Markets_moveClock to close a hard tender', () => ({ body: { to: closesAt } })],
    withQuery('Sales_results of a hard tender', 'rows=bids'),
  ],
};

/** It has room for one more ad. */
const adsOf: Build = (sizes) => ({
  params: { campaign: 'large', bidder: 'acme' },
  body: {
    bidder: 'acme',
    ads: list(sizes.upTo(LIMITS.adsPerCampaignMax) - 1, (at) => ({
      item: `i${at}`,
      price: price(at) + Math.random(),
      categories: ['all'],
      keywords: list(
        LIMITS.targetsPerCampaignMax / LIMITS.adsPerCampaignMax - 1,
        (own) => `red k${own}x${at} shoes for a long walk in the hills`,
      ),
    })),
  },
});

const campaigns: Scene = {
  settings: { priceUnit: 'click' },
  steps: [
    [
      'Campaigns_upload',
      (sizes) => ({
        body: csv(
          'campaign,bidder,item,price,categories,keywords,daily_budget',
          list(sizes.upTo(LIMITS.campaignFileRowsMax), (at) => {
            const own = Math.floor(at / 10);
            return [
              `c${own}`,
              `s${own % 5_000}`,
              `i${at % 50_000}`,
              price(at),
              `c${at % 5}`,
              `k${at % 999}`,
              1e6,
            ];
          }),
        ),
      }),
    ],
    ['Campaigns_put', adsOf],
    ['Campaigns_patch', adsOf],
    ['CampaignAds_set', () => ({ body: { item: 'another', price: 1 } })],
    withQuery('CampaignAds_remove', 'item=i1'),
    'Campaigns_read',
    withQuery('Campaigns_list', PAGE),
    withQuery('Campaigns_changes', PAGE),
    'Campaigns_topUp',
    withQuery('Campaigns_listBalances', PAGE),
    withQuery('Campaigns_balance', PAGE),
    [
      'Auctions_single among ads',
      (sizes) => ({ body: { id: 'ads', category: 'c1', user: 'u', slots: sizes.upTo(LIMITS.adSlotsMax) } }),
    ],
    [
      'Topsort_sell',
      (sizes) => ({
        body: {
          auctions: list(LIMITS.topsortAuctionsMax, (at) => ({
            type: 'listings',
            slots: sizes.about(LIMITS.adSlotsMax),
            products: { ids: list(sizes.upTo(LIMITS.itemsPerAuctionMax), (own) => `i${at * 1_000 + own}`) },
          })),
        },
      }),
    ],
    [
      'Topsort_record',
      (sizes, { answerOf }) => {
        const { winners } = answerOf('Topsort_sell').results[0];
        const events = list(sizes.upTo(LIMITS.topsortEventsMax), (at) => ({
          resolvedBidId: winners[at % winners.length].resolvedBidId,
          opaqueUserId: 'u',
        }));
        const items = list(10, (at) => ({ productId: `i${at}`, unitPrice: 9 }));
        const purchases = events.map((_, at) => ({ id: `p${at}`, opaqueUserId: 'u', items }));
        return { body: { impressions: events, clicks: events, purchases } };
      },
    ],
    [
      'Events_single purchase',
      (sizes) => {
        const items = list(sizes.upTo(LIMITS.itemsPerPurchaseMax), (at) => ({ id: `i${at}`, price: 9 }));
        return { body: { id: 'basket', type: 'purchase', user: 'u', items } };
      },
    ],
    'CampaignReports_report',
    'CampaignReports_outcomes',
    'Campaigns_remove',
  ],
};

const UNITS = LIMITS.autobidderUnitsMax;
const VALUES = list(UNITS, (at) => 50 - at / 4);

function autobidder(name: string, contextCount: number): Step {
  return [
    `Autobidders_put ${name}`,
    (sizes, { params }) => ({
      params: { name: `${params.market}-${name}` },
      body: {
        maxUnits: UNITS,
        priceStep: contextCount > 0 ? 25 : 1,
        maxValue: 50,
        alpha: 0,
        rounds: 1_000,
        feedback: contextCount > 0 ? 'bandit' : 'full',
        ...(contextCount > 0 && {
          learner: 'known-contexts',
          contexts: sizes.fill(JSON_SIZES.usual, contextCount, (at) => ({
            values: VALUES.map((value) => Math.floor(value - at / 50)),
            weight: 1,
          })),
        }),
      },
    }),
  ];
}

const pastBids = (sizes: Sizes) => ({
  body: csv(
    'auction_id,bidder,price,quantity,units',
    list(sizes.upTo(LIMITS.pastRowsMax), (at) => [
      Math.floor(at / 200),
      `b${at % 200}`,
      price(at) / 2,
      2,
      200,
    ]),
  ),
});

const autobidders: Scene = {
  settings: { format: 'pay-as-bid' },
  steps: [
    ['PastAuctions_ladder', (sizes) => ({ ...pastBids(sizes), query: 'values=50,40,30&pricing=pay-as-bid' })],
    autobidder('contexts', LIMITS.autobidderContextsMax),
    'Autobidders_status contexts',
    autobidder('grid', 0),
    ['PastAuctions_start', pastBids],
    ['Autobidders_patch', () => ({ body: { rounds: 2_000 } })],
    ['Autobidders_bid', () => list(2, (at) => ({ body: { round: `r${at}`, values: VALUES } }))],
    'Autobidders_openBids',
    [
      'Autobidders_outcome',
      () => ({ body: { round: 'r0', unitsWon: 0, pricesToBeat: list(UNITS, () => 60) } }),
    ],
    ['Autobidders_withdraw', () => ({ params: { round: 'r1' } })],
    [
      'Auctions_single with an autobidder',
      (_, { params }) => ({
        body: { id: 'a', units: UNITS, bids: [{ bidder: 'a', autobidder: params.name, values: VALUES }] },
      }),
    ],
    'Autobidders_status',
    'Autobidders_list',
    'Autobidders_remove',
  ],
};

export const SELLER_SCENES = { sales, hardTender, campaigns, autobidders };
