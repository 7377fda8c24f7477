import { Group, Text } from '@mantine/core';

import type { ReactNode } from 'react';
import { useSearchParams } from 'wouter';
import { type Answer, api } from '../../shared/api.js';
import { useMarket } from '../../shared/context.js';

import { lossColourOf, Pair, Stats } from '../../parts/layout.js';
import { Loaded } from '../../parts/states.js';
import { counted, formatChange, modelName } from '../../shared/text.js';
import { type Names, Reserves, RevenueCurve } from './curves.js';
import { ModelSelect } from './model-select.js';
import { perAuction } from './verdict.js';

type Preview = Answer<'/v1/markets/{market}/preview'>;

/** Two models on the newest bids. The choice is in the address, so that it can be shared. */
export function Comparison({ versions }: { versions: number[] }): ReactNode {
  const { market, path } = useMarket();
  const [search, setSearch] = useSearchParams();
  const chosen = {
    model: Number(search.get('model') ?? market.activeModel ?? versions[0]),
    against: Number(search.get('against')),
  };
  const query = api.useQuery(
    'get',
    '/v1/markets/{market}/preview',
    { params: { path, query: chosen } },
    // A replay takes a process of its own, and nothing done on this page changes its result.
    { staleTime: 'static', gcTime: 0 },
  );
  const names = { model: modelName(chosen.model), against: modelName(chosen.against) };
  const select = (side: keyof Names, label: string): ReactNode => (
    <ModelSelect
      label={label}
      versions={versions}
      value={chosen[side]}
      onChange={(version) =>
        setSearch(
          { model: `${chosen.model}`, against: `${chosen.against}`, [side]: `${version}` },
          { replace: true },
        )
      }
    />
  );
  return (
    <>
      <Group>
        {select('model', 'Compare')}
        {select('against', 'With')}
      </Group>
      <Loaded query={query} height={320} waiting="Replaying the newest bids">
        {(preview) => (
          <>
            <Earnings preview={preview} names={names} />
            {preview.curves && (
              <Pair>
                <Reserves curves={preview.curves} names={names} />
                <RevenueCurve curves={preview.curves} names={names} />
              </Pair>
            )}
          </>
        )}
      </Loaded>
    </>
  );
}

function Earnings({ preview: { earnings }, names }: { preview: Preview; names: Names }): ReactNode {
  const tools = useMarket();
  const { format, money } = tools;
  if (!earnings)
    return (
      <Text size="sm">
        There are no bids to compare them on. Bids made at first price do not count, because they would have
        been different under another model.
      </Text>
    );
  const { difference, gainAtUnchangedBids: share } = earnings;
  const { earn: verb, gainSign: sign } = format.words;
  const [{ value, low, high }, shown] = share ? [share, formatChange] : [difference, money];
  const label = (name: string): string =>
    name === modelName(null) ? 'Without a model' : `${name} would ${verb}`;
  return (
    <>
      <Stats
        stats={[
          {
            label: label(names.model),
            value: money(sign * earnings.model),
            note: `${perAuction(tools)}, at unchanged bids`,
          },
          {
            label: label(names.against),
            value: money(sign * earnings.against),
            note: `${perAuction(tools)}, at unchanged bids`,
          },
          {
            label: format.words.gain,
            value: shown(value),
            colour: lossColourOf(difference),
            note: `95% sure: ${shown(low)} to ${shown(high)}`,
          },
        ]}
      />
      <Text size="xs" c="dimmed" mt={-8}>
        Replayed on the newest {counted(earnings.auctions, 'auction')}, with the bids unchanged. A model does
        a little better on bids that it learned from, and {format.words.bidders} may react and take the gain
        back. “{format.words.added}” on the overview allows for both.
      </Text>
    </>
  );
}
