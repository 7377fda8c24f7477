// Bidders are counted in plain tallies that are read at each scrape, since prom-client hashes the labels of every increment.
import { type Metric, register } from 'prom-client';
import { sum } from '../../../core/base/statistics.js';
import { allHealths, type Health, OTHER_SKIPS, REQUEST_OUTCOMES } from './health.js';
import { countsByName, LATENCY_BOUNDS_MS } from './tally.js';

const LATENCY_BUCKETS_MS = [5, 10, 25, 50, 75, 100, 150, 250, 500, 1_000, 2_500];

interface Reading {
  labels?: Record<string, string | number>;
  value: number;
  suffix?: string;
}

function expose(shortName: string, type: string, help: string, read: (health: Health) => Reading[]): void {
  const name = `outcry_bidder_${shortName}`;
  const valuesOf = (health: Health): object[] =>
    read(health).map(({ labels, value, suffix = '' }) => ({
      metricName: name + suffix,
      labels: { ...health.labels, ...labels },
      value,
    }));
  const get = (): object => ({ name, type, help, aggregator: 'sum', values: allHealths().flatMap(valuesOf) });
  register.removeSingleMetric(name);
  register.registerMetric({ name, get } as unknown as Metric);
}

function labelled(label: string, counts: Record<string, number>): Reading[] {
  return Object.entries(counts).map(([name, value]) => ({ labels: { [label]: name }, value }));
}

export function exposeBidderMetrics(): void {
  expose('requests_total', 'counter', 'Bid requests, by outcome', ({ total }) =>
    labelled('outcome', countsByName(total, REQUEST_OUTCOMES)),
  );
  expose('skipped_total', 'counter', 'Bid requests that were not sent, by reason', ({ total }) =>
    labelled('reason', countsByName(total, OTHER_SKIPS)),
  );
  expose('bids_total', 'counter', 'Bids, by OpenRTB loss code; 0 is a win', ({ total }) =>
    labelled('code', total.codes),
  );
  expose('notices_total', 'counter', 'Notices, by kind and outcome', ({ totalNotices }) =>
    Object.entries(totalNotices).map(([name, value]) => {
      const [kind, outcome] = name.split(/-(.*)/);
      return { labels: { kind, outcome }, value };
    }),
  );
  expose('rested', 'gauge', '1 while a bidder that keeps failing is not asked', ({ isResting }) => [
    { value: Number(isResting) },
  ]);
  expose(
    'latency_seconds',
    'histogram',
    'Time to answer a bid request, late answers included',
    ({ total: { latencies, latencySumMs } }) => [
      ...LATENCY_BUCKETS_MS.map((boundMs) => ({
        suffix: '_bucket',
        labels: { le: boundMs / 1000 },
        value: sum(latencies.slice(0, LATENCY_BOUNDS_MS.indexOf(boundMs) + 1)),
      })),
      { suffix: '_bucket', labels: { le: '+Inf' }, value: sum(latencies) },
      { suffix: '_sum', value: latencySumMs / 1000 },
      { suffix: '_count', value: sum(latencies) },
    ],
  );
}
