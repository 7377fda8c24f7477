import { describe, expect, it } from 'vitest';
import { randomIndex, seededRandom } from '../../../src/core/base/random.js';
import { readBidRequest } from '../../../src/transports/openrtb/protocol/bid-request.js';
import { Converter } from '../../../src/transports/openrtb/sale/currency.js';
import { withFloorsRaised } from '../../../src/transports/openrtb/sale/floors.js';
import {
  auctionOf,
  impAuctionsOf,
  withFloorsTold,
} from '../../../src/transports/openrtb/sale/imp-auctions.js';
import { bidding, RATES, sell } from './sell.js';

const imp = (fields) => ({ imp: [{ id: '1', ...fields }] });
const deals = (list, fields = {}) => imp({ pmp: { deals: list }, ...fields });
const banner = { w: 300, h: 250 };

describe('prices', () => {
  it.each([
    [1, 1, [0.9, 1, 1]],
    [2, 0.9, [0.9, 0.9, 0.9]],
    [undefined, 0.9, [0.9, 0.9, 0.9]],
    [777, 0.9, [0.9, 0.9, 0.9]],
    [500, 0.9, [0.9, undefined, undefined]],
  ])('at %s', async (at, price, minToWin) => {
    const { paid, codes, macros } = await sell({ at, ...imp({ bidfloor: 0.85 }) }, { a: 1, b: 0.9, c: 0.8 });
    expect(paid).toEqual([['a', price]]);
    expect(codes).toEqual([0, 102, 100]);
    expect(macros.map((values) => values.MIN_TO_WIN)).toEqual(minToWin);
    expect(macros.map((values) => values.PRICE)).toEqual([price, undefined, undefined]);
  });

  it("lets a seat's rival set its price, but never the seat itself", async () => {
    const seatbid = [
      { seat: 's1', bid: bidding([5, 4]).seatbid[0].bid },
      { seat: 's2', bid: bidding(3).seatbid[0].bid },
    ];
    expect((await sell({}, { a: { id: 'r', seatbid }, b: 1 })).paid).toEqual([['a', 3]]);
  });

  it("counts a bid without a seat with the seat of its bidder's name", async () => {
    const seatbid = [bidding(5).seatbid[0], bidding(4, {}, { seat: 'acme' }).seatbid[0]];
    expect((await sell({}, { acme: { id: 'r', seatbid }, rival: 1 })).paid).toEqual([['acme', 1]]);
  });

  it.each([
    [undefined, 5],
    [null, 5],
    [0, 5],
    [3, 5],
    [2, 1],
  ])('in a first-price market, at %s', async (at, price) => {
    const request = { at, ...deals([{ id: 'd', bidfloor: 1 }], { bidfloor: 1 }) };
    for (const bid of [5, { price: 5, dealid: 'd' }])
      expect((await sell(request, { a: bid }, 0, 'first-price')).paid).toEqual([['a', price]]);
  });

  it.each([
    [{ bidfloor: 0.8 }, [101], []],
    [{ mincpmpersec: 0.05 }, [101], []],
    [{ bidfloor: 0.95, bidfloorcur: 'EUR' }, [0], [['a', 1.045]]],
  ])("never raises a fixed price of %j to the market's floor", async (terms, codes, paid) => {
    const request = deals([{ id: 'd', at: 3, ...terms }], { video: {} });
    expect(await sell(request, { a: { price: 2, dur: 15, dealid: 'd' } }, 1)).toMatchObject({ codes, paid });
  });

  it('sells at zero on a deal only', async () => {
    const sale = await sell(deals([{ id: 'd', bidfloor: 0 }]), { a: { price: 0, dealid: 'd' }, b: 0, c: -1 });
    expect(sale).toMatchObject({ paid: [['a', 0]], codes: [0, 9, 3] });
  });

  it("holds every bid to the market's floor", async () => {
    const sale = await sell(deals([{ id: 'd', bidfloor: 1 }]), { a: { price: 1.5, dealid: 'd' }, b: 2.5 }, 2);
    expect(sale).toMatchObject({ paid: [['b', 2]], codes: [101, 0] });
  });
});

