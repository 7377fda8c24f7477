import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { CLI, removeDir, scratchDir } from '../../support/processes.js';
import { startServer, TOKEN } from '../../support/server.js';

const dir = scratchDir();
const env: Record<string, string> = {};
afterAll(() => removeDir(dir));

const outcry = (line: string, input?: string) =>
  spawnSync(process.execPath, [CLI, ...line.split(' ')], { cwd: dir, env, input, encoding: 'utf8' });
const write = (name, text) => writeFileSync(join(dir, name), text);
const read = (name) => readFileSync(join(dir, name), 'utf8');
function json(line, input?) {
  const { status, stdout, stderr } = outcry(`${line} --json`, input);
  if (status !== 0) throw new Error(stderr);
  return JSON.parse(stdout);
}

/** The top bid is ten times the estimate and the other is the estimate, so the best reserve is ten times it. */
const rows = Array.from({ length: 400 }, (_, lot) => [lot, 1 + (lot % 2)]);
write(
  'sales.csv',
  `Lot,Bid,Estimate\n${rows.map(([lot, size]) => `${lot},${10 * size},${size}\n${lot},${size},${size}`).join('\n')}`,
);
write('lots.csv', 'Spring sale\n\nTitle;Estimate;Width\n=cmd();1;0,5\n"Oak; old";2;1,25\n');
const SALES = 'sales.csv --column price=Bid --column auction_id=Lot --column signal=Estimate';

describe('with no server', () => {
  it('backtests a log and writes a report', () => {
    const { rules, gainOver } = json(`backtest ${SALES} --pricing second-price`);
    const revenue = Object.fromEntries(rules.map(({ rule, perAuction }) => [rule, perAuction.value]));
    expect(revenue).toMatchObject({ actual: 1.5, 'no-floor': 1.5, 'one-floor': 10, 'bucket-floors': 15 });
    expect([gainOver, revenue.outcry > 14]).toEqual(['actual', true]);
    expect(read('backtest.html').match(/<svg/g)).toHaveLength(3);
  });

  it('claims no gain from first-price bids', () => {
    const { stdout } = outcry(`backtest ${SALES} --pricing first-price`);
    expect(stdout).toMatch(/No gain is claimed[^]*Actual receipts +6,000 +15 /);
    expect(stdout).not.toMatch(/^Outcry/m);
  });

  it('prices a catalogue from a log, as its spreadsheet writes', () => {
    const { stdout } = outcry(
      'reserves lots.csv --log sales.csv --pricing second-price --column price=Bid --column auction_id=Lot --column signal=Estimate',
    );
    expect(stdout).toMatch(
      /^Title;Estimate;Width;reserve\r\n"'=cmd\(\)";1;0,5;(10|9,\d+)\r\n"Oak; old";2;1,25;(20|19,\d+)\r\n$/,
    );
  });

  it('prints no experimental floor in a catalogue', () => {
    write('many.csv', `signal\n${'2\n'.repeat(50)}`);
    const { lots, notes } = json(
      'reserves many.csv --log sales.csv --pricing first-price --log-column price=Bid --log-column signal=Estimate',
    );
    expect([new Set(lots.map(({ reserve }) => reserve)), notes.length]).toEqual([new Set([0]), 1]);
  });

  it('says what is left of a gain if buyers react, or why it cannot', () => {
    expect(outcry(`backtest ${SALES} --pricing second-price`).stdout).toMatch(
      /At unchanged bids, Outcry would[^]*names no buyer who bids in more than one auction/,
    );
    json('simulate --rounds 1 --out named.csv');
    const { rules, reactions } = json('backtest named.csv --pricing second-price --report named.html');
    expect(rules.at(-1).gainAtUnchangedBids.low).toBeGreaterThan(0.1);
    expect(reactions).toMatchObject({ recurringBuyers: 2, fixedSpend: { gain: expect.closeTo(0, 1) } });
    expect(read('named.html')).toMatch(/Hold their return on spend/);
    expect(read('named.html')).not.toMatch(/\blift/i);
  });

  it('sets what Outcry said it added beside the truth', () => {
    const run = json('simulate buyers targets --days 13 --auctions 600 --report buyers.html');
    expect(run.added.high).toBeLessThan(run.gainAtUnchangedBids);
    expect(read('buyers.html')).toMatch(/Outcry said it added[^]*It truly added[^]*<svg/);
    expect(outcry('simulate buyers --days 1').stdout).toMatch(/cannot yet say what it added/);
    expect(outcry('simulate buyers thrifty').stderr).toMatch(/mixed, budgets, targets, fickle, steady/);
  });

  it('simulates a market that learns', () => {
    const [first, second] = json('simulate --rounds 2 --auctions 1500 --out simulated.csv').rounds;
    expect(first.outcry).toBe(first.secondPrice);
    expect(second.outcry / second.optimal).toBeGreaterThan(0.95);
    expect(second.secondPrice / second.optimal).toBeLessThan(0.8);
    expect(read('simulated.csv').trim().split('\n')).toHaveLength(6001);
  });

  it.each([
    [`backtest ${SALES}`, /--pricing second-price/],
    ['backtest nothing.csv --pricing myerson', /cannot read nothing.csv: there is no such file/],
    ['backtest lots.csv --pricing myerson', /lots.csv: line 3: there is no price column/],
    [`backtest ${SALES} --pricing first-price --report sales.csv`, /is an input of this command/],
    ['models --market shop', /set OUTCRY_TOKEN/],
  ])('refuses %s', (line, message) => {
    expect(outcry(line)).toMatchObject({ status: 1, stdout: '', stderr: expect.stringMatching(message) });
  });
});

