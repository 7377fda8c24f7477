// Mock demand partners for docs/exchange.md. Prints its address, under which any name is a partner:
//   POST /NAME/bid       takes a bid request, with "secret-NAME" in the header X-Api-Key
//   GET /NAME/billed     takes a billing notice
//   PATCH /NAME          changes its `advertiser`, or sets `billingDown`
//   GET /                gives every partner's own count of what it has bought
import { draw, impressionNanos, startMock } from './support.mjs';

const WANTED_SHARE = 0.12;
const BID_CHANCE = 0.4;
const MEDIA = {
  banner: { mtype: 1, worth: 3, adm: '<p>An advertisement</p>' },
  video: { mtype: 2, worth: 12, adm: '<VAST version="4.0"><Ad><InLine><Creatives/></InLine></Ad></VAST>' },
  native: { mtype: 4, worth: 4, adm: '{"link":{"url":"https://shop.example"},"assets":[]}' },
};

const partners = new Map();

function partnerNamed(name) {
  if (!partners.has(name)) {
    partners.set(name, { name, advertiser: `${name}.example`, billingDown: false, nanosByNotice: new Map() });
  }
  return partners.get(name);
}

/** The partners want the same few requests, so most go unsold and the rest are contested. */
function bidsFor({ name, advertiser }, requestId, imp) {
  if (draw(requestId) > WANTED_SHARE || draw(requestId, imp.id, name) > BID_CHANCE) return [];
  const { mtype, worth, adm } = MEDIA[Object.keys(MEDIA).find((type) => imp[type])];
  const price = worth * (0.5 + draw(name, requestId, imp.id));
  if (price < imp.bidfloor) return [];
  const burl = `${origin}/${name}/billed?price=\${AUCTION_PRICE}`;
  return [{ id: imp.id, impid: imp.id, price, mtype, adm, adomain: [advertiser], burl }];
}

function answerBidRequest(partner, headers, { id, imp }) {
  if (headers['x-api-key'] !== `secret-${partner.name}`) return [401];
  const bid = imp.flatMap((each) => bidsFor(partner, id, each));
  return bid.length > 0 ? [200, { id, seatbid: [{ bid }] }] : [204];
}

/** A notice may come twice, so it is counted by its key. */
function answerBillingNotice(partner, headers, price) {
  if (partner.billingDown) return [503];
  partner.nanosByNotice.set(headers['idempotency-key'], impressionNanos(price));
  return [204];
}

const booksOf = ({ name, nanosByNotice }) => ({
  name,
  wins: nanosByNotice.size,
  nanos: [...nanosByNotice.values()].reduce((sum, nanos) => sum + nanos, 0),
});

const { origin } = await startMock(({ url, method, headers }, body) => {
  const { pathname, searchParams } = new URL(url, origin);
  const [, name, action] = pathname.split('/');
  if (!name) return [200, [...partners.values()].map(booksOf)];
  const partner = partnerNamed(name);
  if (action === 'bid') return answerBidRequest(partner, headers, body);
  if (action === 'billed') return answerBillingNotice(partner, headers, searchParams.get('price'));
  if (method !== 'PATCH') return [404];
  Object.assign(partner, body);
  return [204];
});
console.log(origin);
