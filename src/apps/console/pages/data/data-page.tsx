import { Anchor, CloseButton } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link, useSearchParams } from 'wouter';
import { api, client, LIVE } from '../../shared/api.js';
import { useIsAdmin, useMarket } from '../../shared/context.js';
import { LearnButton, RefitStatus, useLatestRefit } from '../models/refit.js';
import { Confirm } from '../../parts/confirm.js';
import { DataTable } from '../../parts/data-table.js';
import { Page, Section } from '../../parts/layout.js';
import { Empty, Loaded } from '../../parts/states.js';
import { StoredReading } from '../../parts/upload/reading.js';
import { counted, formatNumber, formatTime } from '../../shared/text.js';
import { AddLog, type Log, vocabularyOf, withNamedLogs } from './add-log.js';

const nameOf = ({ name }: Log): string => name ?? 'A log without a name';

export function DataPage(): ReactNode {
  const { market, path } = useMarket();
  const isAdmin = useIsAdmin();
  const refit = useLatestRefit();
  const [search, setSearch] = useSearchParams();
  const query = api.useQuery('get', '/v1/markets/{market}/imports', { params: { path } }, LIVE);
  const logs = query.data?.imports ?? [];
  const shown = logs.find(({ id }) => id === search.get('log'));
  return (
    <Page
      title="Bid logs"
      about={`Models learn from live auctions and from logs that you add. This market has ${counted(market.samples, 'bid')}.`}
      actions={<LearnButton refit={refit} />}
    >
      <RefitStatus refit={refit} />
      {shown && <OneLog log={withNamedLogs(shown, logs)} onClose={() => setSearch({})} />}
      {isAdmin && <AddLog logs={logs} onAdded={({ id }) => setSearch({ log: id })} />}
      <Section title="Logs added">
        <Loaded query={query}>
          {({ imports }) =>
            imports.length === 0 ? (
              <Empty title="No logs yet">
                Each file that is added is listed here, and can be withdrawn again.
              </Empty>
            ) : (
              <Logs logs={imports} />
            )
          }
        </Loaded>
      </Section>
    </Page>
  );
}

function OneLog({ log, onClose }: { log: Log; onClose: () => void }): ReactNode {
  const tools = useMarket();
  const known = log.duplicates > 0 ? ` ${formatNumber(log.duplicates)} more were already known.` : '';
  return (
    <Section
      title={`${counted(log.accepted, 'bid')} added from ${nameOf(log)}`}
      about={`Added on ${formatTime(log.createdAt)}.${known} If a column was misread, add the file again: the new reading replaces this one.`}
      actions={<CloseButton aria-label="Close" onClick={onClose} />}
    >
      <StoredReading reading={log} vocabulary={vocabularyOf(tools)} />
    </Section>
  );
}

function Logs({ logs }: { logs: Log[] }): ReactNode {
  const { path, href } = useMarket();
  return (
    <DataTable
      label="Logs added"
      rows={logs}
      keyOf={({ id }) => id}
      columns={[
        {
          title: 'File',
          cell: (log) => (
            <Anchor component={Link} href={href(`data?log=${log.id}`)} size="sm">
              {nameOf(log)}
            </Anchor>
          ),
        },
        { title: 'Added', cell: ({ createdAt }) => formatTime(createdAt) },
        { title: 'By', cell: ({ importedBy }) => importedBy },
        { title: 'Bids', kind: 'figure', cell: ({ accepted }) => formatNumber(accepted) },
        {
          title: 'Already known',
          kind: 'figure',
          cell: ({ duplicates }) => formatNumber(duplicates),
        },
        {
          title: 'Actions',
          kind: 'actions',
          cell: ({ id, accepted }) => (
            <Confirm
              label="Withdraw"
              question="Withdraw this log?"
              colour="red"
              call={() =>
                client.DELETE('/v1/markets/{market}/imports/{id}', {
                  params: { path: { ...path, id } },
                })
              }
            >
              Its {counted(accepted, 'bid')} will be deleted. Models that were already learned stay as they
              are.
            </Confirm>
          ),
        },
      ]}
    />
  );
}
