import { Badge, Card, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { LOSS } from '../../../transports/openrtb/protocol/loss-codes.js';
import { type Answer, api, LIVE } from '../shared/api.js';
import { useMarket } from '../shared/context.js';
import { DataTable } from '../parts/data-table.js';
import { Page, Section } from '../parts/layout.js';
import { Empty, Loaded } from '../parts/states.js';
import { formatNumber, formatShare, NOTHING, spaced } from '../shared/text.js';

type Bidder = Answer<'/v1/markets/{market}/bidders/{bidder}'>;

const STATUS_BADGES = {
  healthy: ['teal', 'Healthy'],
  unreliable: ['yellow', 'Unreliable'],
  rested: ['red', 'Rested'],
  paused: ['gray', 'Paused'],
  idle: ['gray', 'Not asked lately'],
};
const LOSS_NAMES = new Map(Object.entries(LOSS).map(([name, code]) => [String(code), spaced(name)]));

const totalOf = (counts: Record<string, number>): number =>
  Object.values(counts).reduce((total, count) => total + count, 0);

function askedCount({ health: { requests } }: Bidder): number {
  return totalOf(requests) - (requests.rested ?? 0);
}

function shareOf(bidder: Bidder, ...outcomes: string[]): number | null {
  const asked = askedCount(bidder);
  return asked === 0
    ? null
    : outcomes.reduce((total, outcome) => total + (bidder.health.requests[outcome] ?? 0), 0) / asked;
}

function status(bidder: Bidder): ReactNode {
  const [color, words] = STATUS_BADGES[bidder.health.status];
  return <Badge color={color}>{words}</Badge>;
}

function losses({ health: { bids } }: Bidder): string {
  const ranked = Object.entries(bids)
    .filter(([code]) => code !== String(LOSS.won))
    .sort(([, one], [, other]) => other - one);
  return (
    ranked
      .slice(0, 3)
      .map(([code, count]) => `${LOSS_NAMES.get(code)} (${formatNumber(count)})`)
      .join(', ') || NOTHING
  );
}

export function BiddersPage(): ReactNode {
  const { path } = useMarket();
  const query = api.useQuery('get', '/v1/markets/{market}/bidders', { params: { path } }, LIVE);
  return (
    <Page title="Bidders" about="The OpenRTB bidders that Outcry asks for bids.">
      <Loaded query={query}>
        {({ bidders }) =>
          bidders.length === 0 ? (
            <Card>
              <Empty title="No bidders are registered">
                A market that is sent its bids needs none. For Outcry to ask for bids itself, each bidder’s
                OpenRTB address is registered through the API.
              </Empty>
            </Card>
          ) : (
            <Section
              title="Health"
              about="Over the last five minutes. A bidder that keeps failing is rested, and then tried again."
            >
              <DataTable
                label="Bidders"
                rows={bidders}
                columns={[
                  {
                    title: 'Bidder',
                    cell: ({ name, url }) => (
                      <>
                        {name}
                        <Text size="xs" c="dimmed">
                          {new URL(url).host}
                        </Text>
                      </>
                    ),
                  },
                  { title: 'Status', cell: status },
                  { title: 'Asked', kind: 'figure', cell: (bidder) => formatNumber(askedCount(bidder)) },
                  { title: 'Bid', kind: 'figure', cell: (bidder) => formatShare(shareOf(bidder, 'bid')) },
                  {
                    title: 'Too late',
                    kind: 'figure',
                    cell: (bidder) => formatShare(shareOf(bidder, 'timed-out')),
                  },
                  {
                    title: 'Failed',
                    kind: 'figure',
                    cell: (bidder) => formatShare(shareOf(bidder, 'failed', 'malformed')),
                  },
                  {
                    title: 'Answers in',
                    kind: 'figure',
                    cell: ({ health: { meanLatencyMs } }) =>
                      meanLatencyMs === null ? NOTHING : `${formatNumber(meanLatencyMs)} ms`,
                  },
                  {
                    title: 'Wins',
                    kind: 'figure',
                    cell: ({ health }) => formatNumber(health.bids[LOSS.won] ?? 0),
                  },
                  { title: 'Why it loses', kind: 'prose', cell: losses },
                ]}
              />
            </Section>
          )
        }
      </Loaded>
    </Page>
  );
}
