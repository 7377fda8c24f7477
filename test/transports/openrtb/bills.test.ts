import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { get } from 'node:http';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { Calendar } from '../../../dist/service/markets/calendar.js';
import { Activity } from '../../../dist/transports/openrtb/bidders/activity.js';
import { healthOf } from '../../../dist/transports/openrtb/bidders/health.js';
import { verdictOn } from '../../../src/core/billing/notice-retries.js';
import { CHROMIUM, launchBrowser } from '../../support/browser.js';
import { hasPostgres, type Postgres, queryOnce, startPostgres } from '../../support/postgres.js';
import { findProgram, lacks } from '../../support/processes.js';
import { clientFor, type Server, startServer } from '../../support/server.js';
import { bids, mockBidder } from './mock-bidder.js';

it.each([
  [204, 1, 0, { status: 'acknowledged' }],
  [503, 1, 0, { status: 'pending', waitMs: 1_000 }],
  [undefined, 4, 0, { status: 'pending', waitMs: 8_000 }],
  [429, 2_000, 23, { status: 'pending', waitMs: 3_600_000 }],
  [503, 2, 24, { status: 'failed' }],
  [404, 5, 0, { status: 'pending', waitMs: 16_000 }],
  [404, 6, 0, { status: 'failed' }],
  [302, 1, 0, { status: 'failed' }],
])('a notice that meets %s on try %i, after %i hours, is %j', (status, tries, hours, verdict) => {
  expect(verdictOn(status, tries, hours * 3_600_000, 0)).toEqual(verdict);
});