describe('currencies', () => {
  it.each([
    ['EUR', 2],
    ['JPY', 200],
  ])('answers in %s with the amount that was bid', async (cur, price) => {
    const sale = await sell({ at: 1, cur: ['CHF', cur] }, { a: bidding(price, { cur }) });
    expect(sale).toMatchObject({ cur, paid: [['a', price]] });
  });

  it('compares a floor in another currency', async () => {
    const sale = await sell(imp({ bidfloor: 1, bidfloorcur: 'EUR' }), { a: 1.15, b: 1.05 });
    expect(sale).toMatchObject({ paid: [['a', 1.1]], codes: [0, 100] });
  });

  it("gives macros in the bid's currency", async () => {
    const { paid, macros } = await sell({}, { a: bidding(3, { cur: 'eur' }), b: 2.2 });
    expect(paid).toEqual([['a', 2.2]]);
    expect(macros[0]).toMatchObject({ PRICE: 2, CURRENCY: 'EUR', MBR: 0.666667 });
  });

  it('refuses what has no rate', async () => {
    expect((await sell({}, { a: bidding(9, { cur: 'GBP' }), b: 1 })).codes).toEqual([500, 0]);
    expect((await sell(imp({ bidfloor: 1, bidfloorcur: 'GBP' }), { a: 9 })).codes).toEqual([500]);
    expect((await sell({ cur: ['GBP'] }, { a: 9 })).codes).toEqual([500]);
  });

  it("reads a deal's floor in dollars whatever its imp says", async () => {
    const request = deals([{ id: 'd', bidfloor: 1 }], { bidfloor: 5, bidfloorcur: 'EUR' });
    expect((await sell(request, { a: { price: 1.05, dealid: 'd' } })).paid).toEqual([['a', 1]]);
  });
});

