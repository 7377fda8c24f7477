import { afterAll, beforeAll, expect, test } from 'vitest';
import { seededRandom } from '../../../src/core/base/random.js';
import { type Server, startServer } from '../../support/server.js';

let server: Server;
beforeAll(async () => {
  server = await startServer();
});
afterAll(() => server.stop());

/** Three weeks that end on a Sunday evening in Tokyo. Values are uniform, so the best reserve is half the highest. */
function threeWeeks() {
  const random = seededRandom(1);
  const rows = Array.from({ length: 6000 }, (_, at) => {
    const hour = (at / 6000) * 21 * 24;
    const highest = (hour % 24 < 18 ? 2 : 6) * (hour % 168 < 120 ? 1 : 2);
    const time = new Date(Date.parse('2026-06-01T00:00+09:00') + hour * 3_600_000);
    return `${time.toISOString()},${(highest * random()).toFixed(3)}`;
  });
  return ['timestamp,price', ...rows].join('\n');
}

test("reserves follow the market's hours and weekdays, and an auction keeps those of its quote", async () => {
  const market = await server.createMarket({ timeZone: 'Asia/Tokyo', clock: '2026-06-22T00:00:00+09:00' });
  await server.importCsv(market, threeWeeks());
  expect(await server.runJob(`${market}/refits`)).toMatchObject({
    promoted: true,
    notes: { signals: { inputs: ['hour in Asia/Tokyo', 'weekday in Asia/Tokyo'] } },
  });
  const moveTo = (time: string) => server.call('POST', `${market}/clock`, { to: `2026-06-${time}:00+09:00` });
  const auction = (id: string) => ({ id, bids: [{ bidder: 'a', price: 50 }] });
  const paid = async (id: string, route = 'auctions') =>
    (await server.call('POST', `${market}/${route}`, auction(id))).winners[0].payment;
  const quoted = new Map<string, number>();
  for (const [time, best] of Object.entries({ '23T12:00': 1, '23T21:00': 3, '27T10:00': 2, '27T21:00': 6 })) {
    await moveTo(time);
    const { reserve } = await server.call('POST', `${market}/reserves`, { id: time });
    expect(Math.abs(reserve / best - 1)).toBeLessThan(0.3);
    expect(await paid(`unquoted ${time}`)).toBe(reserve);
    quoted.set(time, reserve);
  }
  for (const [time, reserve] of quoted) {
    expect(await paid(time)).toBe(reserve);
    expect([await paid(time, 'what-if'), await paid(`unquoted ${time}`, 'what-if')]).toEqual([
      reserve,
      reserve,
    ]);
  }
});
