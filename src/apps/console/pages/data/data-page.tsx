import type { ReactNode } from 'react';
import { api, client } from '../../shared/api.js';
import { useIsAdmin, useMarket } from '../../shared/context.js';
import { LearnButton, RefitStatus, useLatestRefit } from '../models/refit.js';
import { Confirm } from '../../parts/confirm.js';
import { DataTable } from '../../parts/data-table.js';
import { Page, Section } from '../../parts/layout.js';
import { Empty, Loaded } from '../../parts/states.js';
import { counted, formatNumber, formatTime, NOTHING } from '../../shared/text.js';
import { Upload } from './upload.js';

export function DataPage(): ReactNode {
  const { market, path } = useMarket();
  const isAdmin = useIsAdmin();
  const refit = useLatestRefit();
  const query = api.useQuery('get', '/v1/markets/{market}/imports', { params: { path } });
  return (
    <Page
      title="Bid logs"
      about={`Models learn from live auctions and from logs that you add. This market has ${counted(market.samples, 'bid')}.`}
      actions={<LearnButton refit={refit} />}
    >
      <RefitStatus refit={refit} />
      {isAdmin && <Upload />}
      <Section title="Logs added">
        <Loaded query={query}>
          {({ imports }) =>
            imports.length === 0 ? (
              <Empty title="No logs yet">
                Each file that is added is listed here, and can be withdrawn again.
              </Empty>
            ) : (
              <DataTable
                label="Logs added"
                rows={imports}
                keyOf={({ id }) => id}
                columns={[
                  { title: 'File', cell: ({ name }) => name ?? NOTHING },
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
                        Its {counted(accepted, 'bid')} will be deleted. Models that were already learned stay
                        as they are.
                      </Confirm>
                    ),
                  },
                ]}
              />
            )
          }
        </Loaded>
      </Section>
    </Page>
  );
}
