import { Counter, Gauge, Histogram, type MetricValue } from 'prom-client';
import type { BidderView } from './bidders.dto.js';

export type RequestOutcome = 'bid' | 'no-bid' | 'malformed' | 'failed' | 'timed-out' | 'rested';
export type NoticeKind = 'win' | 'loss' | 'billing';
export type NoticeOutcome = 'sent' | 'failed' | 'refused' | 'dropped';

export type BidderLabels = { market: string; bidder: string };

function described(
  name: string,
  help: string,
  ...labels: string[]
): { name: string; help: string; labelNames: string[] } {
  return { name: `outcry_bidder_${name}`, help, labelNames: ['market', 'bidder', ...labels] };
}

/** The health route reads these too, so it and Prometheus always agree. */
export const BIDDER_METRICS = {
  requests: new Counter(described('requests_total', 'Bid requests, by outcome', 'outcome')),
  bids: new Counter(described('bids_total', 'Bids, by OpenRTB loss code; 0 is a win', 'code')),
  notices: new Counter(described('notices_total', 'Notices, by kind and outcome', 'kind', 'outcome')),
  rested: new Gauge(described('rested', '1 while a bidder that keeps failing is not asked')),
  latency: new Histogram({
    ...described('latency_seconds', 'Time to answer a bid request, late answers included'),
    buckets: [0.005, 0.01, 0.025, 0.05, 0.075, 0.1, 0.15, 0.25, 0.5, 1, 2.5],
  }),
};

type Reading = MetricValue<string> & { metricName?: string };

/** Reads the metrics once, and returns a look-up of one bidder's. */
export async function readHealth(): Promise<(labels: BidderLabels) => BidderView['health']> {
  const [requests, bids, notices, rested, latency] = await Promise.all(
    Object.values(BIDDER_METRICS).map(async (metric): Promise<Reading[]> => (await metric.get()).values),
  );
  return ({ market, bidder }) => {
    const by = (readings: Reading[], keyOf: (reading: Reading) => unknown): Record<string, number> =>
      Object.fromEntries(
        readings
          .filter(({ labels }) => labels.market === market && labels.bidder === bidder)
          .map((reading) => [keyOf(reading), reading.value]),
      );
    const { sum, count } = by(latency, ({ metricName }) => metricName?.split('_').at(-1));
    return {
      rested: by(rested, () => 'now').now === 1,
      requests: by(requests, ({ labels }) => labels.outcome),
      bids: by(bids, ({ labels }) => labels.code),
      notices: by(notices, ({ labels }) => `${labels.kind}-${labels.outcome}`),
      meanLatencyMs: count ? Math.round((sum / count) * 1e4) / 10 : null,
    };
  };
}
