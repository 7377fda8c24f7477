import { Sections } from '@iabgpp/cmpapi';
import { TCString } from '@iabtechlabtcf/core';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { splitCore } from '../../../src/transports/openrtb/privacy/tcf-ranges.js';
import { readBidRequest } from '../../../src/transports/openrtb/protocol/bid-request.js';
import { RequestBodies } from '../../../src/transports/openrtb/request-bodies.js';
import { asSold } from '../../../src/transports/openrtb/sale/as-sold.js';
import { Converter } from '../../../src/transports/openrtb/sale/currency.js';
import { base64Of, gppString, tcString } from './consent-strings.js';
import { mutationsOf } from './mutations.js';
import { RATES } from './sell.js';

const BIDDERS = [
  { bidder: 'a', vendorId: 10, seats: [] },
  { bidder: 'b', vendorId: 20, seats: ['s1', '22'] },
  { bidder: 'c', vendorId: null, seats: [] },
];

function bodiesOf(fields, marketSettings = {}, bidders = BIDDERS) {
  const settings = { format: 'myerson', floor: 0, ...marketSettings };
  const request = asSold(readBidRequest({ id: 'r', imp: [{ id: '1' }], ...fields }), settings);
  const before = structuredClone(request);
  const names = bidders.map(({ bidder }) => bidder);
  const bodies = new RequestBodies(request, settings, new Converter('USD', RATES), names);
  const written = bidders.map((bidder) => {
    const imps = bodies.impsOpenTo(bidder).map((at) => ({ at, floorMicros: settings.floor * 1e6 }));
    return imps.length > 0 ? bodies.bodyFor(bidder, imps, 100) : undefined;
  });
  expect(request).toEqual(before);
  return written;
}

/** What each bidder is sent, if it is called. */
const sent = (...call: Parameters<typeof bodiesOf>) =>
  bodiesOf(...call).map((body) => body && JSON.parse(String(body)));

const geo = { lat: 40.712776, lon: -74.005974, accuracy: 5, city: 'New York', zip: '10007', country: 'USA' };
const eids = [{ source: 'ids.example', uids: [{ id: 'secret' }] }];
const DEVICE = {
  ua: 'Browser',
  ip: '192.0.2.77',
  ipv6: '2001:db8:1234:56ff:1:2:3:4',
  ifa: 'secret',
  dpidsha1: 'secret',
  macmd5: 'secret',
  geo,
  ext: { ifv: 'secret' },
};
const USER = {
  id: 'secret',
  yob: 1990,
  gender: 'F',
  data: [{ id: 'x' }],
  eids,
  geo,
  ext: { eids, data: { x: 1 } },
};

const person = (regs = {}, user = {}, device = {}) => ({
  regs,
  user: { ...USER, ...user },
  device: { ...DEVICE, ...device },
});

/** Names what a request gives away. */
function summaryOf(request): string {
  if (!request) return 'not called';
  const text = JSON.stringify(request);
  const signs = { ids: /secret/, profile: /1990|"data"/, location: /192\.0\.2\.77|:3:4|40\.712/ };
  return (
    Object.entries(signs)
      .flatMap(([name, sign]) => (sign.test(text) ? name : []))
      .join(' ') || 'anonymous'
  );
}
const [ALL, ANONYMOUS, NOT_CALLED] = ['ids profile location', 'anonymous', 'not called'];
const seenByFirst = (request) => summaryOf(sent(request)[0]);

it('writes one body for bidders that see the same, with the person whole where nothing forbids it', () => {
  const [a, b, c] = bodiesOf(person({ coppa: 0, gdpr: 0, us_privacy: '1YNN' }));
  expect([a === b, b === c]).toEqual([true, true]);
  expect(JSON.parse(String(a))).toMatchObject({ user: USER, device: DEVICE });
});

it('removes ids and coarsens places for a person who limits tracking', () => {
  const rough = { lat: 40.71, lon: -74.01, city: 'New York', zip: '10007', country: 'USA' };
  const [{ device, user }] = sent(person({}, { consent: 'kept' }, { ext: { atts: 2, ifv: 'secret' } }));
  const network = { ip: '192.0.2.0', ipv6: '2001:db8:1234:5600::' };
  expect(device).toEqual({ ua: 'Browser', ...network, geo: rough, lmt: 1, ext: { atts: 2 } });
  expect(user).toEqual({ geo: rough, consent: 'kept' });
});

