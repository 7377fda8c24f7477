// Starts three mock bidders, sends them traffic through a running Outcry, and shows the gain appear.
// Usage: OUTCRY_URL=http://127.0.0.1:3000 OUTCRY_TOKEN=… node examples/exchange.mjs [requests a round]
import { setTimeout as sleep } from 'node:timers/promises';
import { marketApi, marketUrl, sendAll, startMock } from './exchange/support.mjs';

const REQUESTS_PER_ROUND = Number(process.argv[2] ?? 2_500);
const ROUNDS = 3;
const MARKET = `example-${Date.now().toString(36)}`;

// What an impression tends to be worth. The bidders know this, and Outcry has to find it out.
const WORTH_BY_SITE = { 'finance.example': 6, 'news.example': 2, 'games.example': 0.7 };
const WORTH_BY_DEVICE_TYPE = { 2: 1.3, 4: 0.8 };

const pickKey = (table) => Object.keys(table)[Math.floor(Math.random() * Object.keys(table).length)];

const api = marketApi(MARKET);

/** Wants half of all impressions, and bids its value if that reaches the floor. */
function bidResponse({ id, imp: [imp], site, device }) {
  const value = WORTH_BY_SITE[site.domain] * WORTH_BY_DEVICE_TYPE[device.devicetype] * (0.5 + Math.random());
  if (Math.random() < 0.5 || value < imp.bidfloor) return undefined;
  return {
    id,
    seatbid: [{ bid: [{ id: '1', impid: imp.id, price: value, adm: '<p>Sold at ${AUCTION_PRICE}</p>' }] }],
  };
}

async function startBidder(name) {
  const { server, origin } = await startMock((_, request) => {
    const bid = bidResponse(request);
    return [bid ? 200 : 204, bid];
  });
  await api('PUT', `/bidders/${name}`, { url: `${origin}/bid` });
  return server;
}

/** Returns the mean price of an impression. */
async function sendTraffic(round) {
  let revenue = 0;
  await sendAll(REQUESTS_PER_ROUND, async (number) => {
    const answer = await api('POST', '/openrtb', {
      id: `${round}-${number}`,
      at: 2,
      imp: [{ id: '1', bidfloor: 0.1, banner: { w: 300, h: 250 } }],
      site: { domain: pickKey(WORTH_BY_SITE) },
      device: { devicetype: Number(pickKey(WORTH_BY_DEVICE_TYPE)) },
    });
    revenue += answer?.seatbid[0].bid[0].price ?? 0;
  });
  return revenue / REQUESTS_PER_ROUND;
}

/** A real market refits on a schedule. This one asks, to save the wait. */
async function refit() {
  const { id } = await api('POST', '/refits', {});
  for (; ; await sleep(200)) {
    const { status, promoted, model, reason } = await api('GET', `/refits/${id}`);
    if (status === 'failed') return `The refit failed: ${reason}`;
    if (status === 'succeeded') return `Model ${model} ${promoted ? 'is now serving' : 'was not promoted'}`;
  }
}

function describeGain(gain) {
  if (!gain) return 'no gain yet';
  const percent = (share) => `${(share * 100).toFixed(0)}%`;
  const { estimate, low, high } = gain.share;
  return `gain over the holdout ${percent(estimate)} (95% interval ${percent(low)} to ${percent(high)})`;
}

// A large holdout makes the gain clear after a few thousand auctions.
await api('PUT', '', { format: 'second-price', priceUnit: 'thousand', holdout: 0.3, refit: false });
const bidders = await Promise.all(['acme', 'bolt', 'zen'].map(startBidder));
for (let round = 1; round <= ROUNDS; round++) {
  const meanPrice = await sendTraffic(round);
  const { total } = await api('GET', '/report');
  console.log(`Round ${round}: CPM ${meanPrice.toFixed(2)}, ${describeGain(total.gainAtUnchangedBids)}`);
  if (round < ROUNDS) console.log(await refit());
}
console.log(`The full report is at ${marketUrl(MARKET)}/report`);
for (const bidder of bidders) bidder.close().closeAllConnections();
