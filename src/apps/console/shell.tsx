import { Alert, AppShell, Burger, Button, Group, NavLink, ScrollArea, Select, Text } from '@mantine/core';
import { useDisclosure, useMediaQuery } from '@mantine/hooks';
import { Info, LogOut } from 'lucide-react';
import { type ReactNode, useEffect } from 'react';
import { Link, useLocation, useRoute } from 'wouter';
import { api } from './shared/api.js';
import type { Session } from './shared/context.js';
import { useMarketQuery } from './shared/market-query.js';
import { generalPages, type PageRoute, useMarketPages } from './page-list.js';
import { Boundary } from './parts/boundary.js';
import { Brand } from './parts/brand.js';
import { signOut } from './shared/token.js';

export function Shell({ session, children }: { session: Session; children: ReactNode }): ReactNode {
  const [opened, { toggle, close }] = useDisclosure();
  const isWide = useMediaQuery('(min-width: 48em)', true, { getInitialValueInEffect: false });
  const [location] = useLocation();
  useEffect(() => {
    close();
    scrollTo(0, 0);
  }, [location, close]);
  return (
    <AppShell
      header={{ height: 56, collapsed: isWide }}
      navbar={{ width: 232, breakpoint: 'sm', collapsed: { mobile: !opened } }}
      padding={{ base: 'sm', sm: 'xl' }}
    >
      <Button component="a" href="#content" className="skip-link">
        Skip to content
      </Button>
      <AppShell.Header hiddenFrom="sm">
        <Group h="100%" px="sm" justify="space-between">
          <Brand />
          <Burger opened={opened} onClick={toggle} size="sm" aria-label="Menu" aria-expanded={opened} />
        </Group>
      </AppShell.Header>
      <AppShell.Navbar p="sm" inert={!isWide && !opened}>
        <AppShell.Section visibleFrom="sm" p="xs" mb="sm">
          <Brand />
        </AppShell.Section>
        <AppShell.Section grow component={ScrollArea}>
          <Links pages={generalPages(session)} base="" />
          <MarketLinks />
        </AppShell.Section>
        <NavLink component="button" label="Sign out" leftSection={<LogOut size={17} />} onClick={signOut} />
        <Text size="xs" c="dimmed" px="sm" pt={4} truncate>
          {session.actor} · version {session.version}
        </Text>
      </AppShell.Navbar>
      <AppShell.Main id="content" tabIndex={-1} style={{ outline: 'none' }}>
        {session.notice && (
          <Alert role="note" icon={<Info size={18} />} py="xs" mb="lg" maw={1240} mx="auto">
            {session.notice}
          </Alert>
        )}
        <Boundary key={location}>{children}</Boundary>
      </AppShell.Main>
    </AppShell>
  );
}

function Links({ pages, base }: { pages: PageRoute[]; base: string }): ReactNode {
  const [location] = useLocation();
  return pages.map(({ path, label, icon: Icon }) => (
    <NavLink
      key={path}
      component={Link}
      href={`${base}/${path}`}
      label={label}
      leftSection={<Icon size={17} />}
      aria-current={location === `${base}/${path}` ? 'page' : undefined}
    />
  ));
}

function MarketLinks(): ReactNode {
  const [, navigate] = useLocation();
  const [, params] = useRoute('/markets/:name/:page?');
  const list = api.useQuery('get', '/v1/markets', {});
  // The open market may be newer than the list.
  const { data: market } = useMarketQuery(params?.name);
  const pages = useMarketPages(market);
  const names = new Set(list.data?.markets.map(({ name }) => name));
  if (market) names.add(market.name);
  if (names.size === 0) return null;
  return (
    <>
      <Select
        aria-label="Open a market"
        placeholder="Open a market"
        searchable
        limit={100}
        nothingFoundMessage="No such market"
        mt="lg"
        mb="xs"
        data={[...names]}
        onDropdownOpen={() => void list.refetch()}
        value={market?.name ?? null}
        allowDeselect={false}
        onChange={(name) => navigate(`/markets/${name}`)}
      />
      {market && pages && <Links pages={pages} base={`/markets/${market.name}`} />}
    </>
  );
}