it("leaves only the country of a child's place, whatever was consented to", () => {
  const [{ device, user }] = sent(person({ coppa: 1, gdpr: 1 }, { consent: tcString() }));
  expect([device.geo, user.geo, device.ip]).toEqual([{ country: 'USA' }, { country: 'USA' }, '192.0.2.0']);
  expect(summaryOf({ device, user })).toBe(ANONYMOUS);
});

it.each([
  ['::ffff:192.0.2.77', '192.0.2.0'],
  ['192.0.2.77, 198.51.100.1', undefined],
  [['192.0.2.77'], undefined],
])('shortens the address %j to %s', (ip, told) => {
  expect(sent({ device: { lmt: 1, ip } })[0].device.ip).toBe(told);
});

it.each([
  [ANONYMOUS, { ext: { coppa: true } }, {}],
  [ANONYMOUS, {}, { lmt: '1' }],
  [ANONYMOUS, {}, { lmt: 0, ext: { atts: 0 } }],
  [ANONYMOUS, {}, { ifa: '00000000-0000-0000-0000-000000000000' }],
  [ALL, {}, { lmt: 0, ext: { atts: 3 } }],
  [ANONYMOUS, { us_privacy: '1YYN' }, {}],
  [ANONYMOUS, { us_privacy: '1---', ext: { us_privacy: '1nyn' } }, {}],
  [ALL, { us_privacy: '1---' }, {}],
  [ANONYMOUS, { ext: { gpc: '1' } }, {}],
  [ALL, { ext: { gpc: '0' } }, {}],
])('is %s under %j and %j', (seen, regs, device) => {
  expect(sent(person(regs, {}, device)).map(summaryOf)).toEqual([seen, seen, seen]);
});

describe('the GDPR', () => {
  const byInterest = { purposes: [], vendors: [], interests: [2, 4, 7], interestedVendors: [10] };
  const byBoth = { interests: [2], interestedVendors: [10] };
  it('calls only the vendors that have a legal basis', () => {
    expect(sent(person({ gdpr: 1 }, { consent: tcString() })).map(summaryOf)).toEqual([
      ALL,
      NOT_CALLED,
      NOT_CALLED,
    ]);
  });

  it.each<[string, Parameters<typeof tcString>[0]]>([
    [ALL, { vendorRanges: [[5, 1500]] }],
    ['ids profile', { features: [2] }],
    ['ids location', { purposes: [1, 2] }],
    [NOT_CALLED, { purposes: [1, 3, 4] }],
    [ANONYMOUS, byInterest],
    [NOT_CALLED, { ...byInterest, interestedVendors: [20] }],
    ['ids location', { ...byInterest, purposes: [7], vendors: [10] }],
    [ALL, { ...byInterest, purposes: [7], vendors: [10], policy: 2 }],
    [NOT_CALLED, { ...byBoth, restrictions: [[2, 0, [1, 15]]] }],
    [ALL, { restrictions: [[2, 0, [11, 15]]] }],
    ['ids location', { restrictions: [[4, 0, [10, 10]]] }],
    [NOT_CALLED, { ...byInterest, restrictions: [[2, 1, [10, 10]]] }],
    [ALL, { restrictions: [[2, 1, [10, 10]]] }],
    [NOT_CALLED, { restrictions: [[2, 2, [10, 10]]] }],
    [ALL, { ...byBoth, restrictions: [[2, 2, [10, 10]]] }],
  ])('gives %s under %j', (seen, choices) => {
    expect(seenByFirst(person({ gdpr: 1 }, { consent: tcString(choices) }))).toBe(seen);
  });

  const consent = tcString({ features: [] });
  const inGermany = { geo: { ...geo, country: 'DEU' } };
  it.each([
    ['2.5 places', 'ids profile', person({ ext: { gdpr: '1' } }, { ext: { consent } })],
    ['later segments', 'ids profile', person({ gdpr: true }, { consent: `${consent}.IAAA.YAAAAAAAAAAA` })],
    ['a string in gpp', 'ids profile', person({ gpp: `DBABMA~${consent}`, gpp_sid: [2] })],
    ['gpp with two laws', ANONYMOUS, person({ ext: { gpp: `DBACNYA~${consent}~1YYN`, gpp_sid: '2,6' } })],
    ['gpp_sid alone', NOT_CALLED, person({ gpp_sid: [2] })],
    ['no string', NOT_CALLED, person({ gdpr: 1 })],
    ['a broken string', NOT_CALLED, person({ gdpr: 1 }, { consent: 'Consent' })],
    ['a cut string', NOT_CALLED, person({ gdpr: 1 }, { consent: consent.slice(0, -4) })],
    ['version 1', NOT_CALLED, person({ gdpr: 1 }, { consent: `B${consent.slice(1)}` })],
    ['a country and no flag', NOT_CALLED, person({}, {}, inGermany)],
    ["the user's country", NOT_CALLED, person({}, { geo: { country: 'uk' } })],
    ['a country and a string', 'ids profile', person({}, { consent }, inGermany)],
    ['a flag of 0', ALL, person({ gdpr: 0 }, {}, inGermany)],
    ['a string from elsewhere', ALL, person({}, { consent })],
    ['a string from nowhere', 'ids profile', person({}, { consent, geo: null }, { geo: null })],
  ])('with %s gives %s', (_name, seen, request) => {
    expect(seenByFirst(request)).toBe(seen);
  });

  it("reads publisher restrictions as the IAB's library does, wherever in a byte they start", () => {
    const id = fc.integer({ min: 1, max: 40 });
    const range = fc.tuple(id, id).map((ends) => ends.sort((one, other) => one - other) as [number, number]);
    const restrictions = fc.array(fc.tuple(fc.integer({ min: 1, max: 11 }), fc.nat(2), range));
    const property = fc.property(fc.array(id), restrictions, (interestedVendors, list) => {
      const whole = tcString({ interestedVendors, restrictions: list });
      const split = splitCore(whole);
      const [expected, rest] = [TCString.decode(whole), TCString.decode(split.unrestricted)];
      expect([...rest.vendorLegitimateInterests]).toEqual([...expected.vendorLegitimateInterests]);
      expect(rest.publisherRestrictions.isEmpty()).toBe(true);
      const ours = split.restrictions.flatMap(({ purposeId, restrictionType, first, last }) =>
        Array.from({ length: last - first + 1 }, (_, at) => `${purposeId}-${restrictionType} ${first + at}`),
      );
      const theirs = expected.publisherRestrictions
        .getRestrictions()
        .flatMap((one) =>
          expected.publisherRestrictions.getVendors(one).map((vendor) => `${one.hash} ${vendor}`),
        );
      expect(new Set(ours)).toEqual(new Set(theirs));
    });
    fc.assert(property, { seed: 2 });
  });

  it('does not expand ranges that name millions of vendors', () => {
    const everyVendor: [number, number] = [1, 65_535];
    const restrictions = Array.from(
      { length: 1_500 },
      () => [3, 1, everyVendor] as [number, number, [number, number]],
    );
    for (const choices of [{ vendorRanges: Array(2_500).fill(everyVendor) }, { restrictions }])
      expect(seenByFirst(person({ gdpr: 1 }, { consent: tcString(choices) }))).toBe(NOT_CALLED);
  });
});

