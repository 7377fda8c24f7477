// Mock publishers for docs/exchange.md. Each sells with its own key, and shows most of the ads that it gets.
// Prints a line of JSON for each ad that was shown, which is the publishers' own count.
// Usage: node examples/exchange/traffic.mjs MARKET KEYS_FILE BATCH_NAME [requests]
import { draw, impressionNanos, marketApi, readJsonLines, sendAll } from './support.mjs';

const [market, keysFile, batchName, requestCount = 200] = process.argv.slice(2);
const keys = readJsonLines(keysFile);

// Far longer than a real page waits, so that a busy machine loses no bids.
const TMAX_MS = 5_000;
const SHOWN_SHARE = 0.85;
const CONSENT_TO_VENDORS_1_TO_10 = 'CQwTMoAQwTMoAACABAENBkFgAPAAAAAAAAAAAFP_AAAAAAAA';
const banner = { banner: { format: [{ w: 300, h: 250 }] }, bidfloor: 0.3 };
const video = { video: { mimes: ['video/mp4'], w: 640, h: 360 }, bidfloor: 2, bidfloorcur: 'USD' };
const native = { native: { ver: '1.2', request: '{"ver":"1.2","assets":[]}' }, tagid: null };
const PAGES = [[banner], [banner], [banner, native], [video], [native], [{ ...video, ...banner }]];
const VISITORS = [
  { device: { geo: { country: 'USA' }, ip: '192.0.2.1' }, user: { id: 'u-1' } },
  { device: { geo: { country: 'us' } }, regs: { ext: { us_privacy: '1YYN' } } },
  { device: { geo: { country: 'CAN' }, lmt: 1 } },
  { device: { geo: { country: 'DEU' } }, regs: { gdpr: 1 }, user: { consent: CONSENT_TO_VENDORS_1_TO_10 } },
  { device: { geo: { country: 'FRA' } }, user: { ext: { consent: CONSENT_TO_VENDORS_1_TO_10 } } },
  { regs: { coppa: 1 } },
];

async function sell(number) {
  const id = `${batchName}-${number}`;
  const pick = (list, purpose) => list[Math.floor(draw(id, purpose) * list.length)];
  const { token, publishers } = pick(keys, 'publisher');
  const [publisher] = publishers;
  const answer = await marketApi(market, token)('POST', '/openrtb', {
    id,
    tmax: TMAX_MS,
    imp: pick(PAGES, 'page').map((imp, index) => ({ id: String(index + 1), ...imp })),
    site: { domain: `${publisher}.example`, publisher: { id: publisher } },
    badv: ['casino.example'],
    ...pick(VISITORS, 'visitor'),
  });
  for (const bid of answer?.seatbid.flatMap((seat) => seat.bid) ?? []) {
    if (draw(id, bid.impid, 'shown') < SHOWN_SHARE) await show(publisher, bid);
  }
}

/** Calls the impression's URL twice, as a page that is reloaded does. */
async function show(publisher, { price, ext }) {
  for (let call = 0; call < 2; call++) {
    const response = await fetch(ext.impressionUrl);
    await response.arrayBuffer();
    if (!response.ok) throw new Error(`An impression was answered with ${response.status}`);
  }
  console.log(JSON.stringify({ publisher, nanos: impressionNanos(price) }));
}

await sendAll(Number(requestCount), sell);
