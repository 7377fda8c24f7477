import { medians, trainedMarket } from './rig.js';
import { batch, plainBodies, SECONDS, server, show, single } from './stage.js';

/** Each is the first click on a win of its own, and so makes a charge. */
const CLICK = `"auction":"${'@'.repeat(20)}","bidder":"acme","type":"click"}`;

export async function events() {
  const market = await trainedMarket(server, false, { priceUnit: 'click' });
  const bodies = plainBodies.map((body) =>
    body.replace(/"bidder":"[^"]+","price":[\d.]+/, '"bidder":"acme","price":1000'),
  );
  const round = (send: typeof single, route: string) => async () => {
    // Twice as long, so that the clicks cannot run out of auctions.
    const auctions = await send({ paths: [`${market}/auctions${route}`], bodies, seconds: 2 * SECONDS });
    const clicks = await send({ paths: [`${market}/events${route}`], bodies: [CLICK], run: auctions.run });
    if (clicks.rate * SECONDS > auctions.rate * 2 * SECONDS)
      throw new Error('the clicks ran out of auctions');
    return { auctions: auctions.rate, clicks: clicks.rate };
  };
  const rates = await medians({ singly: round(single, ''), 'in batches': round(batch, '/batch') }, 3);
  for (const [how, { auctions, clicks }] of Object.entries(rates))
    show(`Billed clicks a second, ${how}`, clicks, 'auctions on that route', auctions);
}
