// npx tsx bench/signals.ts [speed | revenue | million]
import { toMicros } from '../dist/core/base/money.js';
import { type Random, randomIndex, randomNormal, seededRandom } from '../dist/core/base/random.js';
import { SampleBuilder } from '../dist/core/samples/builder.js';
import { type Samples, splitIntoAuctions } from '../dist/core/samples/table.js';
import { singlePriceFormat as format } from '../dist/core/formats/single-price/format.js';
import { estimateMean, mean } from '../dist/core/base/statistics.js';

type Features = Record<string, string | number>;
type Bid = { bidder: string; price: number; signal?: number; features?: Features };
type Draw = (random: Random, time: number) => { features: Features; bids: Bid[] };

const settings: any = { format: 'myerson', floor: 0 };
const cpuSeconds = (): number => (process.cpuUsage().user + process.cpuUsage().system) / 1e6;

function samplesOf(draw: Draw, count: number, seed: number, hasFeatures = true): Samples {
  const [random, builder] = [seededRandom(seed), new SampleBuilder()];
  for (let auction = 0; auction < count; auction++) {
    const { features, bids } = draw(random, auction / count);
    for (const bid of bids) {
      builder.addRow();
      builder.setNumber('auction_id', auction);
      builder.setLabel('bidder_id', bid.bidder);
      builder.setNumber('price', toMicros(bid.price));
      builder.setNumber('signal', bid.signal);
      if (hasFeatures) builder.setFeatures({ ...features, ...bid.features });
    }
  }
  return splitIntoAuctions(builder.finish());
}

async function learn(samples: Samples) {
  const context: any = {
    settings,
    options: {},
    random: seededRandom(1),
    incumbent: null,
    reportProgress() {},
  };
  const before = cpuSeconds();
  const fit = await format.learners.auto.fit(samples, context);
  const seconds = Number((cpuSeconds() - before).toFixed(1));
  return { model: await format.loadModel(fit.artifact), kept: (fit.notes!.signals as any)?.model, seconds };
}

const siteRandom = seededRandom(9);
const SITES = Array.from({ length: 3_000 }, () => Math.exp(0.6 * randomNormal(siteRandom)));

interface Context {
  site: number;
  device: number;
  share: number;
  volume: number;
}

/** Every market has the same eight features, of which it uses a few. */
function market(bidders: number, value: (context: Context, random: Random, time: number) => number): Draw {
  return (random, time) => {
    const site = Math.floor(SITES.length * random() ** 3);
    const context = {
      site,
      device: randomIndex(random, 3),
      share: random(),
      volume: 1e9 * Math.exp(2 * randomNormal(random)),
    };
    const noise = {
      hour: randomIndex(random, 24),
      city: `c${randomIndex(random, 50)}`,
      os: `o${randomIndex(random, 5)}`,
      depth: randomNormal(random),
    };
    const bids = Array.from({ length: bidders }, (_, bidder) => {
      const signal = Math.exp(0.2 * randomNormal(random));
      return { bidder: `b${bidder}`, signal, price: signal * value(context, random, time) };
    });
    return { features: { ...context, site: `s${site}`, ...noise }, bids };
  };
}

const scatter = (random: Random, spread: number): number => Math.exp(spread * randomNormal(random));
const bySite = ({ site }: Context, random: Random): number => SITES[site] * scatter(random, 0.3);
const byDevice = ({ device, share }: Context, random: Random): number =>
  2 ** device * Math.exp(0.5 * Math.sin(6 * share)) * scatter(random, 0.3);
const rareHighs = ({ device }: Context, random: Random): number =>
  random() < [0.05, 0.5, 0.15][device] ? 5 + random() : 1 + random();

const MARKETS: [name: string, auctions: number, draw: Draw][] = [
  ['Device and a wavy number', 300, market(1, byDevice)],
  ['The same, 3 bidders', 3_000, market(3, byDevice)],
  ['3,000 sites', 10_000, market(1, bySite)],
  [
    'A number from 10^6 to 10^12',
    3_000,
    market(1, ({ volume }, random) => (volume / 1e9) ** 0.6 * scatter(random, 0.1)),
  ],
  [
    'Two features that act only together',
    3_000,
    market(1, ({ device, share }, random) => (share > 0.5 === (device === 1) ? 1 : 3) * (0.5 + random())),
  ],
  ['Device sets the odds of a high bid', 3_000, market(1, rareHighs)],
  [
    'Device, prices rising fourfold',
    3_000,
    market(1, (context, random, time) => 4 ** time * byDevice(context, random)),
  ],
  ['Features are noise', 3_000, market(2, (_, random) => random())],
];

async function revenue() {
  const rows: object[] = [];
  for (const [name, auctions, draw] of MARKETS) {
    const fresh = samplesOf((random) => draw(random, 1), 30_000, 2);
    const [plain, learned] = [
      await learn(samplesOf(draw, auctions, 1, false)),
      await learn(samplesOf(draw, auctions, 1)),
    ];
    const [without, gains] = [
      await format.replay(fresh, settings, plain.model),
      await format.replay(fresh, settings, learned.model),
    ];
    const lead = estimateMean(gains.map((gain, auction) => gain - without[auction]));
    const gain = [lead.mean, lead.standardError]
      .map((micros) => ((100 * micros) / mean(without)).toFixed(1))
      .join(' ± ');
    rows.push({ name, auctions, kept: learned.kept, 'gain, %': gain, 'refit, s': learned.seconds });
  }
  console.table(rows);
}

/** Encoding and inference for ten bids with their own signals and eight features, in batches of 32 auctions. */
async function speed() {
  const rows: object[] = [];
  for (const value of [bySite, rareHighs]) {
    const { model, kept, seconds } = await learn(samplesOf(market(1, value), 10_000, 1));
    const random = seededRandom(3);
    const bodies = Array.from({ length: 32 }, () =>
      JSON.stringify({ id: 'a', ...market(10, value)(random, 1) }),
    );
    const microsecondsOf = async (work: (requests: any[]) => unknown) => {
      const requests = bodies.map((body) => JSON.parse(body));
      for (let round = 0; round < 300; round++) await work(requests);
      const before = cpuSeconds();
      for (let round = 0; round < 1_000; round++) await work(requests);
      return Number(((1e6 * (cpuSeconds() - before)) / (1_000 * bodies.length)).toFixed(1));
    };
    const infer = await microsecondsOf((requests) => format.infer!(requests, model, settings));
    const parse = await microsecondsOf(() => bodies.map((body) => JSON.parse(body)));
    rows.push({
      kept,
      'refit of 10,000 bids, s': seconds,
      'infer, µs': infer,
      'JSON.parse, µs': parse,
      ratio: (infer / parse).toFixed(1),
    });
  }
  console.table(rows);
}

async function million() {
  const { kept, seconds } = await learn(samplesOf(market(2, bySite), 500_000, 1));
  console.table([
    { kept, 'refit of a million bids, s': seconds, 'peak MB': process.resourceUsage().maxRSS >> 10 },
  ]);
}

const PARTS: Record<string, () => Promise<void>> = { speed, revenue, million };
await PARTS[process.argv[2] ?? 'speed']();