describe('US sections of gpp', () => {
  const notOptedOut = { SaleOptOutNotice: 1, SaleOptOut: 2 };
  const refusing = (place: number, length: number) => ({
    SensitiveDataProcessing: Array.from({ length }, (_, at) => Number(at === place)),
  });

  it.each([...Sections.SECTION_ID_NAME_MAP].filter(([id]) => id >= 7))('%i, %s', (id, name) => {
    const seenWith = (fields) => seenByFirst(person({ gpp: gppString({ [name]: fields }), gpp_sid: [id] }));
    expect([seenWith(notOptedOut), seenWith({ ...notOptedOut, SaleOptOut: 1 })]).toEqual([ALL, ANONYMOUS]);
  });

  it.each([
    [ANONYMOUS, { usca: { SharingOptOutNotice: 1, SharingOptOut: 1 } }],
    [ANONYMOUS, { usva: { TargetedAdvertisingOptOutNotice: 1, TargetedAdvertisingOptOut: 1 } }],
    [ANONYMOUS, { usnat: { ...notOptedOut, Gpc: true } }],
    [ANONYMOUS, { usnat: { SharingNotice: 2 } }],
    [ANONYMOUS, { usnat: { SaleOptOut: 2 } }],
    [ANONYMOUS, { usnat: { MspaServiceProviderMode: 1 } }],
    [ALL, { usmd: { MspaMode: 1 } }],
    [ANONYMOUS, { usmd: { MspaMode: 2 } }],
    [ANONYMOUS, { usco: { KnownChildSensitiveDataConsents: 1 } }],
    [ANONYMOUS, { usnat: refusing(2, 16) }],
    ['ids profile', { usnat: refusing(7, 16) }],
    ['ids profile', { usca: refusing(2, 9) }],
  ])('gives %s under %j', (seen, sections) => {
    expect(seenByFirst(person({ gpp: gppString(sections) }))).toBe(seen);
  });

  const twoStates = gppString({ usca: notOptedOut, usva: { ...notOptedOut, SaleOptOut: 1 } });
  const hugeRange = base64Of(`0000110000010000000000011${'011'}${'0'.repeat(60)}11`);
  it.each([
    [ALL, twoStates, [8]],
    [ANONYMOUS, twoStates, [9]],
    [ANONYMOUS, twoStates, undefined],
    [ALL, twoStates, [-1]],
    [ALL, 'DBAA', undefined],
    [ALL, 'DBABLA~BVQqAAAAAgA.QA', [7]],
    [ANONYMOUS, 'DBABLA~BVQVAAAAAgA.QA', [7]],
    [ANONYMOUS, 'DBABLA~B', [7]],
    [ANONYMOUS, 'nonsense', [7]],
    [ANONYMOUS, `${hugeRange}~x`, [7]],
  ])('gives %s under %s with gpp_sid %j', (seen, gpp, ids) => {
    expect(seenByFirst(person({ gpp, gpp_sid: ids }))).toBe(seen);
  });
});

