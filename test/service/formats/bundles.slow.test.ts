import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { seededRandom } from '../../../src/core/base/random.js';
import { mockChat, proposing } from '../../core/learning/audit/mock-chat.js';
import { CLI } from '../../support/processes.js';
import { type Server, startServer } from '../../support/server.js';

let server: Server;
let chat;
beforeAll(async () => {
  chat = await mockChat([proposing({ entry: '*', action: 'scale', amount: 0.8 })]);
  server = await startServer({ AUDIT_LLM_URL: chat.url, AUDIT_LLM_MODEL: 'mock' });
});
afterAll(async () => {
  chat.close();
  await server.stop();
});

const BUNDLES = { format: 'bundles', items: ['a', 'b'], bidders: 2 };
const bids = [
  { bidder: 'x', values: { a: 0.9, b: 0.2 } },
  { bidder: 'y', values: { a: 0.3, b: 0.8 } },
];

function logOf(header, auctions, cells) {
  const random = seededRandom(1);
  const row = (at) =>
    [at >> 1, 'xy'[at % 2], ...Array.from({ length: cells }, () => random().toFixed(4))].join();
  return [`auction_id,bidder_id,${header}`, ...Array.from({ length: 2 * auctions }, (_, at) => row(at))].join(
    '\n',
  );
}

function outcry(...args) {
  const env = { OUTCRY_URL: server.url, OUTCRY_TOKEN: server.token };
  return promisify(execFile)(process.execPath, [CLI, ...args], { env, cwd: server.dataDir });
}

it('serves VCG, then learns a truthful auction and finds no regret in it', async () => {
  const market = await server.createMarket(BUNDLES, 'pair');
  const winners = [
    { bidder: 'x', items: ['a'], payment: 0.3 },
    { bidder: 'y', items: ['b'], payment: 0.2 },
  ];
  expect(await server.call('POST', `${market}/auctions`, { id: 'first', bids })).toEqual({
    id: 'first',
    winners,
    lottery: [{ probability: 1, winners }],
    model: null,
    holdout: false,
  });
  const crowded = await server.send('POST', `${market}/auctions`, {
    id: 'c',
    bids: [...bids, { bidder: 'z', values: {} }],
  });
  expect(crowded).toMatchObject({
    status: 400,
    body: { detail: expect.stringContaining('bidders setting is 2') },
  });
  expect((await server.call('POST', `${market}/auctions`, { id: 'none', bids: [] })).winners).toEqual([]);

  await server.importCsv(market, logOf('a,b', 1000, 2));
  expect((await server.send('PATCH', market, { items: ['a', 'c'] })).status).toBe(409);
  expect(await server.runJob(`${market}/refits`, { options: { steps: 150 } })).toMatchObject({
    promoted: true,
  });
  const learned = await server.call('POST', `${market}/auctions`, { id: 'second', bids });
  expect(learned.model).toBe(1);
  expect(learned.winners.map(({ payment }) => payment > 0.45)).toEqual([true, true]);
  expect((await server.call('GET', `${market}/auctions/second`)).bids).toMatchObject([
    { won: true },
    { won: true },
  ]);
  expect((await outcry('verify', 'second', '--market', 'pair')).stdout).toContain('nothing was drawn');

  const audit = await server.runJob(`${market}/audits`, { auctions: 50, effort: 0.1 });
  expect(audit).toMatchObject({ model: 1, sheet: { auctions: 50, regret: { max: 0 }, withinBudget: true } });
  expect((await server.call('GET', `${market}/audits`)).audits).toEqual([audit]);
  const page = await server.send('GET', `${market}/audits/${audit.id}/sheet.html`);
  expect([page.headers.get('content-type'), page.body]).toEqual([
    'text/html; charset=utf-8',
    expect.stringContaining('pair, model 1'),
  ]);
});

it('audits a first-price market from the command line, with the language model that the operator named', async () => {
  await server.importCsv(
    await server.createMarket({ format: 'first-price' }, 'shaded'),
    logOf('price', 100, 1),
  );
  const { stdout } = await outcry(
    'audit',
    '-m',
    'shaded',
    '--effort',
    '0.2',
    '--no-shifts',
    '--json',
    '--html',
    'sheet.html',
  );
  const { sheet } = JSON.parse(stdout);
  expect(sheet.regret.mean).toBeCloseTo(1 / 6, 1);
  expect(sheet.oracles.at(-1)).toMatchObject({
    family: 'language-model',
    remark: '2 calls gave 2 usable proposals',
  });
  expect(sheet.oracles.at(-1).regret.mean).toBeGreaterThan(0.02);
  expect(readFileSync(join(server.dataDir, 'sheet.html'), 'utf8')).toContain('above the budget');
});