describe('floors and deals', () => {
  const durfloors = [
    { maxdur: 15, bidfloor: 2 },
    { mindur: 15, maxdur: 30, bidfloor: 3 },
  ];
  const floored = (bidfloor, fields = {}) => ({ ...fields, ext: { bidfloor, bidfloorcur: 'USD' } });
  const sized = floored(2, { format: [floored(4, banner), { w: 728, h: 90 }] });
  it.each([
    ['a floor for video', imp({ bidfloor: 1, banner: floored(2), video: floored(6) }), { mtype: 2 }, 6],
    ['a floor for banners', imp({ bidfloor: 3, banner: floored(2), video: floored(6) }), { mtype: 1 }, 2],
    ['a floor in euros', imp({ native: { ext: { bidfloor: '2', bidfloorcur: 'EUR' } } }), {}, 2.2],
    ['a floor for its size', imp({ banner: sized }), banner, 4],
    ['a floor for another size', imp({ banner: sized }), { w: 728, h: 90 }, 2],
    ['floors by size and no size', imp({ banner: sized }), {}, 4],
    [
      'one deal id for two seats',
      deals([
        { id: 'd', wseat: ['z'], bidfloor: 1 },
        { id: 'd', wseat: ['a'], bidfloor: 2 },
      ]),
      { dealid: 'd' },
      2,
    ],
    ['a lower deal floor', deals([{ id: 'd', bidfloor: 1 }], { bidfloor: 5 }), { dealid: 'd' }, 1],
    ['a deal floor of zero', deals([{ id: 'd', bidfloor: 0 }], { bidfloor: 5 }), { dealid: 'd' }, 0],
    ['a deal without a floor', deals([{ id: 'd' }], { bidfloor: 5 }), { dealid: 'd' }, 5],
    [
      'a deal by the second',
      deals([{ id: 'd', mincpmpersec: 0.1 }], { video: { mincpmpersec: 0.2 } }),
      { dealid: 'd', dur: 30 },
      3,
    ],
    ['a first-price deal', deals([{ id: 'd', at: 1, bidfloor: 1 }]), { dealid: 'd' }, 9],
    ['a fixed price', { at: 1, ...deals([{ id: 'd', at: 3, bidfloor: 4 }]) }, { dealid: 'd' }, 4],
    ['a second-price deal', { at: 1, ...deals([{ id: 'd', at: 2, bidfloor: 4 }]) }, { dealid: 'd' }, 4],
    ['a price by the second', imp({ bidfloor: 8, audio: { mincpmpersec: 0.1 } }), { dur: 15 }, 1.5],
    ['no stated duration', imp({ video: { mincpmpersec: 0.1, maxduration: 30 } }), {}, 3],
    ['an open range', imp({ bidfloor: 8, video: { durfloors } }), { dur: 6 }, 2],
    ['overlapping ranges', imp({ video: { durfloors } }), { dur: 15 }, 3],
    ['no range', imp({ bidfloor: 8, video: { durfloors } }), { dur: 60 }, 8],
    ['a banner beside a video', imp({ bidfloor: 1, banner, video: { durfloors } }), { adm: '<div>' }, 1],
    [
      'VAST beside a banner',
      imp({ banner, video: { durfloors, maxduration: 30 } }),
      { adm: '<VAST><Ad>' },
      3,
    ],
  ])('prices a lone bid with %s', async (_name, request, bid, price) => {
    expect((await sell(request, { a: { price: 9, ...bid } })).paid).toEqual([['a', price]]);
  });

  it('admits only listed deals to a private auction', async () => {
    const request = imp({ pmp: { private_auction: 1, deals: [{ id: 'd', bidfloor: 2 }] } });
    const sale = await sell(request, {
      a: 9,
      b: { price: 8, dealid: 'x' },
      c: { price: 3, dealid: 'd' },
      d: { price: 1, dealid: 'd' },
    });
    expect(sale).toMatchObject({ codes: [4, 4, 0, 101], paid: [['c', 2]] });
  });

  it('ranks deals by what they pay, unless guaranteed', async () => {
    const bids = { a: { price: 9, dealid: 'd' }, b: 5 };
    expect((await sell(deals([{ id: 'd', bidfloor: 2 }]), bids)).codes).toEqual([0, 103]);
    expect((await sell(deals([{ id: 'd', at: 3, bidfloor: 2 }]), bids)).codes).toEqual([102, 0]);
    expect((await sell(deals([{ id: 'd', at: 3, bidfloor: 2, guar: 1 }]), bids)).codes).toEqual([0, 103]);
    expect((await sell(deals([{ id: 'd', bidfloor: 10, guar: 1 }]), bids)).codes).toEqual([101, 0]);
  });

  it.each([
    [{ bidfloor: 3 }, { bidfloor: 3 }],
    [{}, { bidfloor: 2 }],
    [
      { banner: floored(1, { format: [floored(0.5), floored(3)] }), video: floored(1.5) },
      { bidfloor: 2, banner: floored(2, { format: [floored(2), floored(3)] }), video: floored(2) },
    ],
    [
      { pmp: { deals: [{ id: 'd', bidfloor: 1, durfloors: [{ bidfloor: 0.1 }] }] } },
      { bidfloor: 2, pmp: { deals: [{ id: 'd', bidfloor: 1, durfloors: [{ bidfloor: 0.5 }] }] } },
    ],
    [
      { bidfloor: 1, bidfloorcur: 'EUR' },
      { bidfloor: 1.818182, bidfloorcur: 'EUR' },
    ],
    [{ video: { durfloors } }, { bidfloor: 2, video: { durfloors } }],
    [{ audio: { durfloors: [{ bidfloor: 1 }] } }, { bidfloor: 2, audio: { durfloors: [{ bidfloor: 2 }] } }],
    [
      { pmp: { deals: [{ id: 'd', bidfloor: 0.1 }] } },
      { bidfloor: 2, pmp: { deals: [{ id: 'd', bidfloor: 0.5 }] } },
    ],
  ])('tells bidders the floors that will hold for %j', (given, told) => {
    const [read] = readBidRequest({ id: 'r', ...imp(given) }).imp;
    expect(withFloorsRaised(read, 2e6, 0.5e6, new Converter('USD', RATES))).toEqual({ id: '1', ...told });
    expect(read).toEqual({ id: '1', ...given });
  });
});

