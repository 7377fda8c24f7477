import { Alert, Box, Button } from '@mantine/core';
import { Clock } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, Redirect, Route, Switch } from 'wouter';
import { api, token } from './shared/api.js';
import { MarketContext, SessionContext } from './shared/context.js';
import { useMarketQuery } from './shared/market-query.js';
import type { Market } from './shared/format.js';
import { formatMarketTime } from './shared/market-time.js';
import { toolsFor } from './formats/registry.js';
import { generalPages, useMarketPages } from './page-list.js';
import { Empty, Loaded } from './parts/states.js';
import { Shell } from './shell.js';
import { SignIn } from './sign-in.js';
import { signOut } from './shared/token.js';

export function App(): ReactNode {
  return token ? <SignedIn /> : <SignIn />;
}

function SignedIn(): ReactNode {
  const query = api.useQuery('get', '/v1/session');
  const session = query.data;
  if (!session) {
    return (
      <Box maw={480} mx="auto" p="xl">
        <Loaded query={query}>{() => null}</Loaded>
        {query.error && (
          <Button mt="md" onClick={signOut}>
            Sign out
          </Button>
        )}
      </Box>
    );
  }
  return (
    <SessionContext value={session}>
      <Shell session={session}>
        <Switch>
          <Route path="/">
            <Redirect to={`/${generalPages(session)[0].path}`} replace />
          </Route>
          {generalPages(session).map(({ path, component: Component }) => (
            <Route key={path} path={`/${path}`}>
              <Component />
            </Route>
          ))}
          <Route path="/markets/:name/:page?">
            {({ name, page }) => <MarketPage key={name} name={name} page={page} />}
          </Route>
          <Route component={NotFound} />
        </Switch>
      </Shell>
    </SessionContext>
  );
}

function MarketPage({ name, page }: { name: string; page?: string }): ReactNode {
  const query = useMarketQuery(name);
  const pages = useMarketPages(query.data);
  return (
    <Loaded query={query} height={320}>
      {(market) => {
        if (!pages) return null;
        const tools = toolsFor(market);
        if (!page) return <Redirect to={tools.href(pages[0].path)} replace />;
        const chosen = pages.find(({ path }) => path === page);
        return (
          <MarketContext value={tools}>
            <OwnClock market={market} />
            {chosen ? <chosen.component /> : <NotFound />}
          </MarketContext>
        );
      }}
    </Loaded>
  );
}

function OwnClock({ market }: { market: Market }): ReactNode {
  if (!market.clock) return null;
  return (
    <Alert role="timer" color="gray" icon={<Clock size={18} />} py="xs" mb="lg" maw={1240} mx="auto">
      This market runs on its own clock, which stands at {formatMarketTime(market, market.clock)}.
    </Alert>
  );
}

function NotFound(): ReactNode {
  return (
    <Empty
      title="There is no such page"
      action={
        <Button component={Link} href="/markets">
          Go to markets
        </Button>
      }
    >
      The link may be mistyped, or your key may not reach it.
    </Empty>
  );
}
