import { NativeSelect } from '@mantine/core';
import { type ReactNode, useState } from 'react';
import { unwrap } from '../../../client/index.js';
import { DataTable } from '../../parts/data-table.js';
import { DownloadButton } from '../../parts/download.js';
import { Section } from '../../parts/layout.js';
import type { MonthProps } from '../../parts/month.js';
import { Empty, Loaded } from '../../parts/states.js';
import { api, client } from '../../shared/api.js';
import { useMarket, useParty } from '../../shared/context.js';
import { capitalised, formatNumber, formatReturn, formatShare, NOTHING } from '../../shared/text.js';

const DIMENSIONS = ['bidder', 'seat', 'campaign', 'item', 'publisher', 'deal'] as const;
type Dimension = (typeof DIMENSIONS)[number];

export function PartyReport({ month, days }: MonthProps): ReactNode {
  const { market, format, path, money, price, perUnit } = useMarket();
  const party = useParty();
  const [by, setBy] = useState<Dimension>(party === 'publishers' ? 'publisher' : 'bidder');
  // Two bidders may each have a seat of the same name.
  const query = { ...days, by: by === 'seat' ? 'bidder,seat' : by };
  const report = api.useQuery('get', '/v1/markets/{market}/report', { params: { path, query } });
  const readCsv = (): Promise<Blob> =>
    unwrap(
      client.GET('/v1/markets/{market}/report', {
        params: { path, query: { ...query, format: 'csv' } },
        parseAs: 'blob',
      }),
    );
  return (
    <Section
      title="Bids, wins and money"
      actions={
        <>
          <NativeSelect
            aria-label="Report by"
            data={DIMENSIONS.map((value) => ({ value, label: `By ${value}` }))}
            value={by}
            onChange={(event) => setBy(event.target.value as Dimension)}
          />
          <DownloadButton
            label="Report CSV"
            fileName={`${market.name}-by-${by}-${month}.csv`}
            read={readCsv}
          />
        </>
      }
    >
      <Loaded query={report}>
        {({ rows = [] }) =>
          rows.length === 0 ? (
            <Empty title="No bids in this month" />
          ) : (
            <DataTable
              label={`By ${by}`}
              rows={rows}
              columns={[
                by === 'seat' && { title: 'Bidder', cell: ({ bidder }) => bidder },
                { title: capitalised(by), cell: (row) => row[by] ?? <i>No {by}</i> },
                rows[0].bids !== null && {
                  title: 'Bids',
                  kind: 'figure',
                  cell: ({ bids }) => formatNumber(bids ?? 0),
                },
                { title: 'Wins', kind: 'figure', cell: ({ wins }) => formatNumber(wins) },
                rows[0].bids !== null && {
                  title: 'Win rate',
                  kind: 'figure',
                  cell: ({ winRate }) => formatShare(winRate),
                },
                rows[0].slots !== undefined && {
                  title: 'Filled',
                  kind: 'figure',
                  cell: ({ slots, slotsFilled = 0 }) => formatShare(slots ? slotsFilled / slots : null),
                },
                {
                  title: perUnit('Mean price'),
                  kind: 'figure',
                  cell: ({ meanPrice }) => (meanPrice === null ? NOTHING : money(meanPrice)),
                },
                {
                  title: party ? 'Billed' : format.words.total,
                  kind: 'figure',
                  cell: ({ billedRevenue }) => price(billedRevenue),
                },
                rows[0].sales !== undefined && {
                  title: 'Sales',
                  kind: 'figure',
                  cell: ({ sales = '0' }) => price(sales),
                },
                rows[0].sales !== undefined && {
                  title: 'Return on spend',
                  kind: 'figure',
                  cell: ({ returnOnSpend }) => formatReturn(returnOnSpend),
                },
              ]}
            />
          )
        }
      </Loaded>
    </Section>
  );
}