describe.skipIf(lacks('Postgres', hasPostgres))('an exchange', () => {
  let postgres: Postgres;
  let env: { DATABASE_URL: string };
  let server: Server;
  beforeAll(async () => {
    postgres = await startPostgres();
    env = { DATABASE_URL: await postgres.createDatabase() };
    server = await startServer(env);
  });
  afterAll(async () => {
    await server.stop();
    await postgres.stop();
  });

  /** A market with one bidder, which bids what a request's `ext` says. Its billing notices meet `notices.status`. */
  async function exchange(settings = {}) {
    const path = await server.createMarket({
      priceUnit: 'thousand',
      clock: '2027-01-15T12:00:00Z',
      ...settings,
    });
    const notices = { status: 200 as number | 'hang' };
    const bidder = await mockBidder(
      (request, ...rest) => bids(2, request.ext)(request, ...rest),
      (url, response) => {
        const status = url.startsWith('/bill') ? notices.status : 200;
        if (status !== 'hang') response.writeHead(status).end();
      },
    );
    await server.call('PUT', `${path}/bidders/a`, { url: `${bidder.origin}/bid` });
    const sell = async (id: string, ext = {}, imp = {}) => {
      const request = { id, at: 1, tmax: 8_000, imp: [{ id: '1', ...imp }], ext };
      return (await server.call('POST', `${path}/openrtb`, request)).seatbid[0].bid[0];
    };
    return {
      path,
      notices,
      bidder,
      sell,
      billed: () => bidder.notices.filter((url) => url.startsWith('/bill')),
      show: (auction: string) =>
        server.call('POST', `${path}/events`, { id: auction, auction, bidder: 'a', type: 'impression' }),
      read: (route: string) => server.call('GET', `${path}/${route}`),
      moveTo: (to: string) => server.call('POST', `${path}/clock`, { to }),
    };
  }

  it('bills a GET on the impression URL once, and neither a HEAD nor a forged token', async () => {
    const market = await exchange();
    const { impressionUrl } = (await market.sell('r')).ext;
    await fetch(impressionUrl, { method: 'HEAD' });
    const forged = await fetch(`${impressionUrl}x`);
    expect([forged.status, forged.headers.get('cache-control')]).toEqual([403, 'no-store']);
    expect((await market.read('charges')).charges).toEqual([]);
    for (const { status, headers } of await Promise.all([
      fetch(impressionUrl),
      fetch(`${impressionUrl}?cb=1`),
    ]))
      expect([status, headers.get('cache-control')]).toEqual([200, 'no-store']);
    expect((await market.read('charges')).charges).toMatchObject([{ amount: '0.002' }]);
    await expect.poll(market.billed).toEqual(['/bill/r/1?price=2']);
  });

  it.each([
    { impressionTrackers: true },
    { publicUrl: 'http://ads.example' },
    { publicUrl: 'https://ads.example/"><script>' },
    { publicUrl: 'ads.example' },
  ])('refuses %j', async (settings) => {
    const { status, body } = await server.send('PUT', '/v1/markets/refused', settings);
    expect([status, body.detail]).toEqual([400, expect.stringContaining('publicUrl')]);
  });

  it.skipIf(lacks('Chromium and OpenSSL', CHROMIUM && findProgram('openssl')))(
    'is billed by markup on a secure page of another origin',
    async () => {
      const selfSigned =
        'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost -keyout -';
      const pem = execFileSync('openssl', selfSigned.split(' '), { stdio: 'pipe' });
      const listening = async (listener) => {
        const secure = createServer({ key: pem, cert: pem }, listener);
        await once(secure.listen(0, '127.0.0.1'), 'listening');
        onTestFinished(() => secure.close().closeAllConnections());
        return (secure.address() as AddressInfo).port;
      };
      const proxyPort = await listening(({ url }, response) =>
        get(server.url + url, (answer) =>
          answer.pipe(response.writeHead(answer.statusCode!, answer.headers)),
        ),
      );
      const pagePort = await listening((_request, response) =>
        response
          .writeHead(200, { 'content-type': 'text/html', 'cross-origin-embedder-policy': 'require-corp' })
          .end('<iframe></iframe>'),
      );
      const market = await exchange({
        publicUrl: `https://127.0.0.1:${proxyPort}/`,
        impressionTrackers: true,
      });
      const ads = [
        await market.sell('banner', { adm: '<!doctype html><p>Ad<!--' }, { banner: {} }),
        await market.sell(
          'video',
          { adm: '<VAST><Ad><InLine><Creatives/></InLine></Ad></VAST>' },
          { video: {} },
        ),
        await market.sell('native', { adm: '{"assets":[]}' }, { native: { ver: '1.2' } }),
      ];
      const browser = await launchBrowser();
      onTestFinished(() => browser.close());
      const page = await browser.newPage({ ignoreHTTPSErrors: true });
      await page.goto(`https://localhost:${pagePort}/`);
      const seen = await page.evaluate(`(async ([banner, video, native]) => {
        const frame = document.querySelector('iframe');
        await new Promise((onload) => Object.assign(frame, { onload, srcdoc: banner }));
        const vast = new DOMParser().parseFromString(video, 'text/xml');
        const played = await fetch(vast.querySelector('InLine > Impression').textContent);
        const pixel = Object.assign(new Image(), { src: JSON.parse(native).eventtrackers[0].url });
        await pixel.decode();
        return [frame.contentDocument.body.innerText, played.status, pixel.naturalWidth];
      })(${JSON.stringify(ads.map(({ adm }) => adm))})`);
      expect(seen).toEqual(['Ad', 200, 1]);
      const { charges } = await market.read('charges');
      expect(charges.map(({ auction }) => auction)).toEqual(['banner', 'video', 'native']);
    },
  );

  it("does not bill an impression after the bid's exp, or else the imp's", async () => {
    const market = await exchange();
    await market.sell('bid', { exp: 60 }, { exp: 600 });
    await market.sell('longer', { exp: '600' }, { exp: 60 });
    await market.sell('exact', { exp: 120 });
    await market.sell('none', { exp: 0 });
    const { impressionUrl } = (await market.sell('imp', {}, { exp: 119 })).ext;
    await market.moveTo('2027-01-15T12:02:00Z');
    expect(await market.show('bid')).toEqual({ id: 'bid', duplicate: false, charged: '0', late: true });
    expect(await market.show('bid')).toEqual({ id: 'bid', duplicate: true, charged: '0', late: true });
    await fetch(impressionUrl);
    for (const id of ['longer', 'exact', 'none']) expect((await market.show(id)).charged).toBe('0.002');
    expect(await market.read('auctions/imp')).toMatchObject({
      events: [{ late: true, charged: '0' }],
      notices: [],
    });
    expect(await market.read('reconciliation')).toMatchObject({ billedWins: 3 });
  });

  it('retries a billing notice, also for a bidder that has been removed', async () => {
    const market = await exchange();
    await market.sell('r');
    await server.call('DELETE', `${market.path}/bidders/a`);
    market.notices.status = 503;
    await market.show('r');
    const notices = async () => (await market.read('auctions/r')).notices;
    await expect.poll(notices).toMatchObject([{ status: 'pending', outcome: 'HTTP 503' }]);
    market.notices.status = 204;
    await expect.poll(notices).toMatchObject([{ status: 'acknowledged', bidder: 'a', amount: '0.002' }]);
    expect(market.billed()).toHaveLength((await notices())[0].tries);
  });

  it('sets what was billed beside what was acknowledged, and sends failed notices again', async () => {
    const market = await exchange({ timeZone: 'Asia/Tokyo' });
    const elsewhere = await mockBidder(bids(0));
    await Promise.all([
      market.sell('heard'),
      market.sell('silent', { burl: null }),
      market.sell('lost'),
      market.sell('next-day'),
    ]);
    await market.sell('elsewhere', { burl: `${elsewhere.origin}/bill` });
    for (const id of ['heard', 'silent', 'elsewhere']) await market.show(id);
    await market.moveTo('2027-01-15T13:00:00Z');
    market.notices.status = 500;
    await market.show('lost');
    await market.moveTo('2027-01-16T13:00:00Z');
    await market.show('next-day');
    await server.call('POST', `${market.path}/events`, {
      id: 'v',
      auction: 'heard',
      bidder: 'a',
      type: 'void',
    });

    const keyOf = async (name: string) =>
      clientFor(
        server.url,
        (await server.call('POST', '/v1/keys', { name, rights: ['read'], bidders: [name] })).token,
      );
    const [own, rival] = [await keyOf('a'), await keyOf('b')];
    expect((await own.call('GET', `${market.path}/reconciliation?format=csv`)).trim().split(/\r?\n/)).toEqual(
      [
        'day,bidder,billed_wins,charged,acknowledged_wins,acknowledged,pending_wins,pending,failed_wins,failed,without_notice_wins,without_notice,voided,refunded,total,currency,time_zone',
        '2027-01-15,a,4,0.008,1,0.002,0,0,2,0.004,1,0.002,0,0,0.008,USD,Asia/Tokyo',
        '2027-01-16,a,1,0.002,0,0,1,0.002,0,0,0,0,-0.002,0,0,USD,Asia/Tokyo',
      ],
    );
    expect((await rival.call('GET', `${market.path}/reconciliation`)).rows).toEqual([]);
    expect((await rival.call('GET', `${market.path}/failed-notices`)).notices).toEqual([]);
    const first = await own.call('GET', `${market.path}/failed-notices?limit=1`);
    expect(
      [first, await market.read(`failed-notices?after=${first.next}`)].flatMap(({ notices }) =>
        notices.map(({ auction }) => auction),
      ),
    ).toEqual(['lost', 'elsewhere']);
    expect(elsewhere.notices).toEqual([]);

    market.notices.status = 200;
    await server.call('PUT', `${market.path}/bidders/a`, {
      url: market.bidder.origin,
      noticeOrigins: [elsewhere.origin],
    });
    const resend = (which: object) => server.call('POST', `${market.path}/failed-notices/resend`, which);
    expect([await resend({ bidder: 'b' }), await resend({ to: '2027-01-16' })]).toEqual([
      { queued: 0 },
      { queued: 2 },
    ]);
    await market.moveTo('2027-01-16T13:00:01Z');
    expect(await market.read('reconciliation')).toMatchObject({
      acknowledged: '0.008',
      pending: '0',
      failed: '0',
      failedWins: 0,
    });
    expect(elsewhere.notices).toEqual(['/bill']);
  });

  it('keeps markup and notice URLs only while they are needed, and shows them to nobody', async () => {
    const market = await exchange();
    const echo = {
      adm: 'for 192.0.2.7',
      burl: `${market.bidder.origin}/bill?ip=192.0.2.7`,
      iurl: '192.0.2.7',
      ext: { ip: '192.0.2.7' },
    };
    const first = await market.sell('shown', echo);
    await Promise.all([market.sell('unseen', echo), market.sell('failed', echo)]);
    const holders = async () => {
      const tables = await queryOnce(
        env.DATABASE_URL,
        "SELECT tablename FROM pg_tables WHERE schemaname = 'public' ORDER BY 1",
      );
      const each = tables.map(
        ({ tablename }) =>
          `SELECT '${tablename}' AS name FROM ${tablename} t WHERE t::text LIKE '%192.0.2.7%'`,
      );
      return (await queryOnce(env.DATABASE_URL, each.join(' UNION ALL '))).map(({ name }) => name);
    };
    expect(await holders()).toEqual(Array(6).fill('kept_parts'));
    await market.show('shown');
    await market.moveTo('2027-01-15T12:59:00Z');
    market.notices.status = 302;
    await market.show('failed');
    expect(await market.sell('shown', echo)).toEqual(first);
    await market.moveTo('2027-01-15T13:01:00Z');
    expect(await holders()).toEqual(['billing_notices', 'kept_parts']);
    for (const route of ['auctions/shown', 'auctions/failed', 'failed-notices', 'bids?format=csv'])
      expect(JSON.stringify(await market.read(route))).not.toContain('192.0.2.7');
    const {
      adm: _adm,
      iurl: _iurl,
      ext: { ip: _ip, ...ext },
      ...bare
    } = first;
    expect(await market.sell('shown', echo)).toEqual({ ...bare, ext });

    await market.moveTo('2027-03-02T00:00:00Z');
    expect(await holders()).toEqual([]);
    await market.show('unseen');
    await expect
      .poll(async () => (await market.read('failed-notices')).notices)
      .toMatchObject([{ canResend: false }, { canResend: false }]);
  });

  it('reconciles a market that bills clicks, whose notices carry no charge', async () => {
    const market = await exchange({ priceUnit: 'click' });
    await Promise.all([market.sell('clicked'), market.sell('seen')]);
    for (const id of ['clicked', 'seen']) await market.show(id);
    await server.call('POST', `${market.path}/events`, {
      id: 'c',
      auction: 'clicked',
      bidder: 'a',
      type: 'click',
    });
    await market.moveTo('2027-01-15T12:01:00Z');
    expect((await market.read('auctions/seen')).notices).toMatchObject([
      { status: 'acknowledged', amount: '0' },
    ]);
    expect((await market.read('reconciliation')).rows).toMatchObject([
      { charged: '2', withoutNotice: '2', acknowledgedWins: 0, pendingWins: 0 },
    ]);
  });

  it('deletes a failed notice once it cannot be resent and its auction is gone', async () => {
    const market = await exchange({ retentionDays: 2 });
    market.notices.status = 302;
    await market.sell('refused');
    await market.show('refused');
    await market.moveTo('2027-01-20T00:00:00Z');
    expect((await server.send('GET', `${market.path}/auctions/refused`)).status).toBe(404);
    expect((await market.read('failed-notices')).notices).toMatchObject([{ canResend: true }]);
    await market.moveTo('2027-03-05T00:00:00Z');
    expect((await market.read('failed-notices')).notices).toEqual([]);
    expect((await market.read('reconciliation')).failed).toBe('0.002');
  });

  it("counts a bidder's requests once when the answer to their commit is lost", async () => {
    let isLost = true;
    const query = async (text: string, values: unknown[]) => {
      await queryOnce(env.DATABASE_URL, text, values);
      if (isLost) throw new Error('connection lost');
    };
    const activity = new Activity({ query } as never, undefined as never, undefined as never);
    const market = { id: 9_000, nowMs: () => 0, calendar: new Calendar('UTC') };
    const count = () =>
      activity
        .recorderFor(market as never, { country: '', publisher: '' })
        .outcome(healthOf({ market: 'doubt', bidder: 'a' }), 'bid');
    count();
    await expect(activity.flush()).rejects.toThrow('connection lost');
    count();
    isLost = false;
    await activity.flush();
    expect(
      await queryOnce(
        env.DATABASE_URL,
        'SELECT outcomes[1] AS bids FROM bidder_hours WHERE market_id = 9000',
      ),
    ).toEqual([{ bids: 2 }]);
  });

  it('sends the notice of a replica that crashed while sending it', async () => {
    const market = await exchange();
    await market.sell('r');
    market.notices.status = 'hang';
    await market.show('r');
    await expect.poll(market.billed).toHaveLength(1);
    await server.kill();
    market.notices.status = 200;
    await queryOnce(
      env.DATABASE_URL,
      "UPDATE billing_notices SET due_at = due_at - interval '12 seconds' WHERE leased",
    );
    server = await startServer({ ...env, DATA_DIR: server.dataDir });
    await expect
      .poll(() => market.read('reconciliation'))
      .toMatchObject({ billedWins: 1, acknowledgedWins: 1 });
    expect(market.billed()).toHaveLength(2);
  });
});
