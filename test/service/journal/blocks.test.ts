import fc from 'fast-check';
import { expect, test } from 'vitest';
import { afterRequest, headText, storedAuctionOf } from '../../../src/service/journal/auction-records.js';
import { KIND, recordsOf } from '../../../src/service/journal/blocks.js';
import { chargeOf, chargeText } from '../../../src/service/journal/charge-records.js';
import { packRecords } from '../../../src/service/journal/packing.js';

const text = fc.oneof(
  fc.string({ unit: 'binary', minLength: 1 }),
  fc.constantFrom('$&', '"', '\\', '0', 'id', '\x01\x1e\x1f', '\ud800'),
);
const maybe = fc.option(text, { nil: undefined });
const step = fc.record({
  commits: fc.nat(2),
  ms: fc.integer({ min: -5, max: 1e9 }),
  quote: fc.option(fc.nat()),
});

async function throughBlock(kind, entries) {
  let [commit, place, atMs] = [2 ** 40, 3, 1e12];
  const records = entries.map(([{ commits, ms, quote }, head, body]) => {
    place = commits > 0 ? 0 : place + 1;
    return { commit: (commit += commits), place, atMs: (atMs += ms), quotedReserveMicros: quote, head, body };
  });
  const { heads, bodies, ...block } = packRecords({ kind, records });
  const read = await recordsOf({ ...block, isPacked: true, packedHeads: heads, packedBodies: bodies } as any);
  return [records, read];
}

test('a packed block gives back every byte of its auctions, whatever their text', async () => {
  const win = fc.record({ bidder: text, bid: maybe, seat: maybe, deal: maybe, paymentMicros: fc.nat() });
  const auction = fc.tuple(step, text, maybe, fc.array(win, { maxLength: 3 }), fc.double({ noNaN: true }));
  const property = fc.asyncProperty(fc.array(auction, { minLength: 1 }), async (auctions) => {
    const heads = auctions.map(([, id, publisher, wins]) => ({
      id,
      publisher,
      wins,
      settingsVersion: 2,
      model: 3,
      arm: 1,
      signalBand: -4,
      bidCount: 5,
      isTest: true,
      hasAttachment: publisher !== undefined,
      priceUnit: 'thousand' as const,
      impressions: 0.5,
      tokenExpiryMinute: 7,
      slots: 9,
      filled: 8,
      publisherTerms: { sharePpm: publisher ? 0 : 1_000_000, grossFloorMicros: 0 },
    }));
    const entries = auctions.map(([step, id, publisher, wins, price], at) => {
      const request = JSON.stringify({ id, bids: [...wins, { bidder: id, price }] }, null, 1);
      return [
        step,
        headText(heads[at]),
        request + afterRequest(JSON.stringify({ id }), '{}', publisher && JSON.stringify(publisher)),
      ];
    });
    const [written, read] = await throughBlock(KIND.auctions, entries);
    expect(read.map(storedAuctionOf)).toEqual(written.map(storedAuctionOf));
    expect(read.map(storedAuctionOf)).toMatchObject(heads);
  });
  await fc.assert(property, { seed: 1 });
});

test('and every field of its charges', async () => {
  const charge = fc.record({
    auction: text,
    bidder: text,
    amountNanos: fc.bigInt(),
    type: fc.constantFrom('sale', 'refund'),
    bid: maybe,
    seat: maybe,
    publisher: maybe,
    deal: maybe,
    event: maybe,
    reason: maybe,
  });
  const property = fc.asyncProperty(fc.array(fc.tuple(step, charge), { minLength: 1 }), async (charges) => {
    const [written, read] = await throughBlock(
      KIND.charges,
      charges.map(([step, fields]) => [step, chargeText(fields)]),
    );
    expect(read).toEqual(written);
    expect(read.map(chargeOf)).toMatchObject(charges.map(([, fields]) => ({ ...fields })));
  });
  await fc.assert(property, { seed: 2 });
});
