import { create, fromBinary, toBinary } from '@bufbuild/protobuf';
import { ModelProtoSchema, StringStringEntryProtoSchema } from 'onnx-buf';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { checkSignalModel } from '../../../src/core/formats/single-price/signals/upload-check.js';
import { SignalModel } from '../../../src/core/formats/single-price/model/signal-model.js';
import { exportNetwork } from '../../../src/core/neural/network.js';
import {
  add,
  concat,
  log,
  lookUp,
  mean,
  multiply,
  negate,
  sqrt,
} from '../../../src/core/neural/operators.js';
import { constant, input, operation } from '../../../src/core/neural/tensor.js';
import { type Server, startServer } from '../../support/server.js';
import { auctionsOf, scaledBids } from '../../core/formats/single-price/signals/support.js';

const area = input('Area', ['N', 1]);
const fileOf = (signal) => exportNetwork({ out: signal }, {});
const OWN_MODEL = multiply(sqrt(area), input('signal', ['N', 1]));

describe('checking a file', () => {
  async function withExternalData() {
    const model = fromBinary(ModelProtoSchema, await fileOf(add(area, 1)));
    model.graph.initializer[0].dataLocation = 1;
    model.graph.initializer[0].externalData = [
      create(StringStringEntryProtoSchema, { key: 'location', value: 'weights.bin' }),
    ];
    return toBinary(ModelProtoSchema, model);
  }
  const size = operation('Cast', [area], [1], undefined, { to: 7 });

  it.each([
    ['not an ONNX file', async () => Buffer.from('price,signal\n1,2\n')],
    ['not an ONNX file', async () => new Uint8Array()],
    ['external data', withExternalData],
    ['never reaches', () => fileOf(negate(input('Price', ['N'])))],
    ['one output', () => exportNetwork({ a: log(area), b: sqrt(area) }, {})],
    ['shape [N] or [N, 1]', () => fileOf(mean(input('all', ['N', 4]), 1))],
    ['one number for each row', () => fileOf(concat([area, area]))],
    ['not finite', () => fileOf(log(negate(area)))],
    ['other rows', () => fileOf(add(area, mean(area)))],
    ['RandomNormalLike is not allowed', () => fileOf(operation('RandomNormalLike', [area], area.shape))],
    ["a feature's value", () => fileOf(operation('Expand', [area, size], area.shape))],
  ])('refuses with "%s"', async (message, file) => {
    const refusal = { code: 'invalid-model', message: expect.stringContaining(message) };
    await expect(checkSignalModel(await file(), () => 0)).rejects.toMatchObject(refusal);
  });

  it('refuses a slow model', async () => {
    let nowMs = 0;
    await expect(checkSignalModel(await fileOf(OWN_MODEL), () => (nowMs += 100))).rejects.toThrow(
      'for 512 bids',
    );
  });

  it('gives no signal for a row that the model fails on, and the right one for its neighbours', async () => {
    const model = await SignalModel.open(
      await fileOf(lookUp(constant([5, 6, 7], [3, 1]), input('tier', ['N'], 'int32'))),
    );
    const bids = [0, 99, 2].map((tier) => ({ features: { tier } }));
    expect([...(await model.ofAuctions([{ bids }]))[0]]).toEqual([5, NaN, 7]);
  });
});

describe('through the service', () => {
  let server: Server;
  beforeAll(async () => void (server = await startServer()));
  afterAll(() => server.stop());

  async function marketWithLog() {
    const market = await server.createMarket();
    const rows = auctionsOf(400, 1, (random) => scaledBids(random, 1)).map(
      ([{ price, signal, features }]) => `${price},${signal},${features.device},${features.area}`,
    );
    await server.importCsv(market, ['price,signal,device,area', ...rows].join('\n'));
    return market;
  }
  const upload = (market, file) =>
    server.send('POST', `${market}/signal-models`, file, { 'content-type': 'application/octet-stream' });
  async function refitAround(market, file) {
    const path = `${market}/refits/${(await upload(market, file)).body.id}`;
    await expect
      .poll(async () => (await server.call('GET', path)).finishedAt, { timeout: 100_000 })
      .not.toBeNull();
    return server.call('GET', path);
  }
  async function download(market, version) {
    const headers = { authorization: `Bearer ${server.token}` };
    return new Uint8Array(
      await (await fetch(`${server.url}${market}/models/${version}/network`, { headers })).arrayBuffer(),
    );
  }
  const quote = async (market, id, features) =>
    (await server.call('POST', `${market}/reserves`, { id, signal: 1.1, features })).reserve;

  it('learns, quotes and clears by features, and takes its own file back', async () => {
    const market = await marketWithLog();
    expect(await server.runJob(`${market}/refits`)).toMatchObject({ promoted: true, model: 1 });
    const features = { device: 'desktop', area: 1e9 };
    const reserve = await quote(market, 'a', features);
    expect(reserve).toBeGreaterThan(2.5 * (await quote(market, 'b', { ...features, device: 'phone' })));
    const auctions = [reserve, reserve - 1e-6, 50].map((price, id) => ({
      id: `t${id}`,
      signal: 1.1,
      features,
      bids: [{ bidder: 'x', price }],
    }));
    const { results } = await server.call('POST', `${market}/auctions/batch`, { auctions });
    expect(results.map(({ winners }) => winners[0]?.payment)).toEqual([reserve, undefined, reserve]);
    const rival = { bidder: 'y', price: 2 * reserve, features: { device: 'phone' } };
    const contestAt = (price) => ({ ...auctions[0], id: 'u', bids: [{ bidder: 'x', price }, rival] });
    await server.call('POST', `${market}/auctions`, contestAt(0.01));
    const { minToWin } = (await server.call('GET', `${market}/auctions/u`)).bids[0];
    const winnerAt = async (price) =>
      (await server.call('POST', `${market}/what-if`, contestAt(price))).winners[0].bidder;
    expect([await winnerAt(minToWin - 1e-6), await winnerAt(minToWin + 1e-6)]).toEqual(['y', 'x']);
    expect(await refitAround(await marketWithLog(), await download(market, 1))).toMatchObject({
      promoted: true,
    });
  });

  it("serves a user's model, gives it back unchanged, and says why it refuses another", async () => {
    const [market, file] = [await marketWithLog(), await fileOf(OWN_MODEL)];
    expect(await refitAround(market, file)).toMatchObject({
      promoted: true,
      notes: { signals: { model: 'uploaded' } },
    });
    expect(await download(market, 1)).toEqual(file);
    expect(await quote(market, 'a', { area: 4e9 })).toBeGreaterThan(
      1.5 * (await quote(market, 'b', { area: 5e8 })),
    );
    expect(await quote(market, 'c', {})).toBeGreaterThan(0);
    expect((await upload(market, Buffer.from('nonsense'))).body).toMatchObject({
      status: 400,
      code: 'invalid-model',
    });
    expect((await upload(market, new Uint8Array(9e6))).status).toBe(413);
    const misnamed = await refitAround(market, await fileOf(sqrt(input('surface', ['N']))));
    expect(misnamed).toMatchObject({
      status: 'failed',
      reason: expect.stringContaining('surface, which no sample has'),
    });
  });
});
