import type { ReactNode } from 'react';
import { DataTable } from '../../parts/data-table.js';
import { NameLink } from '../../parts/details.js';
import { Section } from '../../parts/layout.js';
import { Empty, Loaded } from '../../parts/states.js';
import { api } from '../../shared/api.js';
import { useMarket } from '../../shared/context.js';
import { matches } from '../../shared/names.js';
import { outcomeInWords } from '../../shared/reasons.js';
import { formatNumber, formatShare } from '../../shared/text.js';
import { useSearchBox } from '../../parts/search.js';

export function Outcomes({ name }: { name: string }): ReactNode {
  const { path, href } = useMarket();
  const [search] = useSearchBox('Find an ad');
  const query = api.useQuery('get', '/v1/markets/{market}/campaigns/{campaign}/outcomes', {
    params: { path: { ...path, campaign: name } },
  });
  const totals = new Map<string, number>();
  for (const { item, count } of query.data?.outcomes ?? []) totals.set(item, (totals.get(item) ?? 0) + count);
  const read = query.data?.auctions;
  return (
    <Section
      title="Why its ads won or lost"
      about={read ? `From its latest auctions, ${formatNumber(read)} in all.` : undefined}
    >
      <Loaded query={query}>
        {({ outcomes }) =>
          outcomes.length === 0 ? (
            <Empty title="No recent auction has called for its ads">
              An ad takes part when an auction names its item or one of its categories, or a search holds one
              of its keywords.
            </Empty>
          ) : (
            <DataTable
              label="Why its ads won or lost"
              pageSize={10}
              rows={outcomes
                .filter(({ item }) => matches(search, item))
                .toSorted((one, other) => one.item.localeCompare(other.item))}
              columns={[
                { title: 'Item', cell: ({ item }) => item },
                { title: 'What happened', kind: 'prose', cell: ({ reason }) => outcomeInWords(reason) },
                { title: 'Times', kind: 'figure', cell: ({ count }) => formatNumber(count) },
                {
                  title: 'Share',
                  kind: 'figure',
                  cell: ({ item, count }) => formatShare(count / totals.get(item)!),
                },
                {
                  title: 'Latest auction',
                  cell: ({ auction: id }) => (
                    <NameLink name={id} href={href(`auctions?${new URLSearchParams({ id })}`)} />
                  ),
                },
              ]}
            />
          )
        }
      </Loaded>
    </Section>
  );
}
