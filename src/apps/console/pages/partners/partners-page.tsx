import { Card } from '@mantine/core';
import { Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { LOSS } from '../../../../transports/openrtb/protocol/loss-codes.js';
import { type Column, DataTable } from '../../parts/data-table.js';
import { NameLink, StatusBadge } from '../../parts/details.js';
import { FormButton } from '../../parts/form-button.js';
import { Page, Section } from '../../parts/layout.js';
import { Empty, Loaded } from '../../parts/states.js';
import { useAddress } from '../../shared/address.js';
import { api, LIVE } from '../../shared/api.js';
import { useIsAdmin, useMarket } from '../../shared/context.js';
import { formatNumber, formatShare, NOTHING } from '../../shared/text.js';
import { OnePartner } from './one-partner.js';
import { PartnerForm, PausePartner } from './partner-form.js';
import { lossName, type Partner, shareOf, STATUSES } from './words.js';

function countOf({ health: { requests } }: Partner, outcomes: string[]): number {
  return outcomes.reduce((total, outcome) => total + (requests[outcome] ?? 0), 0);
}

const askedCount = (partner: Partner): number =>
  countOf(partner, ['bid', 'no-bid', 'timed-out', 'failed', 'malformed']);

function shareColumn(title: string, ...outcomes: string[]): Column<Partner> {
  return {
    title,
    kind: 'figure',
    cell: (partner) => formatShare(shareOf(countOf(partner, outcomes), askedCount(partner))),
  };
}

function mainLoss({ health: { bids } }: Partner): string {
  const [first] = Object.entries(bids)
    .filter(([code]) => code !== String(LOSS.won))
    .sort(([, one], [, other]) => other - one);
  return first ? lossName(first[0]) : NOTHING;
}

export function PartnersPage(): ReactNode {
  const [{ name }] = useAddress();
  return name ? <OnePartner key={name} name={name} /> : <AllPartners />;
}

function AllPartners(): ReactNode {
  const { path, href } = useMarket();
  const isAdmin = useIsAdmin();
  const query = api.useQuery('get', '/v1/markets/{market}/bidders', { params: { path } }, LIVE);
  const add = isAdmin && (
    <FormButton label="New partner" leftSection={<Plus size={16} />}>
      {(close) => <PartnerForm onClose={close} />}
    </FormButton>
  );
  return (
    <Page title="Partners" about="The buyers that Outcry asks for bids over OpenRTB." actions={add}>
      <Loaded query={query}>
        {({ bidders }) =>
          bidders.length === 0 ? (
            <Card>
              <Empty title="No partners yet">
                A market that is sent its bids needs none. For Outcry to ask a buyer itself, add the address
                that the buyer gave you.
              </Empty>
            </Card>
          ) : (
            <Section
              title="Health"
              about="Over the last five minutes. A partner that keeps failing is rested, and then tried again."
            >
              <DataTable
                label="Partners"
                rows={bidders}
                keyOf={({ name }) => name}
                columns={[
                  {
                    title: 'Partner',
                    cell: ({ name, url }) => (
                      <NameLink name={name} href={href(`partners?name=${name}`)} note={new URL(url).host} />
                    ),
                  },
                  { title: 'Status', cell: ({ health }) => <StatusBadge status={STATUSES[health.status]} /> },
                  { title: 'Asked', kind: 'figure', cell: (partner) => formatNumber(askedCount(partner)) },
                  shareColumn('Bid', 'bid'),
                  shareColumn('Too late', 'timed-out'),
                  shareColumn('Failed', 'failed', 'malformed'),
                  {
                    title: 'Answers in',
                    kind: 'figure',
                    cell: ({ health: { meanLatencyMs: ms } }) =>
                      ms === null ? NOTHING : `${formatNumber(Math.round(ms))} ms`,
                  },
                  {
                    title: 'Wins',
                    kind: 'figure',
                    cell: ({ health }) => formatNumber(health.bids[LOSS.won] ?? 0),
                  },
                  { title: 'Usual loss', cell: mainLoss },
                  isAdmin && { title: 'Actions', kind: 'actions', cell: (row) => <PausePartner {...row} /> },
                ]}
              />
            </Section>
          )
        }
      </Loaded>
    </Page>
  );
}