describe('fields as serialisers write them', () => {
  it("takes a deal's `at` of 0 and an empty currency as unset", async () => {
    const imp = [
      { id: '1', bidfloorcur: '', pmp: { deals: [{ id: 'd', at: 0, bidfloor: 1, bidfloorcur: '' }] } },
    ];
    expect((await sell({ at: 1, imp }, { a: { price: 3, dealid: 'd' } })).paid).toEqual([['a', 3]]);
  });

  it('screens a size and a media type that come as text', async () => {
    const imp = [{ id: '1', banner: { w: 300, h: 250 } }];
    const responses = {
      a: { price: 3, w: '728', h: '90' },
      b: { price: 2, mtype: '2' },
      c: { price: 1, w: '300', h: '250' },
    };
    expect((await sell({ imp }, responses)).codes).toEqual([203, 204, 0]);
  });

  it('separates advertisers in a pod whose `poddedupe` is empty', async () => {
    const ad = { dur: 15, adomain: ['shop.example'] };
    const imp = [{ id: '1', video: { poddur: 30, poddedupe: [] } }];
    expect((await sell({ imp }, { a: { price: 3, ...ad }, b: { price: 2, ...ad } })).codes).toEqual([0, 102]);
  });

  it("tells the floor in the market's currency where the imp names only one without a rate", () => {
    const told = withFloorsRaised({ id: '1', bidfloorcur: 'CHF' }, 2e6, 0, new Converter('USD', RATES));
    expect(told).toEqual({ id: '1', bidfloor: 2, bidfloorcur: 'USD' });
  });
});

it('records the floor that each bidder was told', () => {
  const [lot] = impAuctionsOf(readBidRequest({ id: 'r', ...imp({}) }), new Converter('USD', RATES), 0);
  const entries = ['a', 'b'].map((bidder) => ({ offer: { bidder }, priceMicros: 5e6, floorMicros: 0 }));
  const { toldFloor, bids } = auctionOf(
    withFloorsTold(lot, ['a', 'b'], [1e6, 3e6], [true, true]),
    entries as never,
  );
  expect(bids.map((bid) => bid.toldFloor ?? toldFloor)).toEqual([1, 3]);
});

