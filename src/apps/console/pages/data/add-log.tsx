import type { ReactNode } from 'react';
import { unwrap } from '../../../client/index.js';
import { Section } from '../../parts/layout.js';
import { COMMON_OPTIONS, type Vocabulary } from '../../parts/upload/choices.js';
import { type Sending, Upload } from '../../parts/upload/upload.js';
import { type Answer, client } from '../../shared/api.js';
import { type MarketTools, useMarket } from '../../shared/context.js';
import { counted, formatNumber } from '../../shared/text.js';

export type Log = Answer<'/v1/markets/{market}/imports/{id}'>;

export function vocabularyOf({ market, format }: MarketTools): Vocabulary {
  const { columns, options } = format.learning!.log(market);
  return {
    columns: { auction_id: 'Auction', bidder_id: 'Bidder', ...columns, timestamp: 'Time' },
    options: {
      auctions: {
        label: 'One auction is',
        values: { id: 'An id', 'id-and-date': 'An id and a date', row: 'A row' },
      },
      ...options,
      ...COMMON_OPTIONS,
    },
  };
}

/** Notes name other logs by their ids, which a person never sees. */
export function withNamedLogs(log: Log, logs: Log[]): Log {
  const named = (_: string, id: string): string =>
    logs.find((other) => other.id === id)?.name ?? 'an earlier log';
  return { ...log, notes: log.notes.map((note) => note.replace(/import ([\da-f-]{36})/, named)) };
}

function summaryOf({ accepted, duplicates, replaced }: Log): string {
  return [
    `Nothing is stored yet. This file would add ${counted(accepted, 'bid')}.`,
    duplicates > 0 && `It would skip ${formatNumber(duplicates)} that this market already has.`,
    replaced > 0 && `It would replace ${counted(replaced, 'earlier bid')}.`,
    'Check what each column is read as.',
  ]
    .filter(Boolean)
    .join(' ');
}

export function AddLog({ logs, onAdded }: { logs: Log[]; onAdded: (log: Log) => void }): ReactNode {
  const tools = useMarket();
  const send = ({ query, request, name, requestId }: Sending, dryRun: 'true' | 'false'): Promise<Log> =>
    unwrap(
      client.POST('/v1/markets/{market}/samples', {
        params: { path: tools.path, query: { ...query, name, requestId, dryRun } },
        ...request,
      }),
    );
  return (
    <Section
      title="Add a log"
      about={`CSV, a workbook, Parquet or JSON Lines, with one bid on each row. ${tools.format.learning!.log(tools.market).about}`}
    >
      <Upload
        label="Bid log"
        {...vocabularyOf(tools)}
        check={async (sending) => withNamedLogs(await send(sending, 'true'), logs)}
        summary={summaryOf}
        action="Add these bids"
        store={(sending) => send(sending, 'false')}
        onStored={onAdded}
      />
    </Section>
  );
}
