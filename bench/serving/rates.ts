import { startServer } from '../../test/support/server.js';
import { bodies, medianRates, memoryMegabytes, trainedMarket } from './rig.js';
import { batch, databaseUrl, server, show, single, startPeer } from './stage.js';

export async function rates() {
  const [bare, usual, embedded] = [
    await startPeer('bare'),
    await startPeer('usual', databaseUrl),
    await startServer(),
  ];
  const onEmbedded = { url: embedded.url, paths: [`${await trainedMarket(embedded)}/auctions`] };
  const withNetwork = { paths: [`${await trainedMarket(server, true)}/auctions`], bodies: bodies(true) };
  const rate = await medianRates({
    bare: () => single({ url: bare.url }),
    single: () => single(),
    usual: () => single({ url: usual.url }),
    batch: () => batch(),
    network: () => single(withNetwork),
    embedded: () => single(onEmbedded),
  });
  show('Single auctions a second', rate.single, 'bare node:http', rate.bare);
  show('Single auctions a second', rate.single, 'the usual stack', rate.usual);
  show('The batch route', rate.batch, 'the single route', rate.single);
  show('With an ONNX signal model', rate.network, 'the single route', rate.single);
  show('The embedded database', rate.embedded, 'a Postgres server', rate.single);
  console.log(`Peak memory of the serving process: ${memoryMegabytes(server.pid, 'VmHWM')} MB`);
  await Promise.all([bare, usual, embedded].map((peer) => peer.stop()));
}
