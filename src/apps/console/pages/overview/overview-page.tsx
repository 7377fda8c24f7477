import { Button, Card } from '@mantine/core';
import { keepPreviousData } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { unwrap } from '../../../client/index.js';
import { api, client, LIVE } from '../../shared/api.js';
import { useMarket } from '../../shared/context.js';
import { whatIsInService } from '../models/in-service.js';
import { RefitProgress, useLatestRefit } from '../models/refit.js';
import { type Column, DataTable } from '../../parts/data-table.js';
import { DownloadButton } from '../../parts/download.js';
import { Page, Pair, Section, Stats } from '../../parts/layout.js';
import { Empty, Loaded } from '../../parts/states.js';
import { formatChange, formatNumber, formatShare, modelName } from '../../shared/text.js';
import { Buyers } from './buyers.js';
import { Headline, Strengths } from './experiment.js';
import { gainStat } from './gains.js';
import { usePeriod } from './periods.js';
import { type Figures, GainChart, type Report, RevenueChart, SellThroughChart } from './time-charts.js';

const BILLED = {
  sale: 'Billed, less voids and refunds',
  click: 'Billed for clicks, less voids and refunds',
  thousand: 'Billed for impressions, less voids and refunds',
};

export function OverviewPage(): ReactNode {
  const tools = useMarket();
  const { market, format, path, href } = tools;
  const { period: query, picker, dateFields } = usePeriod();
  const report = api.useQuery(
    'get',
    '/v1/markets/{market}/report',
    { params: { path, query } },
    { ...LIVE, placeholderData: keepPreviousData, enabled: query !== undefined },
  );
  const refit = useLatestRefit();
  const readCsv = (): Promise<Blob> =>
    unwrap(
      client.GET('/v1/markets/{market}/report', {
        params: { path, query: { ...query, format: 'csv' } },
        parseAs: 'blob',
      }),
    );
  return (
    <Page
      title={market.name}
      about={format.learning ? `${format.label} · ${whatIsInService(market)}` : format.label}
      actions={
        <>
          {picker}
          {query && <DownloadButton label="CSV" fileName={`${market.name}-report.csv`} read={readCsv} />}
        </>
      }
    >
      {market.activeModel === null && <RefitProgress refit={refit} />}
      {dateFields}
      {query && (
        <Loaded query={report} height={420}>
          {(data) =>
            data.byTime.length > 0 ? (
              <ReportView report={data} />
            ) : (
              <Card>
                <Empty
                  title="No auctions in this period"
                  action={
                    format.learning && (
                      <Button component={Link} href={href('data')}>
                        Add a bid log
                      </Button>
                    )
                  }
                >
                  Figures appear within seconds once your systems send auctions to this market.
                  {format.learning &&
                    ' Until then, a log of past bids shows what a model would gain at those bids.'}
                </Empty>
              </Card>
            )
          }
        </Loaded>
      )}
    </Page>
  );
}

function ReportView({ report }: { report: Report }): ReactNode {
  const tools = useMarket();
  const { format, money } = tools;
  const { total, interval, experiment } = report;
  const learns = format.learning !== undefined;
  const { sold } = format.words;
  const figures: Column<Figures>[] = [
    { title: 'Auctions', kind: 'figure', cell: (row) => formatNumber(row.auctions) },
    { title: format.words.total, kind: 'figure', cell: (row) => money(row.billedRevenue) },
    { title: sold, kind: 'figure', cell: (row) => formatShare(row.sellThrough) },
    { title: format.words.gain, kind: 'figure', cell: (row) => gainStat(row, tools).value },
    {
      title: '95% sure',
      kind: 'figure',
      cell: ({ gainAtUnchangedBids: gain }) =>
        gain && `${formatChange(gain.share.low)} to ${formatChange(gain.share.high)}`,
    },
  ];
  const bySignal = report.bySignal.some(({ signalFrom }) => signalFrom !== null);
  return (
    <>
      {experiment && <Headline report={report} experiment={experiment} />}
      <Stats
        stats={[
          {
            label: format.words.total,
            value: money(total.billedRevenue),
            note: BILLED[tools.market.priceUnit ?? 'sale'],
          },
          ...(learns ? [gainStat(total, tools)] : []),
          {
            label: sold,
            value: formatShare(total.sellThrough),
            note: `${formatNumber(total.sold)} had a winner`,
          },
          {
            label: 'Auctions',
            value: formatNumber(total.auctions),
            note: learns ? `${formatNumber(total.holdoutAuctions)} held out from the model` : undefined,
          },
        ]}
      />
      {experiment && <Buyers experiment={experiment} />}
      {experiment && <Strengths experiment={experiment} />}
      {learns && (
        <Section
          title={`${format.words.gain} over time`}
          about={`The model against no model, with ${format.words.bidders} bidding as they did. Their reactions may take it back. The band is the 95% interval.`}
        >
          <GainChart report={report} />
        </Section>
      )}
      <Pair>
        <Section title={`${format.words.total} by ${interval}`}>
          <RevenueChart report={report} />
        </Section>
        <Section title={`${sold} by ${interval}`}>
          <SellThroughChart report={report} />
        </Section>
      </Pair>
      {learns && (
        <Section title="By model" about="A model's row includes the auctions held out while it served.">
          <DataTable
            label="By model"
            pageSize={8}
            rows={report.byModel.toReversed()}
            columns={[{ title: 'Model', cell: ({ model }) => modelName(model) }, ...figures]}
          />
        </Section>
      )}
      {bySignal && (
        <Section
          title="By signal"
          about="The signal is what you knew of an auction's worth before the bidding."
        >
          <DataTable
            label="By signal"
            rows={report.bySignal}
            columns={[{ title: 'Signal', cell: signalRange }, ...figures]}
          />
        </Section>
      )}
    </>
  );
}

function signalRange({ signalFrom, signalTo }: Report['bySignal'][number]): string {
  return signalFrom === null || signalTo === null
    ? 'None'
    : `${formatNumber(signalFrom)} to ${formatNumber(signalTo)}`;
}