describe('a refused bid neither wins nor sets a price', () => {
  const video = { minduration: 5, maxduration: 30, battr: [6] };
  it.each([
    [205, { badv: ['http://WWW.Shop.example/'] }, { adomain: ['eu.shop.example'] }],
    [205, { badv: ['shop.example'] }, { adomain: 'https://shop.example:8443/sale' }],
    [0, { badv: ['shop.example'] }, { adomain: ['workshop.example'] }],
    [6, { badv: ['shop.example'] }, { adomain: { name: 'shop.example' } }],
    [206, { bapp: ['12345'] }, { bundle: 12345 }],
    [209, { bcat: ['IAB25'] }, { cat: ['iab25-3'] }],
    [0, { bcat: ['IAB2', 'IAB25-1'] }, { cat: ['IAB25'] }],
    [209, { bcat: ['7'], cattax: 6 }, { cat: ['7'] }],
    [209, { bcat: ['7'], cattax: 6 }, { cat: ['8'], cattax: 3 }],
    [209, { bcat: ['IAB7-39'] }, { cat: ['291'], cattax: 6 }],
    [209, { bcat: ['7'], cattax: 6 }, { cat: ['IAB1'] }],
    [209, { bcat: ['7'], cattax: 6 }, { cat: ['7'], cattax: 7 }],
    [0, { bcat: ['7'], cattax: 6 }, { cat: ['8'], cattax: 7 }],
    [0, { bcat: ['IAB7'] }, { cat: ['IAB1', '7'], cattax: 6 }],
    [209, { acat: ['IAB1', '7'], cattax: 6 }, { cat: ['7'], cattax: 3 }],
    [209, { acat: ['IAB1'] }, { cat: ['IAB1-2', 'IAB3'] }],
    [0, { acat: ['IAB1'] }, { cat: ['IAB1-2'] }],
    [208, { wlang: ['en'] }, { language: 'de' }],
    [208, { wlang: ['en'] }, { langb: 'de-CH' }],
    [208, { wlangb: ['en-US'] }, { language: 'de' }],
    [208, { wlangb: ['en-US'] }, { langb: 'en-GB' }],
    [0, { wlangb: ['en-US'] }, { language: 'en' }],
    [0, { wlangb: ['zh-Hant'] }, { langb: 'ZH-hant-TW' }],
    [0, { wlang: ['en'] }, { langb: 'en_GB' }],
    [0, { wlangb: ['en'] }, { langb: 'zxx' }],
    [7, {}, { adm: undefined }],
    [7, {}, { adm: ' \n', nurl: '' }],
    [7, {}, { adm: null, nurl: 'none', adm_native: {} }],
    [0, {}, { adm: undefined, nurl: 'https://a.example/win' }],
    [0, imp({ native: {} }), { adm: undefined, adm_native: { assets: [] } }],
    [204, imp({ banner }), { adm: '<?xml version="1.0"?>\n<VAST version="4.0"><Ad>' }],
    [210, imp({ banner, video }), { attr: [6], ext: { prebid: { type: 'video' } } }],
    [204, imp({ video: { podid: 'p', slotinpod: 1 } }), { slotinpod: -1 }],
    [0, imp({ video: { podid: 'p', slotinpod: 1 } }), { slotinpod: 2 }],
    [104, { bseat: ['a'] }, {}],
    [104, { wseat: ['b'] }, {}],
    [0, { wseat: [], badv: null }, { adomain: null, dealid: '', nurl: null }],
    [104, deals([{ id: 'd', wseat: ['z'] }]), { dealid: 'd' }],
    [213, deals([{ id: 'd', wadomain: ['z.example'] }]), { dealid: 'd', adomain: ['y.example'] }],
    [210, imp({ banner: { battr: [6] } }), { attr: ['6'] }],
    [210, imp({ native: { battr: [6] } }), { attr: [1, 6] }],
    [0, imp({ banner, video }), { attr: [6], mtype: 1 }],
    [210, imp({ banner, video }), { attr: [6], mtype: 2 }],
    [204, imp({ banner }), { mtype: 2 }],
    [204, imp({ video }), { dur: 31 }],
    [204, imp({ video: { rqddurs: [15, 30] } }), { dur: 20 }],
    [203, imp({ banner }), { w: 728, h: 90 }],
    [0, imp({ banner: { ...banner, format: [{ w: 728, h: 90 }] } }), { w: 728, h: 90 }],
    [207, imp({ secure: 1 }), { adm: '<img src="http://ads.example/a.png">' }],
    [3, {}, { impid: 'other' }],
    [0, {}, { impid: 1, id: 7 }],
    [3, {}, { id: undefined }],
    [3, {}, { price: 1e300 }],
    [3, {}, { adm: { html: '' } }],
    [3, {}, { ext: JSON.parse(`${'['.repeat(5000)}${']'.repeat(5000)}`) }],
    [9, {}, { price: '9' }],
  ])('case %#: code %i', async (code, request, bid) => {
    const sale = await sell(request, {
      a: { price: 9, ...bid },
      b: { price: 2, cat: 'acat' in request ? ['IAB1'] : [] },
    });
    expect(sale.codes[0]).toBe(code);
    expect(sale.paid).toEqual([code === 0 ? ['a', 2] : ['b', 0]]);
  });

  it('gives code 5 to a response for another request', async () => {
    expect((await sell({}, { a: bidding(9, { id: 'other' }), b: 2 })).codes).toEqual([5, 0]);
  });
});

