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
  /** More of Prebid's settings for the ad unit. */
  more?: object;
  /** The bids, given the floor that the bidder was told. A number is a price in dollars. */
  bid(floor: number | undefined): (number | { cpm: number; currency: string })[];
}

interface PageOptions {
  /** Added to the address of the floors file. */
  query?: string;
  /** The page's own settings for the floors module. */
  floors?: object;
  /** The script waits for `loadScript`. */
  isScriptLate?: boolean;
  /** Prebid and the script run in a frame that has no address of its own. */
  isFramed?: boolean;
}

/** Opens a publisher's page that is set up as docs/prebid.md says, with one bidder. */
export async function openPage(origin: string, marketUrl: string, key: string, options: PageOptions = {}) {
  const { window: top } = new JSDOM('<iframe></iframe>', {
    url: origin,
    runScripts: 'dangerously',
    resources: 'usable',
    virtualConsole: new VirtualConsole(),
  });
  const window = options.isFramed ? top.frames[0] : top;
  let hasScript = false;
  async function loadScript() {
    const script = window.document.createElement('script');
    script.src = `${marketUrl}/prebid-analytics.js`;
    script.dataset.key = key;
    await new Promise((resolve) => window.document.head.append(Object.assign(script, { onload: resolve })));
    hasScript = true;
  }
  if (!options.isScriptLate) await loadScript();
  window.eval(PREBID);
  const { pbjs } = window;
  await new Promise((resolve) => pbjs.que.push(resolve));
  const reports: Promise<{ sent: any; status: number }>[] = [];
  const pageFetch = window.fetch;
  window.fetch = (url, init) => {
    const answer = pageFetch(url, init);
    if (init?.method === 'POST')
      reports.push(answer.then(({ status }) => ({ sent: JSON.parse(init.body).observations, status })));
    return answer;
  };
  let units: AdUnit[] = [];
  const told = new Map<string, { floor?: number; floorData: any }>();
  const respond = (request) => {
    const { floor } = request.getFloor?.() ?? {};
    const unit = units[request.params.at];
    const [width, height] = unit.sizes[0];
    told.set(unit.code, { floor, floorData: request.floorData });
    const fixed = { width, height, ad: 'ad', ttl: 60, creativeId: 'c', netRevenue: true, currency: 'USD' };
    return unit.bid(floor).map((bid) => ({
      ...fixed,
      requestId: request.bidId,
      ...(typeof bid === 'number' ? { cpm: bid } : bid),
    }));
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
  if (options.floors) pbjs.setConfig(inPage({ floors: options.floors }));
  pbjs.mergeConfig(
    inPage({
      floors: {
        endpoint: { url: `${marketUrl}/prebid-floors.json${options.query ?? ''}` },
        auctionDelay: 30_000,
      },
    }),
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
    const described = adUnits.map(({ code, sizes, more }, at) => ({
      code,
      mediaTypes: { banner: { sizes } },
      bids: [{ bidder: 'mock', params: { at } }],
      ...more,
    }));
    const count = reports.length;
    const { bids = {} } = await pbjs.requestBids(inPage({ adUnits: described, timeout: 30_000 }));
    window.Math.random = random;
    const accepted = (code: string): number[] => Array.from(bids[code]?.bids ?? [], ({ cpm }) => cpm);
    return { told, accepted, ...(hasScript ? await report(count) : { sent: undefined, status: undefined }) };
  }

  async function report(at: number) {
    await until('the report', async () => reports.length > at);
    return reports[at];
  }

  return { auction, loadScript, report, window, close: () => top.close() };
}
