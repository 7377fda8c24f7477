import type { ReactNode } from 'react';
import { unwrap } from '../../../client/index.js';
import { DownloadButton } from '../../parts/download.js';
import type { MonthProps } from '../../parts/month.js';
import { client } from '../../shared/api.js';
import { useMarket } from '../../shared/context.js';

const fileName = (...parts: (string | undefined)[]): string => `${parts.filter(Boolean).join('-')}.csv`;

export function StatementsCsv({ month, bidder }: { month: string; bidder?: string }): ReactNode {
  const { path } = useMarket();
  const query = { month, format: 'csv' as const };
  // Only the first route has the days, but a browser would take a name of dots for a step in its path.
  const read = (): Promise<Blob> =>
    bidder && !/^\.\.?$/.test(bidder)
      ? unwrap(
          client.GET('/v1/markets/{market}/statements/{bidder}', {
            params: { path: { ...path, bidder }, query },
            parseAs: 'blob',
          }),
        )
      : unwrap(
          client.GET('/v1/markets/{market}/statements', {
            params: { path, query: { ...query, bidder } },
            parseAs: 'blob',
          }),
        );
  return (
    <DownloadButton
      label={bidder ? 'Statement CSV' : 'Statements CSV'}
      fileName={fileName(path.market, 'statements', month, bidder)}
      read={read}
    />
  );
}

export function ChargesCsv({ month, days, bidder }: MonthProps & { bidder?: string }): ReactNode {
  const { path } = useMarket();
  const params = { path, query: { ...days, bidder, format: 'csv' as const } };
  return (
    <DownloadButton
      label="Charges CSV"
      fileName={fileName(path.market, 'charges', month, bidder)}
      read={() => unwrap(client.GET('/v1/markets/{market}/charges', { params, parseAs: 'blob' }))}
    />
  );
}