describe('with a server', () => {
  let server;
  beforeAll(async () => {
    server = await startServer();
    Object.assign(env, { OUTCRY_URL: server.url, OUTCRY_TOKEN: TOKEN });
  });
  afterAll(() => server.stop());

  it("makes a market in the file's currency, and refuses another", () => {
    expect(outcry('import - -m euros --create --currency eur', 'price\n€1.50\n€2\n').status).toBe(0);
    expect(outcry('import - -m euros --currency GBP', 'price\n1\n').stderr).toMatch(
      'the market euros is in EUR',
    );
  });

  it('imports, refits, prices and rolls back', async () => {
    expect(json(`import ${SALES} -m shop --create`)).toMatchObject({ accepted: 800, name: 'sales.csv' });
    expect(outcry('import - -m shop', 'price\n1\nten\n').stderr).toMatch(
      /line 3: price "ten" is not a number/,
    );
    expect(json('refit -m shop')).toMatchObject({ model: 1, promoted: true });
    await server.call('PATCH', '/v1/markets/shop', { holdout: 0 });
    const quote = await server.call('POST', '/v1/markets/shop/reserves', { id: 'q', signal: 2 });
    const { lots } = json('reserves lots.csv -m shop --column signal=Estimate --no-round');
    expect(lots[1]).toMatchObject({ line: 5, reserve: quote.reserve });
    expect(outcry('models -m shop').stdout).toMatch(/1 +yes +\S+ +800 +passed/);
    expect(json('models rollback -m shop')).toEqual({ activeModel: null, promote: 'manual' });
    expect(json('models activate 1 -m shop').activeModel).toBe(1);
  });

  it('prices by features exactly as the server quotes', async () => {
    const sales = Array.from({ length: 1200 }, (_, row) =>
      row % 3 ? `${2 + (row % 5) / 10},pine` : `${30 + (row % 7)},oak`,
    );
    const market = await server.createMarket({}, 'wood');
    await server.importCsv(market, `price,wood\n${sales.join('\n')}`);
    await server.runJob(`${market}/refits`);
    const quoted = [];
    for (const wood of ['oak', 'pine'])
      quoted.push(
        (await server.call('POST', `${market}/reserves`, { id: wood, features: { wood } })).reserve,
      );
    expect(
      json('reserves - -m wood --no-round', 'Lot,Wood\n1,oak\n2,pine').lots.map(({ reserve }) => reserve),
    ).toEqual(quoted);
    expect(quoted[0]).toBeGreaterThan(5 * quoted[1]);
  });

  it('fails when the refit does', async () => {
    await server.createMarket({}, 'empty');
    expect(outcry('refit -m empty')).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/the refit failed/),
    });
  });

  it('sends simulated traffic, but not into a market with samples', async () => {
    const { rounds } = json('simulate -m trial --rounds 2 --auctions 600');
    expect(rounds[1].outcry).toBeGreaterThan(rounds[1].secondPrice);
    expect((await server.call('GET', '/v1/markets/trial')).samples).toBe(2400);
    expect(outcry('simulate -m trial').stderr).toMatch(/--force/);
  });
});
