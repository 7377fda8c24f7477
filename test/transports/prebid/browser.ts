import { buildSync } from 'esbuild';
import { JSDOM, VirtualConsole } from 'jsdom';
import { until } from '../../support/processes.js';

/** Prebid.js with its floors module. Its fetch goes through jsdom's XMLHttpRequest, which enforces CORS. */
const PREBID = buildSync({
  stdin: {
    contents: `import 'whatwg-fetch'; import pbjs from 'prebid.js'; import 'prebid.js/modules/priceFloors'; pbjs.processQueue();`,
    resolveDir: import.meta.dirname,
  },
  bundle: true,
  write: false,
  logLevel: 'error',
}).outputFiles[0].text;

export interface AdUnit {
  code: string;
  sizes: number[][];
  /** The bids, given the floor that the bidder was told. */
  bid(floor: number | undefined): number[];
}

/** Opens a publisher's page that is set up as docs/prebid.md says, with one bidder. */
export async function openPage(origin: string, marketUrl: string, key: string) {
  const html = `<script src="${marketUrl}/prebid-analytics.js" data-key="${key}"></script>`;
  const { window } = new JSDOM(html, {
    url: origin,
    runScripts: 'dangerously',
    resources: 'usable',
    virtualConsole: new VirtualConsole(),
  });
  await until('the analytics script', async () => window.pbjs);
  window.eval(PREBID);
  const { pbjs } = window;
  await new Promise((resolve) => pbjs.que.push(resolve));
  const reports: Promise<{ sent: any; status: number }>[] = [];
  const pageFetch = window.fetch;
  window.fetch = (url, options) => {
    const answer = pageFetch(url, options);
    if (options?.method === 'POST')
      reports.push(answer.then(({ status }) => ({ sent: JSON.parse(options.body).observations, status })));
    return answer;
  };
  let units: AdUnit[] = [];
  const told = new Map<string, { floor?: number; floorData: any }>();
  const respond = (request) => {
    const { floor } = request.getFloor?.() ?? {};
    const unit = units.find(({ code }) => code === request.adUnitCode)!;
    const [width, height] = unit.sizes[0];
    told.set(unit.code, { floor, floorData: request.floorData });
    const fixed = { width, height, ad: 'ad', ttl: 60, creativeId: 'c', netRevenue: true, currency: 'USD' };
    return unit.bid(floor).map((cpm) => ({ ...fixed, requestId: request.bidId, cpm }));
  };
  let responses: object[] = [];
  pbjs.registerBidAdapter(null, 'mock', {
    code: 'mock',
    isBidRequestValid: () => true,
    buildRequests(requests) {
      responses = requests.flatMap(respond);
      // A bidder must call some endpoint before it may answer.
      return { method: 'GET', url: `${marketUrl}/prebid-floors.json`, options: { withCredentials: false } };
    },
    interpretResponse: () => window.JSON.parse(JSON.stringify(responses)),
  });
  const inPage = (value: object) => window.JSON.parse(JSON.stringify(value));
  pbjs.setConfig(
    inPage({ floors: { endpoint: { url: `${marketUrl}/prebid-floors.json` }, auctionDelay: 30_000 } }),
  );

  /** Runs one auction. `draw` stands in for the page's random numbers, which pick the model group and the skip. */
  async function auction(adUnits: AdUnit[], draws?: [group: number, skip: number]) {
    units = adUnits;
    const random = window.Math.random;
    const pending = [...(draws ?? [])];
    window.Math.random = () =>
      /pickRandomModel|createFloorsDataForAuction/.test(new Error().stack!) && pending.length > 0
        ? pending.shift()
        : random();
    const described = adUnits.map(({ code, sizes }) => ({
      code,
      mediaTypes: { banner: { sizes } },
      bids: [{ bidder: 'mock', params: {} }],
    }));
    const count = reports.length;
    const { bids = {} } = await pbjs.requestBids(inPage({ adUnits: described, timeout: 30_000 }));
    window.Math.random = random;
    await until('the report', async () => reports.length > count);
    const accepted = (code: string): number[] => Array.from(bids[code]?.bids ?? [], ({ cpm }) => cpm);
    return { told, accepted, ...(await reports.at(-1)!) };
  }

  return { auction, close: () => window.close() };
}
