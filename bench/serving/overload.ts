import { medians, memoryMegabytes } from './rig.js';
import { batch, BATCH, SECONDS, server, show } from './stage.js';

/** Batches, since on one machine nothing can offer single auctions at five times the rate they are served. */
export async function overload() {
  const connections = 400;
  let peakRate = 0;
  const { peak, flood } = await medians({
    peak: () => batch().then((figures) => ((peakRate = figures.rate), figures)),
    flood: () => {
      const roundTripMs = (connections * BATCH.auctionsPerRequest * 1000) / (5 * peakRate);
      return batch({ connections, pauseMs: 0.85 * roundTripMs, mayRefuse: true, seconds: 2 * SECONDS });
    },
  });
  show(
    'Auctions offered a second',
    (flood.requests * BATCH.auctionsPerRequest) / flood.seconds,
    'the peak',
    peak.rate,
  );
  show('Auctions stored a second meanwhile', flood.rate, 'the peak', peak.rate);
  console.log(
    `Answers, mostly 503: p50 ${flood.p50Ms} ms, p99 ${flood.p99Ms} ms. Peak memory ${memoryMegabytes(server.pid, 'VmHWM')} MB`,
  );
}
