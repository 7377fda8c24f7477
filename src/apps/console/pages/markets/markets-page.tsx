import { Badge, Box, Button, Card, Group, SimpleGrid, Skeleton, Text } from '@mantine/core';
import { useDisclosure, useIntersection } from '@mantine/hooks';
import { Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { api, LIVE } from '../../shared/api.js';
import { useIsAdmin, useParty } from '../../shared/context.js';
import type { Market } from '../../shared/format.js';
import { toolsFor } from '../../formats/registry.js';
import { FormDialog } from '../../parts/form.js';
import { Page } from '../../parts/layout.js';
import { Empty, Loaded } from '../../parts/states.js';
import { formatNumber, modelName, NOTHING } from '../../shared/text.js';
import { addedStat, gainStat } from '../overview/gains.js';
import { usualPeriod } from '../overview/periods.js';
import { NewMarket } from './new-market.js';

/** Each report fits the buyers' reaction afresh, which is too much work to repeat every few seconds for every card. */
const CARD_REFRESH_MS = 30_000;

export function MarketsPage(): ReactNode {
  const query = api.useQuery('get', '/v1/markets', {}, LIVE);
  const party = useParty();
  const [opened, { open, close }] = useDisclosure();
  const create = useIsAdmin() && (
    <Button leftSection={<Plus size={16} />} onClick={open}>
      New market
    </Button>
  );
  return (
    <Page
      title="Markets"
      about={party ? 'Open one to see your side of it.' : 'Figures are for the last 30 days.'}
      actions={create}
    >
      <Loaded query={query}>
        {({ markets }) =>
          markets.length === 0 ? (
            <Card>
              <Empty title="No markets yet">
                A market is one thing that you sell, or buy, again and again. Create one, drop in a log of
                past bids, and see what a model would gain at those bids.
              </Empty>
            </Card>
          ) : (
            <SimpleGrid cols={{ base: 1, md: 2, lg: 3 }} spacing="lg">
              {markets.map((market) => (
                <MarketCard key={market.name} market={market} />
              ))}
            </SimpleGrid>
          )
        }
      </Loaded>
      <FormDialog opened={opened} onClose={close} title="New market" size="lg">
        <NewMarket />
      </FormDialog>
    </Page>
  );
}

function MarketCard({ market }: { market: Market }): ReactNode {
  const tools = toolsFor(market);
  const { format, path, money } = tools;
  const party = useParty();
  const { from } = usualPeriod(market);
  // With hundreds of markets, only those on the screen are asked for their figures.
  const { ref, entry } = useIntersection();
  const options = { refetchInterval: CARD_REFRESH_MS, enabled: !party && (entry?.isIntersecting ?? false) };
  const report = api.useQuery(
    'get',
    '/v1/markets/{market}/report',
    { params: { path, query: { from, interval: 'day' } } },
    options,
  );
  const total = report.data?.total;
  const added = report.data?.experiment && addedStat(report.data, tools);
  const gain = total?.gainAtUnchangedBids && !total.added ? gainStat(total, tools) : undefined;
  const figure = (label: string, value?: string, colour?: string): ReactNode => (
    <div>
      <Text size="xs" c="dimmed">
        {label}
      </Text>
      <Skeleton visible={report.isPending}>
        <Text fw={650} fz="lg" c={colour}>
          {value ?? NOTHING}
        </Text>
      </Skeleton>
    </div>
  );
  return (
    <Card ref={ref} component={Link} href={`/markets/${market.name}`} className="market-card">
      <Group justify="space-between" wrap="nowrap">
        <Text fw={650} truncate>
          {market.name}
        </Text>
        {format.learning && !party && (
          <Badge color={market.activeModel ? 'teal' : 'gray'}>{modelName(market.activeModel)}</Badge>
        )}
      </Group>
      <Text size="sm" c="dimmed">
        {format.label}
        {market.clock && ' · On its own clock'}
      </Text>
      {added && (
        <Box mt="md">
          <Text size="xs" c="dimmed">
            {added.label}
          </Text>
          <Text fw={700} fz={26} lh={1.3} c={added.colour}>
            {added.value}
          </Text>
          <Text size="xs" c="dimmed">
            {added.note}
          </Text>
        </Box>
      )}
      {!party && (
        <Group mt="md" gap="xs" style={{ columnGap: 'var(--mantine-spacing-xl)' }}>
          {figure(format.words.total, total && money(total.billedRevenue))}
          {figure('Auctions', total && formatNumber(total.auctions))}
          {gain && figure(gain.label, gain.value, gain.colour)}
        </Group>
      )}
    </Card>
  );
}