it.each([
  ['kept', {}],
  [undefined, { regs: { coppa: 1 } }],
  [undefined, { device: { lmt: 1 } }],
  [undefined, { regs: { us_privacy: '1YYN' } }],
  [undefined, { regs: { gdpr: 1 } }],
  [undefined, { regs: { gdpr: 1 }, user: { consent: tcString({ purposes: [1, 2] }) } }],
  ['kept', { regs: { gdpr: 1 }, user: { consent: tcString() } }],
])("case %#: campaigns' user is %s", (user, fields) => {
  const request = readBidRequest({
    id: 'r',
    imp: [{ id: '1', ext: { outcry: { query: 'q', user: 'kept' } } }],
    ...fields,
  });
  expect(asSold(request, { format: 'myerson' }).imp[0].ext).toEqual({ outcry: { query: 'q', user } });
});

describe('each bidder sees only its own', () => {
  const dealsOf = (request) =>
    request?.imp.map(({ id, pmp }) => [id, ...(pmp?.deals.map((deal) => deal.id) ?? [])]);

  it('deals, and no private auction without one', () => {
    const imp = [
      { id: '1', pmp: { deals: [{ id: 'all' }, { id: 'a', wseat: ['a'] }, { id: 'b', wseat: [22, 'z'] }] } },
      { id: '2', pmp: { private_auction: 1, deals: [{ id: 'b', wseat: ['s1'] }] } },
    ];
    expect(sent({ imp }).map(dealsOf)).toEqual([
      [['1', 'all', 'a']],
      [
        ['1', 'all', 'b'],
        ['2', 'b'],
      ],
      [['1', 'all']],
    ]);
    const shared = [{ id: '1', pmp: { deals: [{ id: 'both', wseat: ['a', 's1', 'other'] }] } }];
    expect(sent({ imp: shared }).map((request) => request.imp[0].pmp?.deals[0].wseat)).toEqual([
      ['a'],
      ['s1'],
      undefined,
    ]);
    expect(sent({ imp: [imp[1]] }).map(Boolean)).toEqual([false, true, false]);
    expect(sent({ wseat: ['z'] }).map(Boolean)).toEqual([true, false, true]);
  });

  it("fixed prices that reach the market's floor", () => {
    const deals = [
      { id: 'low', at: 3, bidfloor: 0.8 },
      { id: 'high', at: 3, bidfloor: 1 },
      {
        id: 'ranges',
        at: 3,
        durfloors: [
          { maxdur: 15, bidfloor: 0.5 },
          { mindur: 16, bidfloor: 2 },
        ],
      },
    ];
    const imp = [
      { id: '1', pmp: { deals } },
      { id: '2', pmp: { private_auction: 1, deals: [deals[0]] } },
    ];
    expect(sent({ imp }, { floor: 1 })[0].imp).toEqual([
      {
        id: '1',
        bidfloor: 1,
        pmp: { deals: [deals[1], { ...deals[2], durfloors: [{ mindur: 16, bidfloor: 2 }] }] },
      },
    ]);
  });

  it('ids and parameters', () => {
    const forEach = { A: 'only-a', b: 'only-b', stranger: 'only-z' };
    const ids = [{ source: 'b.example', uids: [{ id: 'only-b' }] }, { source: 'any.example' }];
    const [a, b, c] = sent({
      imp: [{ id: '1', ext: { gpid: 'top', a: 'only-a', prebid: { bidder: forEach, imp: forEach } } }],
      user: { buyeruid: 'only-z', eids: ids, ext: { eids: ids, prebid: { buyeruids: forEach } } },
      ext: {
        prebid: {
          bidderparams: forEach,
          bidderconfig: [{ bidders: ['b'], config: 'only-b' }],
          data: { eidpermissions: [{ source: 'b.example', bidders: ['b'] }] },
        },
      },
    });
    const marksIn = (request) => [...new Set(JSON.stringify(request).match(/only-./g))];
    expect([a, b, c].map(marksIn)).toEqual([['only-a'], ['only-b'], []]);
    expect([a, b, c].map(({ user }) => [user.buyeruid, user.eids.length, user.ext.eids.length])).toEqual([
      ['only-a', 1, 1],
      ['only-b', 2, 2],
      [undefined, 1, 1],
    ]);
    expect(a.imp[0].ext).toEqual({ gpid: 'top', a: 'only-a', prebid: { bidder: { A: 'only-a' } } });
  });

  it('`buyeruid`, which is known to be its own only if it is alone', () => {
    const request = { user: { buyeruid: 'u' } };
    expect(sent(request)[0].user).toEqual({});
    expect(sent(request, {}, BIDDERS.slice(0, 1))[0].user).toEqual(request.user);
  });
});