it("draws a network's lottery so that it can be verified, and withdraws the network once it is over its budget", async () => {
  const market = await server.createMarket({ ...BUNDLES, regretBudget: 1, drawPeriodSeconds: 1 }, 'drawn');
  await server.importCsv(market, logOf('a,b', 600, 2));
  expect(await server.runJob(`${market}/refits`, { learner: 'item-myerson' })).toMatchObject({
    model: 1,
    promoted: true,
  });
  const options = { steps: 200, width: 8, depth: 1 };
  expect(await server.runJob(`${market}/refits`, { learner: 'canet', options })).toMatchObject({
    model: 2,
    promoted: true,
  });

  const dry = await server.call('POST', `${market}/auctions?dryRun=true`, { id: 'a/1', bids });
  const answer = await server.call('POST', `${market}/auctions`, { id: 'a/1', bids });
  expect(answer.lottery.length).toBeGreaterThan(1);
  expect(dry.lottery).toEqual(answer.lottery);
  const published = async ({ period }) =>
    (await server.call('GET', `${market}/commitments?period=${period}`)).commitments[0];
  expect(dry.draw.commitment).not.toBe((await published(dry.draw)).hash);
  await expect.poll(async () => (await published(answer.draw)).seed).not.toBeNull();
  expect((await outcry('verify', 'a/1', '-m', 'drawn')).stdout).toContain('the seed matches the commitment');

  const { hash, seed } = await published(answer.draw);
  const verifyFile = (document) => {
    writeFileSync(join(server.dataDir, 'answer.json'), JSON.stringify(document));
    return outcry('verify', 'answer.json', '--commitment', hash, '--seed', seed, '--json');
  };
  const { drawn } = JSON.parse((await verifyFile(answer)).stdout);
  const { winners } = answer.lottery[(drawn + 1) % answer.lottery.length];
  await expect(verifyFile({ ...answer, winners })).rejects.toMatchObject({
    code: 1,
    stderr: expect.stringContaining('does not check out'),
  });

  const forbidden = { status: 409, body: { detail: expect.stringContaining('model 2 cannot serve') } };
  expect(await server.send('PATCH', market, { lotteries: false })).toMatchObject(forbidden);

  await server.call('PATCH', market, { regretBudget: 0.00001, auditEverySeconds: 1 });
  await expect.poll(async () => (await server.call('GET', market)).activeModel, { timeout: 100_000 }).toBe(1);
  expect((await server.call('GET', `${market}/audits`)).audits.at(-1)).toMatchObject({
    requestedBy: 'schedule',
    model: 2,
    withdrawn: true,
  });
  expect((await server.call('GET', market)).promote).toBe('auto');

  await server.call('PATCH', market, { lotteries: false, auditEverySeconds: null });
  expect(await server.send('POST', `${market}/models/2/activate`)).toMatchObject(forbidden);
}, 240_000);

it('refuses an audit that cannot be run, and says why', async () => {
  const market = await server.createMarket(BUNDLES);
  expect((await server.send('POST', `${market}/audits`, { model: 7 })).status).toBe(404);
  expect((await server.send('POST', `${market}/audits`, { url: chat.url })).body.detail).toBe(
    'url is not a known field',
  );
  const empty = await server.runJob(`${market}/audits`);
  expect(empty).toMatchObject({ status: 'failed', reason: 'an audit needs at least one sampled bid' });
  expect((await server.send('GET', `${market}/audits/${empty.id}/sheet.html`)).status).toBe(409);
});

it('publishes each hash before its period, and each seed only after it', async () => {
  const market = await server.createMarket(BUNDLES);
  const { commitments } = await server.call('GET', `${market}/commitments`);
  expect(Date.parse(commitments[0].startsAt)).toBeGreaterThan(Date.now());
  for (const { endsAt, seed } of commitments) if (Date.parse(endsAt) > Date.now()) expect(seed).toBeNull();
  const past = commitments.at(-1);
  expect(createHash('sha256').update(Buffer.from(past.seed, 'hex')).digest('hex')).toBe(past.hash);
  expect(await server.call('GET', `${market}/commitments?period=${past.period}`)).toEqual({
    commitments: [past],
  });
  expect((await server.send('GET', `${market}/commitments?period=soon`)).status).toBe(400);
});
