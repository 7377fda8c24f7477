import { Alert, Anchor } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link, useLocation } from 'wouter';
import { Confirm } from '../../parts/confirm.js';
import { DayChart } from '../../parts/day-chart.js';
import { BackButton, Facts } from '../../parts/details.js';
import { FormButton } from '../../parts/form-button.js';
import { Page, Pair, Section } from '../../parts/layout.js';
import { type RecentDays, useRecentDays } from '../../parts/recent-days.js';
import { Loaded } from '../../parts/states.js';
import { api, client, LIVE } from '../../shared/api.js';
import { useHas, useMarket, useParty } from '../../shared/context.js';
import { formatReturn } from '../../shared/text.js';
import { formatMarketTime } from '../../shared/market-time.js';
import { Ads } from './ads.js';
import { EditCampaign, PauseCampaign } from './campaign-form.js';
import { History } from './history.js';
import { Outcomes } from './outcomes.js';
import { SpendStats } from './spend.js';
import { type Campaign, LABELS, STATUSES } from './words.js';

const ROUTE = '/v1/markets/{market}/campaigns/{campaign}';

export function OneCampaign({ name }: { name: string }): ReactNode {
  const { path, href } = useMarket();
  const [, navigate] = useLocation();
  const mayChange = useHas('bid');
  const period = useRecentDays(30);
  const params = { path: { ...path, campaign: name } };
  const query = api.useQuery('get', ROUTE, { params }, LIVE);
  const changes = query.data && mayChange && (
    <>
      <PauseCampaign {...query.data} />
      <Confirm
        label="Delete"
        question={`Delete ${name}?`}
        colour="red"
        right="bid"
        call={() => client.DELETE(ROUTE, { params })}
        onDone={() => navigate(href('campaigns'))}
      >
        Its ads and settings are removed, and its charges stay. To stop it for a while, pause it.
      </Confirm>
    </>
  );
  return (
    <Page
      title={name}
      about={query.data && `A campaign of ${query.data.bidder} · ${STATUSES[query.data.status][1]}`}
      actions={
        <>
          {period.picker}
          {changes}
          <BackButton href={href('campaigns')} />
        </>
      }
    >
      <Loaded query={query} height={420}>
        {(campaign) => (
          <>
            <Obstacle status={campaign.status} />
            <Figures campaign={campaign} period={period} />
            <Outcomes name={name} />
            <History name={name} />
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Obstacle({ status }: Pick<Campaign, 'status'>): ReactNode {
  const { href } = useMarket();
  const party = useParty();
  const [colour, label, why] = STATUSES[status];
  return (
    why && (
      <Alert role="status" color={colour} title={label}>
        {why}{' '}
        {status === 'balance-spent' && !party && (
          <Anchor component={Link} href={href('billing')} size="sm">
            Top it up under Billing.
          </Anchor>
        )}
      </Alert>
    )
  );
}

function Figures({
  campaign,
  period: { days, count },
}: {
  campaign: Campaign;
  period: RecentDays;
}): ReactNode {
  const { path, money, axisMoney } = useMarket();
  const report = api.useQuery('get', `${ROUTE}/report`, {
    params: { path: { ...path, campaign: campaign.name }, query: days },
  });
  return (
    <>
      <Loaded query={report} height={110}>
        {({ total }) => <SpendStats {...total} />}
      </Loaded>
      <Budgets campaign={campaign} />
      {count > 1 && Boolean(report.data?.total.billedWins) && (
        <Pair>
          {(['spent', 'sales'] as const).map((figure) => {
            const label = figure === 'spent' ? 'Spend by day' : 'Sales by day';
            const points = report.data!.days.map((row) => ({ day: row.day, value: Number(row[figure]) }));
            return (
              <Section key={figure} title={label}>
                <DayChart label={label} days={days} points={points} text={money} tick={axisMoney} />
              </Section>
            );
          })}
        </Pair>
      )}
      <Ads campaign={campaign} items={report.data?.items} />
    </>
  );
}

function Budgets({ campaign }: { campaign: Campaign }): ReactNode {
  const { market, path, price } = useMarket();
  const { bidder, dailyBudget, budget, targetReturn, startsAt, endsAt, waived } = campaign;
  const balances = api.useQuery(
    'get',
    '/v1/markets/{market}/balances',
    { params: { path, query: { bidder } } },
    LIVE,
  );
  const balance = balances.data?.balances.at(0)?.balance;
  const edit = useHas('bid') && (
    <FormButton label="Change" title="Budgets and dates" variant="default" size="xs">
      {(close) => <EditCampaign campaign={campaign} onClose={close} />}
    </FormButton>
  );
  return (
    <Section title="Budgets and dates" actions={edit}>
      <Facts
        facts={{
          [LABELS.dailyBudget]: dailyBudget === undefined ? 'No limit' : price(dailyBudget),
          'Spent today': price(campaign.spentToday),
          [LABELS.budget]: budget === undefined ? 'No limit' : price(budget),
          'Spent in all': price(campaign.spent),
          [LABELS.startsAt]: startsAt && formatMarketTime(market, startsAt),
          [LABELS.endsAt]: endsAt ? formatMarketTime(market, endsAt) : 'Never',
          [LABELS.targetReturn]: targetReturn !== undefined && formatReturn(targetReturn),
          'Seller’s prepaid balance': balance && price(balance),
          'Not charged, as the money had gone': Number(waived) > 0 && price(waived),
        }}
      />
    </Section>
  );
}
