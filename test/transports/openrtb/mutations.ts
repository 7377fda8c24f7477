import fc from 'fast-check';

export const RICH_REQUEST = {
  id: 'r',
  at: 2,
  tmax: 5000,
  cur: ['USD', 'EUR'],
  badv: ['blocked.example'],
  bcat: ['IAB25'],
  bapp: ['com.example.blocked'],
  bseat: ['banned'],
  imp: [
    {
      id: '1',
      tagid: 'top',
      bidfloor: 1,
      bidfloorcur: 'EUR',
      secure: 1,
      banner: { format: [{ w: 300, h: 250 }], battr: [6] },
      pmp: {
        private_auction: 0,
        deals: [{ id: 'd', at: 3, bidfloor: 2, wseat: ['s'], wadomain: ['cars.example'] }],
      },
      qty: { multiplier: 2.5 },
    },
    {
      id: '2',
      video: {
        podid: 'p',
        poddur: 60,
        maxseq: 3,
        maxduration: 30,
        durfloors: [{ mindur: 1, maxdur: 30, bidfloor: 1 }],
      },
    },
    { id: '3', audio: { podid: 'p', mincpmpersec: 0.01, rqddurs: [15] }, native: { request: '{}' } },
  ],
  site: { page: 'https://www.news.example/story?reader=secret-reader', publisher: { id: 'pub-1' } },
  device: {
    ip: '192.0.2.77',
    ifa: 'secret-device',
    devicetype: 4,
    os: 'Android',
    geo: { country: 'deu', lat: 52.5123 },
  },
  user: { id: 'secret-user', consent: 'CONSENT-STRING', ext: { eids: [{ source: 'ids.example' }] } },
  regs: { gdpr: 1, gpp: 'GPP-STRING', gpp_sid: [2], us_privacy: '1YNN', coppa: 0 },
  ext: { unknown: [1, { nested: true }] },
};

export const RICH_RESPONSE = {
  id: 'r',
  bidid: 'response-1',
  cur: 'USD',
  seatbid: [
    {
      seat: 's',
      group: 1,
      bid: [
        {
          id: 'a',
          impid: '1',
          price: 3,
          dealid: 'd',
          adomain: ['cars.example'],
          w: 300,
          h: 250,
          attr: [1],
          adm: '${AUCTION_PRICE}',
          ext: { own: 1 },
        },
        {
          id: 'b',
          impid: '2',
          price: 4,
          dur: 30,
          cat: ['IAB2'],
          cattax: 1,
          crid: 'c',
          slotinpod: 1,
          mtype: 2,
          adid: 'ad',
          adm: '<VAST><Ad></Ad></VAST>',
        },
      ],
    },
    {
      seat: 't',
      bid: [
        {
          id: 'c',
          impid: '3',
          price: 2,
          dur: 15,
          cat: ['IAB2'],
          language: 'en',
          bundle: 'com.example',
          adm: 'ad',
        },
      ],
    },
  ],
};

const ODD_VALUES = [
  undefined,
  null,
  true,
  '',
  '\u0000',
  '\ud800',
  '__proto__',
  'x'.repeat(300),
  0,
  -1,
  0.5,
  3,
  1e-9,
  2 ** 31,
  4e9,
  1e300,
  [],
  {},
  [null],
  [[]],
  { toString: 1 },
];

function pathsOf(value, path: string[] = []): string[][] {
  const inner =
    value && typeof value === 'object'
      ? Object.keys(value).flatMap((key) => pathsOf(value[key], [...path, key]))
      : [];
  return path.length > 0 ? [path, ...inner] : inner;
}

/** Copies of a message with up to three of its values replaced. */
export function mutationsOf(message): fc.Arbitrary<any> {
  const change = fc.tuple(
    fc.constantFrom(...pathsOf(message)),
    fc.oneof(fc.constantFrom(...ODD_VALUES), fc.jsonValue({ maxDepth: 2 })),
  );
  return fc.array(change, { minLength: 1, maxLength: 3 }).map((changes) => {
    const copy = structuredClone(message);
    for (const [path, value] of changes.toSorted(([first], [second]) => second.length - first.length)) {
      path.slice(0, -1).reduce((holder, key) => holder[key], copy)[path.at(-1)!] = value;
    }
    return JSON.parse(JSON.stringify(copy));
  });
}
