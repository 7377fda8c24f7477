import { startServer } from '../../test/support/server.js';
import { bodies, medians, memoryMegabytes, trainedMarket } from './rig.js';
import { batch, databaseUrl, server, show, single, startPeer, withCpu } from './stage.js';

export async function rates() {
  const [bare, usual, embedded] = [
    await startPeer('bare'),
    await startPeer('usual', databaseUrl),
    await startServer(),
  ];
  const onEmbedded = { url: embedded.url, paths: [`${await trainedMarket(embedded)}/auctions`] };
  const withNetwork = { paths: [`${await trainedMarket(server, true)}/auctions`], bodies: bodies(true) };
  const cost = await medians({
    bare: () => withCpu(bare.pid, () => single({ url: bare.url })),
    single: () => withCpu(server.pid, single),
    usual: () => withCpu(usual.pid, () => single({ url: usual.url })),
    batch: () => withCpu(server.pid, batch),
    network: () => withCpu(server.pid, () => single(withNetwork)),
    embedded: () => withCpu(embedded.pid, () => single(onEmbedded)),
  });
  const rate = Object.fromEntries(Object.entries(cost).map(([name, figures]) => [name, figures.rate]));
  show('Single auctions a second', rate.single, 'bare node:http', rate.bare);
  show('Single auctions a second', rate.single, 'the usual stack', rate.usual);
  show('The batch route', rate.batch, 'the single route', rate.single);
  show('With an ONNX signal model', rate.network, 'the single route', rate.single);
  show('The embedded database', rate.embedded, 'a Postgres server', rate.single);
  for (const name of ['single', 'batch', 'usual']) {
    const { serviceMicros, postgresMicros } = cost[name];
    const what = `CPU µs for an auction, ${name} (Postgres ${postgresMicros.toFixed(1)} of them)`;
    show(what, serviceMicros + postgresMicros, 'bare node:http', cost.bare.serviceMicros);
  }
  console.log(`Peak memory of the serving process: ${memoryMegabytes(server.pid, 'VmHWM')} MB`);
  await Promise.all([bare, usual, embedded].map((peer) => peer.stop()));
}
