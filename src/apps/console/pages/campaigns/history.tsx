import type { ReactNode } from 'react';
import { unwrap } from '../../../client/index.js';
import { DataTable } from '../../parts/data-table.js';
import { Section } from '../../parts/layout.js';
import { MoreButton, usePages } from '../../parts/more.js';
import { Loaded } from '../../parts/states.js';
import { type Answer, client } from '../../shared/api.js';
import { type MarketTools, useMarket } from '../../shared/context.js';
import { formatMarketTime } from '../../shared/market-time.js';
import { counted, formatReturn, formatTime } from '../../shared/text.js';
import { type Ad, LABELS } from './words.js';

type Change = Answer<'/v1/markets/{market}/campaigns/{campaign}/changes'>['changes'][number];
type Difference<Value> = { from?: Value; to?: Value };

/** One upload can change thousands of ads. */
const ADS_TOLD_MAX = 5;

function settingLine(
  name: string,
  { from, to }: Difference<unknown>,
  { market, price }: MarketTools,
): string {
  if (name === 'paused') return to ? 'Paused.' : from ? 'Resumed.' : '';
  const text = (value: unknown): string => {
    if (typeof value === 'number') return name === 'targetReturn' ? formatReturn(value) : price(value);
    if (typeof value !== 'string') return 'none';
    return name === 'bidder' ? value : formatMarketTime(market, value);
  };
  const label = LABELS[name as keyof typeof LABELS];
  return from === undefined ? `${label} set to ${text(to)}.` : `${label} from ${text(from)} to ${text(to)}.`;
}

function adLine(item: string, { from, to }: Difference<Omit<Ad, 'item'>>, { price }: MarketTools): string {
  if (!to) return `Removed the ad for ${item}.`;
  if (!from) return `Added an ad for ${item}${to.price === undefined ? '' : ` at ${price(to.price)}`}.`;
  const [before, after] = [from, to].map((ad) => ({
    bid: ad.price === undefined ? 'none' : price(ad.price),
    keywords: `“${ad.keywords?.join(', ') ?? ''}”`.replace('“”', 'none'),
    categories: `“${ad.categories?.join(', ') ?? ''}”`.replace('“”', 'none'),
  }));
  const changes = (['bid', 'keywords', 'categories'] as const)
    .filter((part) => before[part] !== after[part])
    .map((part) => `${part} from ${before[part]} to ${after[part]}`);
  return changes.length > 0 ? `The ad for ${item}: ${changes.join('; ')}.` : '';
}

function describe({ action, settings, ads }: Change, tools: MarketTools): string {
  if (action === 'deleted') return 'Deleted.';
  const changedAds = Object.entries(ads as Record<string, Difference<Ad>>);
  const lines = [
    action === 'created' && 'Created.',
    ...Object.entries(settings as Record<string, Difference<unknown>>).map(([name, difference]) =>
      settingLine(name, difference, tools),
    ),
    ...changedAds.slice(0, ADS_TOLD_MAX).map(([item, difference]) => adLine(item, difference, tools)),
    changedAds.length > ADS_TOLD_MAX && `And ${counted(changedAds.length - ADS_TOLD_MAX, 'more ad')}.`,
  ];
  return lines.filter(Boolean).join(' ') || 'Saved as it was.';
}

export function History({ name }: { name: string }): ReactNode {
  const tools = useMarket();
  const path = { ...tools.path, campaign: name };
  const query = usePages(['campaign-changes', path], (after) =>
    unwrap(
      client.GET('/v1/markets/{market}/campaigns/{campaign}/changes', {
        params: { path, query: { after, limit: 10 } },
      }),
    ),
  );
  return (
    <Section title="History">
      <Loaded query={query}>
        {({ pages }) => (
          <DataTable
            label="History"
            pageSize={Number.MAX_SAFE_INTEGER}
            rows={pages.flatMap(({ changes }) => changes)}
            columns={[
              { title: 'When', cell: ({ at }) => formatTime(at) },
              { title: 'Who', cell: ({ actor }) => actor },
              { title: 'What', kind: 'prose', cell: (change) => describe(change, tools) },
            ]}
          />
        )}
      </Loaded>
      <MoreButton query={query} />
    </Section>
  );
}
