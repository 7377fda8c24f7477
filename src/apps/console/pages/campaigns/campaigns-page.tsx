import { Button, Group } from '@mantine/core';
import { useDebouncedValue } from '@mantine/hooks';
import { keepPreviousData } from '@tanstack/react-query';
import { FileUp, Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { DataTable } from '../../parts/data-table.js';
import { NameLink, Note, StatusBadge } from '../../parts/details.js';
import { FormButton } from '../../parts/form-button.js';
import { Page, Section } from '../../parts/layout.js';
import { useRecentDays } from '../../parts/recent-days.js';
import { useSearchBox } from '../../parts/search.js';
import { Empty, Failure, Loaded } from '../../parts/states.js';
import { useAddress } from '../../shared/address.js';
import { type Answer, api, LIVE } from '../../shared/api.js';
import { useHas, useMarket } from '../../shared/context.js';
import { counted, formatReturn, NOTHING } from '../../shared/text.js';
import { NewCampaign, PauseCampaign } from './campaign-form.js';
import { OneCampaign } from './one-campaign.js';
import { SpendStats } from './spend.js';
import { CampaignUpload } from './upload.js';
import { STATUSES } from './words.js';

const LISTED = 25;
const TYPING_PAUSE_MS = 250;

type Row = NonNullable<Answer<'/v1/markets/{market}/report'>['rows']>[number];

export function CampaignsPage(): ReactNode {
  const [{ name, upload }] = useAddress();
  const mayChange = useHas('bid');
  if (name) return <OneCampaign key={name} name={name} />;
  return upload !== undefined && mayChange ? <CampaignUpload /> : <AllCampaigns />;
}

function AllCampaigns(): ReactNode {
  const { path, href } = useMarket();
  const { days, picker } = useRecentDays(30);
  const report = api.useQuery('get', '/v1/markets/{market}/report', {
    params: { path, query: { ...days, by: 'campaign' } },
  });
  const rows = report.data?.rows?.filter(({ campaign }) => campaign);
  const sum = (figure: keyof Row): number =>
    rows!.reduce((total, row) => total + Number(row[figure] ?? 0), 0);
  const changes = useHas('bid') && (
    <>
      <Button
        component={Link}
        href={href('campaigns?upload')}
        variant="default"
        size="xs"
        leftSection={<FileUp size={14} />}
      >
        Upload a file
      </Button>
      <FormButton label="New campaign" size="xs" leftSection={<Plus size={14} />}>
        {(close) => <NewCampaign onClose={close} />}
      </FormButton>
    </>
  );
  return (
    <Page
      title="Campaigns"
      about="A campaign holds a seller’s ads, with their bids, budgets and dates."
      actions={
        <>
          {picker}
          {changes}
        </>
      }
    >
      <Failure error={report.error} title="Spend and sales could not be read" retry={report.refetch} />
      {Boolean(rows?.length) && (
        <SpendStats
          wins={sum('wins')}
          billedWins={sum('billedWins')}
          spent={sum('billedRevenue')}
          purchases={sum('purchases')}
          sales={sum('sales')}
        />
      )}
      <CampaignList figures={rows && new Map(rows.map((row) => [row.campaign!, row]))} />
    </Page>
  );
}

interface ListProps {
  figures: Map<string, Row> | undefined;
}

function CampaignList({ figures }: ListProps): ReactNode {
  const { path } = useMarket();
  const mayChange = useHas('bid');
  const [typed, searchBox] = useSearchBox('Find a campaign or seller');
  const [search] = useDebouncedValue(typed.trim(), TYPING_PAUSE_MS);
  const [{ after }, change] = useAddress();
  const query = api.useQuery(
    'get',
    '/v1/markets/{market}/campaigns',
    { params: { path, query: { search, after, limit: LISTED } } },
    { ...LIVE, placeholderData: keepPreviousData },
  );
  return (
    <Section title="By name" about="Spend, sales and return are for the period." actions={searchBox}>
      <Loaded query={query} height={320}>
        {({ campaigns, next }) =>
          campaigns.length === 0 && !after ? (
            <Empty title={search ? 'No campaign matches' : 'No campaigns yet'}>
              {!search && mayChange && 'Make one here, or upload a spreadsheet with a row for each ad.'}
            </Empty>
          ) : (
            <>
              <CampaignTable campaigns={campaigns} figures={figures} />
              {(after || next) && (
                <Group gap="xs">
                  <Button
                    variant="default"
                    size="xs"
                    disabled={!after}
                    onClick={() => change({ after: undefined })}
                  >
                    First page
                  </Button>
                  <Button
                    variant="default"
                    size="xs"
                    disabled={!next}
                    onClick={() => change({ after: next! })}
                  >
                    Next page
                  </Button>
                </Group>
              )}
            </>
          )
        }
      </Loaded>
    </Section>
  );
}

function CampaignTable({
  campaigns,
  figures,
}: ListProps & Pick<Answer<'/v1/markets/{market}/campaigns'>, 'campaigns'>): ReactNode {
  const { href, money } = useMarket();
  const mayChange = useHas('bid');
  const amount = (name: string, figure: 'billedRevenue' | 'sales'): string =>
    figures ? money(figures.get(name)?.[figure] ?? 0) : NOTHING;
  return (
    <DataTable
      label="Campaigns"
      rows={campaigns}
      keyOf={({ name }) => name}
      pageSize={LISTED}
      columns={[
        {
          title: 'Campaign',
          cell: ({ name, bidder, adCount }) => (
            <NameLink
              name={name}
              href={href(`campaigns?${new URLSearchParams({ name })}`)}
              note={`${bidder} · ${counted(adCount, 'ad')}`}
            />
          ),
        },
        { title: 'Status', cell: ({ status }) => <StatusBadge status={STATUSES[status]} /> },
        {
          title: 'Spent today',
          kind: 'figure',
          cell: ({ spentToday, dailyBudget }) => (
            <>
              {money(spentToday)}
              <Note>{dailyBudget !== undefined && `of ${money(dailyBudget)}`}</Note>
            </>
          ),
        },
        { title: 'Spend', kind: 'figure', cell: ({ name }) => amount(name, 'billedRevenue') },
        { title: 'Sales', kind: 'figure', cell: ({ name }) => amount(name, 'sales') },
        {
          title: 'Return',
          kind: 'figure',
          cell: ({ name, targetReturn }) => (
            <>
              {formatReturn(figures?.get(name)?.returnOnSpend)}
              <Note>{targetReturn && `target ${formatReturn(targetReturn)}`}</Note>
            </>
          ),
        },
        mayChange && {
          title: 'Actions',
          kind: 'actions',
          cell: (row) => <PauseCampaign {...row} />,
        },
      ]}
    />
  );
}
