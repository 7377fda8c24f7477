import type { ReactNode } from 'react';
import { DataTable } from '../../parts/data-table.js';
import { Section } from '../../parts/layout.js';
import { Loaded } from '../../parts/states.js';
import { api, LIVE } from '../../shared/api.js';
import { useMarket } from '../../shared/context.js';
import { formatTime } from '../../shared/text.js';
import { inWords, type Telling } from './change-words.js';

/** A model that passes its test is promoted in the name of whoever asked for it. */
function actorName(actor: string): string {
  return actor === 'refit by schedule' ? 'Outcry, on schedule' : actor.replace(/^refit by /, 'Outcry, for ');
}

function What({ summary, differences }: Telling): ReactNode {
  return (
    <>
      {summary && <div>{summary}</div>}
      {differences.map(({ label, before, after }) => (
        <div key={label}>
          {label}: {before && `${before} → `}
          <b>{after}</b>
        </div>
      ))}
    </>
  );
}

export function Changes(): ReactNode {
  const { market, path } = useMarket();
  const query = api.useQuery('get', '/v1/markets/{market}/changes', { params: { path } }, LIVE);
  return (
    <Section title="Who changed what">
      <Loaded query={query}>
        {({ changes }) => (
          <DataTable
            label="Changes"
            pageSize={8}
            rows={inWords(changes, market.currency!)}
            columns={[
              { title: 'When', cell: ({ createdAt }) => formatTime(createdAt) },
              { title: 'Who', cell: ({ actor }) => actorName(actor) },
              { title: 'What', kind: 'prose', cell: (change) => <What {...change} /> },
            ]}
          />
        )}
      </Loaded>
    </Section>
  );
}