it.each([
  [
    207,
    {
      adm: '<VAST><Ad><MediaFile type="video/mp4">\n <![CDATA[ http://a.example/v.mp4]]></MediaFile></VAST>',
    },
  ],
  [7, { adm: '<VAST version="3.0"/>' }],
  [7, { adm: '<VAST><Error>https://a.example/</Error></VAST>', nurl: 'https://a.example/' }],
  [207, { adm: '<VAST><Ad><VASTAdTagURI>HTTP://a.example/</VASTAdTagURI></VAST>' }],
  [207, { adm: '<VAST><Ad><Tracking event="start">http://a.example/</Tracking></VAST>' }],
  [
    0,
    {
      adm: '<VAST xmlns="http://www.iab.com/VAST"><Ad><ClickThrough>http://a.example/</ClickThrough></VAST>',
    },
  ],
  [0, { adm: '<a href="https://a.example/?data=http://b.example" onclick="new URL(`http://b.example`)">' }],
  [207, { adm: '<video poster="http://a.example/a.png">' }],
  [207, { adm: '<link rel="stylesheet" href="http://a.example/a.css">' }],
  [207, { adm: '<div style="background: url(http://a.example/a.png)">' }],
  [0, { adm: '<a href="http://a.example/"><img src="https://a.example/a.png"></a>' }],
  [207, { adm: '{"native":{"assets":[{"img":{"url":"http:\\/\\/a.example/a.png"}}]}}' }],
  [207, { adm_native: { imptrackers: ['http://a.example/'] } }],
  [
    0,
    { adm_native: { link: { url: 'http://a.example/' }, assets: [{ data: { value: 'http://a.example' } }] } },
  ],
])('gives code %i on a secure imp to %j', async (code, bid) => {
  expect((await sell(imp({ secure: 1 }), { a: { price: 1, ...bid } })).codes).toEqual([code]);
});

it('fills macros throughout a native ad', async () => {
  const native = (price) => ({
    ver: 1.2,
    eventtrackers: [{ event: 1, url: `https://a.example/?p=${price}` }],
  });
  const { bids } = await sell({}, { a: { price: 3, adm_native: native('${AUCTION_PRICE}') }, b: 2 });
  expect(bids[0].adm_native).toEqual(native(2));
});

describe('groups', () => {
  const request = { imp: [{ id: '1' }, { id: '2' }, { id: '3' }] };
  const on = (prices) => Object.entries(prices).map(([impid, price]) => ({ impid, price }));
  const group = (prices) => bidding(on(prices), {}, { group: 1 });

  it('keeps a group that wins whole', async () => {
    const { paid } = await sell(request, { g: group({ 1: 5, 2: 5 }), b: on({ 1: 1, 2: 2 }) });
    expect(paid).toEqual([
      ['g', 1],
      ['g', 2],
    ]);
  });

  it('clears again without a group that misses an imp', async () => {
    const sale = await sell(request, { g: group({ 1: 5, 2: 3 }), b: on({ 1: 2, 2: 4 }), c: on({ 1: 1 }) });
    expect(sale).toMatchObject({
      paid: [
        ['b', 1],
        ['b', 0],
      ],
      codes: [102, 102, 0, 0, 102],
    });
  });

  it('drops a group with a refused bid', async () => {
    expect((await sell(request, { g: group({ 1: 5, 9: 5 }) })).codes).toEqual([102, 3]);
  });

  it('keeps the dearer of two groups that block each other', async () => {
    expect((await sell(request, { g: group({ 1: 5, 2: 1 }), h: group({ 1: 4, 2: 4 }) })).codes).toEqual([
      102, 102, 0, 0,
    ]);
  });

  it('lets a group win once the group in its way has gone', async () => {
    const sale = await sell(request, { g: group({ 1: 1, 2: 1 }), h: group({ 2: 5, 3: 5 }), b: on({ 3: 6 }) });
    expect(sale.codes).toEqual([0, 0, 102, 102, 0]);
  });
});

