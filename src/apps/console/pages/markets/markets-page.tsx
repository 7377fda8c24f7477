import { Badge, Button, Card, Group, Modal, SimpleGrid, Skeleton, Text } from '@mantine/core';
import { useDisclosure, useIntersection } from '@mantine/hooks';
import { Plus } from 'lucide-react';
import { type ReactNode, useMemo } from 'react';
import { Link } from 'wouter';
import { api, LIVE } from '../../shared/api.js';
import { firstPage, useIsAdmin, useParty } from '../../shared/context.js';
import type { Market } from '../../shared/format.js';
import { toolsFor } from '../../formats/registry.js';
import { colourOf, Page } from '../../parts/layout.js';
import { Empty, Loaded } from '../../parts/states.js';
import { formatChange, formatNumber, modelName, NOTHING } from '../../shared/text.js';
import { hoursAgo } from '../overview/periods.js';
import { NewMarket } from './new-market.js';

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
      about={party ? 'Open one to see your statements and auctions.' : 'Figures are for the last 24 hours.'}
      actions={create}
    >
      <Loaded query={query}>
        {({ markets }) =>
          markets.length === 0 ? (
            <Card>
              <Empty title="No markets yet">
                A market is one thing that you sell, or buy, again and again. Create one, drop in a log of
                past bids, and see what a model would earn.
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
      <Modal opened={opened} onClose={close} title="New market" size="lg">
        <NewMarket />
      </Modal>
    </Page>
  );
}

function MarketCard({ market }: { market: Market }): ReactNode {
  const { format, path, href, money } = toolsFor(market);
  const party = useParty();
  // A new start would blank the figures, so it is taken once, and again only when the market's own clock moves.
  const { clock } = market;
  const from = useMemo(() => hoursAgo(clock, 24), [clock]);
  // With hundreds of markets, only those on the screen are asked for their figures.
  const { ref, entry } = useIntersection();
  const options = { ...LIVE, enabled: !party && (entry?.isIntersecting ?? false) };
  const report = api.useQuery(
    'get',
    '/v1/markets/{market}/report',
    { params: { path, query: { from, interval: 'day' } } },
    options,
  );
  const total = report.data?.total;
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
    <Card ref={ref} component={Link} href={href(firstPage(party))} className="market-card">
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
        {clock && ' · On its own clock'}
      </Text>
      {!party && (
        <Group mt="lg" gap="xl">
          {figure(format.words.total, total && money(total.billedRevenue))}
          {figure('Auctions', total && formatNumber(total.auctions))}
          {total?.gainAtUnchangedBids &&
            figure(
              format.words.gain,
              formatChange(total.gainAtUnchangedBids.share.estimate),
              colourOf(total.gainAtUnchangedBids.perAuction),
            )}
        </Group>
      )}
    </Card>
  );
}
