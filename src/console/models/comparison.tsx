import { Group, Text } from '@mantine/core';
import * as Plot from '@observablehq/plot';
import type { ReactNode } from 'react';
import { useSearchParams } from 'wouter';
import { type Answer, api } from '../api.js';
import { useMarket } from '../context.js';
import { Chart, COLOUR } from '../parts/chart.js';
import { colourOf, Pair, Section, Stats } from '../parts/layout.js';
import { Empty, Loaded } from '../parts/states.js';
import { counted, formatChange, formatNumber, modelName } from '../text.js';
import { ModelSelect } from './model-select.js';
import { perAuction } from './refit.js';

type Preview = Answer<'/v1/markets/{market}/preview'>;
type Side = 'model' | 'against';

interface PartProps {
  preview: Preview;
  names: Record<Side, string>;
}

const HEIGHT = 300;

/** Two models on the newest bids. The choice is in the address, so that it can be shared. */
export function Comparison({ versions }: { versions: number[] }): ReactNode {
  const { market, path } = useMarket();
  const [search, setSearch] = useSearchParams();
  const chosen = { model: Number(search.get('model') ?? market.activeModel ?? versions[0]), against: Number(search.get('against')) };
  const query = api.useQuery('get', '/v1/markets/{market}/preview', { params: { path, query: chosen } }, { staleTime: 60_000 });
  const names = { model: modelName(chosen.model), against: modelName(chosen.against) };
  const select = (side: Side, label: string): ReactNode => (
    <ModelSelect label={label} versions={versions} value={chosen[side]} onChange={(version) => setSearch({ model: `${chosen.model}`, against: `${chosen.against}`, [side]: `${version}` }, { replace: true })} />
  );
  return (
    <>
      <Group>
        {select('model', 'Compare')}
        {select('against', 'With')}
      </Group>
      <Loaded query={query} height={HEIGHT + 250}>
        {(preview) => (
          <>
            <Earnings preview={preview} names={names} />
            {preview.revenueCurve.length > 0 && (
              <Pair>
                <Section title="Reserve against the signal" about="A bid below the line cannot win. The dots are recent bids.">
                  <Reserves preview={preview} names={names} />
                </Section>
                <Section title="Revenue curve" about="What the same bids would earn at each floor that you could set.">
                  <RevenueCurve preview={preview} names={names} />
                </Section>
              </Pair>
            )}
          </>
        )}
      </Loaded>
    </>
  );
}

function Earnings({ preview: { earnings }, names }: PartProps): ReactNode {
  const tools = useMarket();
  const { market, format, money } = tools;
  if (!earnings) {
    return (
      <Text size="sm" c="dimmed">
        {market.format === 'first-price'
          ? 'Bidders at first price change their bids when the floor changes, so old bids cannot show what a model would earn. Its test below, and the lift on the overview, come from live experiments.'
          : 'There are no bids to compare them on.'}
      </Text>
    );
  }
  const { difference, lift } = earnings;
  const [verb, sign] = format.family === 'procurement' ? ['cost', -1] : ['earn', 1];
  const [{ value, low, high }, shown] = lift ? [lift, formatChange] : [difference, money];
  return (
    <>
      <Stats
        stats={[
          { label: `${names.model} would ${verb}`, value: money(sign * earnings.model), note: perAuction(tools) },
          { label: `${names.against} would ${verb}`, value: money(sign * earnings.against), note: perAuction(tools) },
          { label: format.gain, value: shown(value), colour: colourOf(difference), note: `95% sure: ${shown(low)} to ${shown(high)}` },
        ]}
      />
      <Text size="xs" c="dimmed" mt={-8}>
        Replayed on the newest {counted(earnings.auctions, 'auction')}, with the bids unchanged. A model does a little better on bids that it learned from, so the lift on the overview has the last word.
      </Text>
    </>
  );
}

function bothLines<Row extends Record<Side, number>>(rows: Row[], x: (row: Row) => number, heading: (row: Row) => string, names: PartProps['names'], money: (amount: number) => string): Plot.Markish[] {
  const title = (row: Row): string => `${heading(row)}\n${names.model}: ${money(row.model)}\n${names.against}: ${money(row.against)}`;
  return [
    Plot.lineY(rows, { x, y: 'against', stroke: COLOUR.other, strokeWidth: 2, strokeDasharray: '5 4' }),
    Plot.lineY(rows, { x, y: 'model', stroke: COLOUR.main, strokeWidth: 2.5 }),
    Plot.tip(rows, Plot.pointerX({ x, y: 'model', title })),
  ];
}

function legendOf(names: PartProps['names']): [string, string][] {
  return [[names.model, COLOUR.main], [names.against, COLOUR.other]];
}

function Reserves({ preview: { bids, reserves, revenueCurve }, names }: PartProps): ReactNode {
  const { money, axisMoney } = useMarket();
  if (reserves.length < 2) {
    return <Empty title="The signal does not vary">These bids came with no signal, or all with the same. A signal, such as a predicted value, lets each auction have its own reserve.</Empty>;
  }
  const [from, to] = [reserves[0].signal, reserves.at(-1)!.signal];
  const top = Math.max(revenueCurve.at(-1)!.floor, ...reserves.flatMap(({ model, against }) => [model, against]));
  const inView = bids.filter(({ signal, price }) => signal >= from && signal <= to && price <= top);
  const marks = [
    Plot.dot(inView, { x: 'signal', y: 'price', r: 1.8, fill: COLOUR.faint, fillOpacity: 0.55 }),
    bothLines(reserves, (row) => row.signal, (row) => `Signal ${formatNumber(row.signal)}`, names, money),
  ];
  return <Chart label="The reserve against the signal, over the bids" legend={[...legendOf(names), ['Bids', COLOUR.faint]]} options={{ height: HEIGHT, x: { label: 'Signal' }, y: { tickFormat: axisMoney }, marks }} />;
}

function RevenueCurve({ preview: { revenueCurve }, names }: PartProps): ReactNode {
  const { money, axisMoney } = useMarket();
  const marks = bothLines(revenueCurve, (row) => row.floor, (row) => `Floor ${money(row.floor)}`, names, money);
  return <Chart label="Revenue against the floor" legend={legendOf(names)} options={{ height: HEIGHT, x: { label: 'Your floor', tickFormat: axisMoney }, y: { zero: true, tickFormat: axisMoney }, marks }} />;
}