describe('the supply chain', () => {
  const site = { publisher: { id: 'p1' } };
  const ours = { asi: 'exchange.example', sid: 'p1', rid: 'r', hp: 1 };
  const theirs = { asi: 'network.example', sid: '7', hp: 1 };
  const chain = (complete, ...nodes) => ({ ver: '1.0', complete, nodes });
  const schain = chain(1, theirs);

  it.each([
    [undefined, { schain: chain(1, ours) }],
    [
      { tid: 't', schain },
      { tid: 't', schain: chain(1, theirs, ours) },
    ],
    [{ ext: { schain: chain(0, theirs) } }, { ext: { schain: chain(0, theirs, ours) } }],
    [{ schain: chain(1, ours) }, { schain: chain(1, ours) }],
    [{ schain: '1.0,1!network.example,7,1' }, { schain: chain(0, ours) }],
  ])('gains our node in %j', (source, told) => {
    expect(sent({ site, source }, { exchangeDomain: ours.asi })[0].source).toEqual(told);
  });

  it('keeps a node that the publisher wrote for us with its id as a number', () => {
    const source = { schain: chain(1, { ...ours, sid: 7 }) };
    const [told] = sent({ site: { publisher: { id: 7 } }, source }, { exchangeDomain: ours.asi });
    expect(told.source).toEqual(source);
  });

  it("is a bidder's own where Prebid gives it one", () => {
    const request = { site, ext: { prebid: { schains: [{ bidders: ['b'], schain }] } } };
    const [a, b] = sent(request, { exchangeDomain: ours.asi });
    expect([a.source.schain, b.source.schain]).toEqual([chain(1, ours), chain(1, theirs, ours)]);
  });

  it('is left out where our node cannot be written', () => {
    const request = { source: { tid: 't', schain, ext: { schain } }, ext: { schain } };
    for (const [told] of [sent({ ...request, site }), sent(request, { exchangeDomain: ours.asi })])
      expect([told.source, told.ext]).toEqual([{ tid: 't', ext: {} }, {}]);
  });
});

it('keeps an opt-out whatever else is damaged', () => {
  const request = {
    ...person({ gdpr: 1, gpp: `DBACNYA~${tcString()}~1YNN`, gpp_sid: [2, 6] }, { consent: tcString() }),
    source: { schain: { nodes: [{ asi: 'a.example' }] } },
    ext: {
      prebid: { schains: [{ bidders: ['*'] }], data: { bidders: ['a'], eidpermissions: [{ source: 'x' }] } },
    },
  };
  let calledCount = 0;
  const property = fc.property(mutationsOf(request), ({ regs, ...fields }) => {
    const seen = seenByFirst({ ...fields, regs: { ...regs, us_privacy: '1YYN' } });
    expect([ANONYMOUS, NOT_CALLED]).toContain(seen);
    calledCount += Number(seen === ANONYMOUS);
  });
  fc.assert(property, { seed: 4, numRuns: 500 });
  expect(calledCount).toBeGreaterThan(400);
});