describe('pods', () => {
  const pod = (fields = {}) => ({ at: 1, ...imp({ video: { poddur: 60, ...fields } }) });

  it('fills the break with the dearest set, several ads of a seat included', async () => {
    const sale = await sell(pod(), {
      a: { price: 10, dur: 60 },
      b: [
        { price: 6, dur: 30 },
        { price: 5, dur: 30 },
      ],
      c: { price: 99, dur: 61 },
      d: 99,
    });
    expect(sale.codes).toEqual([102, 0, 0, 204, 204]);
  });

  it.each([
    [{}, { adomain: ['cars.example'] }, [0, 102, 0]],
    [{}, { cat: ['IAB2'] }, [0, 102, 0]],
    [{ poddedupe: [1] }, { cat: ['IAB2'] }, [0, 0, 0]],
    [{}, { slotinpod: 1 }, [0, 102, 0]],
    [{ slotinpod: 1 }, { slotinpod: 2 }, [0, 102, 0]],
    [{ poddedupe: [4] }, { adm: '<MediaFile>https://a.example/v.mp4</MediaFile>' }, [0, 102, 0]],
    [{ maxseq: 2 }, {}, [0, 0, 102]],
  ])('separates ads under %j that share %j', async (fields, shared, codes) => {
    const sale = await sell(pod(fields), {
      a: { price: 9, dur: 15, ...shared },
      b: { price: 8, dur: 15, ...shared },
      c: { price: 1, dur: 15 },
    });
    expect(sale.codes).toEqual(codes);
  });

  it.each([
    [
      [2, 2, 2],
      [0, 0, 102],
    ],
    [
      [1, -1, 2],
      [0, 0, 102],
    ],
    [
      [2, '1', -1],
      [0, 0, 102],
    ],
    [
      [1, 1, 2],
      [0, 102, 0],
    ],
    [
      [2, 0, -1],
      [0, 0, 0],
    ],
  ])('has two ends for bids that ask for %j', async (slots, codes) => {
    const bids = slots.map((slotinpod, at) => ({ price: 9 - at, dur: 15, slotinpod }));
    expect((await sell(pod(), { a: bids })).codes).toEqual(codes);
  });

  it('separates advertisers across the imps of one pod', async () => {
    const request = { imp: ['1', '2'].map((id) => ({ id, video: { podid: 'p' } })) };
    const adomain = ['cars.example'];
    const sale = await sell(request, {
      a: [
        { price: 8, adomain },
        { impid: '2', price: 9, adomain },
      ],
      b: 1,
    });
    expect(sale.codes).toEqual([102, 0, 0]);
  });

  it('fills a pod that is too hard to fill exactly from fewer bids', async () => {
    const random = seededRandom(1);
    const tangled = () => ({
      price: 1 + random() / 100,
      dur: 1,
      cat: [1, 2, 3].map(() => `c${randomIndex(random, 70)}`),
    });
    const responses = Object.fromEntries(
      ['a', 'b', 'c', 'd'].map((bidder) => [bidder, Array.from({ length: 32 }, tangled)]),
    );
    const { bids, results } = await sell(pod(), responses);
    const categories = bids.flatMap(({ cat }) => [...new Set(cat as string[])]);
    expect(results.filter(({ bidId }) => bidId).length).toBeLessThan(128);
    expect(bids.length).toBeGreaterThan(10);
    expect(new Set(categories).size).toBe(categories.length);
  });

  it("leaves room for others beside one bidder's flood", async () => {
    const flood = Array.from({ length: 400 }, () => ({ price: 9, dur: 15, adomain: ['cars.example'] }));
    expect((await sell(pod(), { a: flood, b: { price: 1, dur: 15 } })).paid).toEqual([
      ['a', 9],
      ['b', 1],
    ]);
  });
});

it('tells floors and fixed prices on the price step', () => {
  const deals = [
    { id: 'fixed', at: 3, bidfloor: 0.805 },
    { id: 'private', bidfloor: 1.001 },
    { id: 'as the imp' },
  ];
  const imp = { id: '1', video: { durfloors: [{ bidfloor: 2.341 }] }, pmp: { deals } };
  expect(withFloorsRaised(imp as never, 0, 0, new Converter('USD', RATES), 10_000)).toEqual({
    id: '1',
    video: { durfloors: [{ bidfloor: 2.35 }] },
    pmp: { deals: [{ ...deals[0], bidfloor: 0.81 }, { ...deals[1], bidfloor: 1.01 }, deals[2]] },
  });
});
