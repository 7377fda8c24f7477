import { Button } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { Page } from '../../parts/layout.js';
import { useMonth } from '../../parts/month.js';
import { useAddressQuery } from '../../shared/address.js';
import { useMarket, useParty } from '../../shared/context.js';
import { Balances } from './balances.js';
import { Charges } from './charges.js';
import { OneStatement } from './one-statement.js';
import { PartyReport } from './party-report.js';
import { Statements } from './statements.js';

export function BillingPage(): ReactNode {
  const { market, format, href } = useMarket();
  const { month, days, picker } = useMonth();
  const bidder = useAddressQuery().get('bidder');
  const isPublisher = useParty() === 'publishers';
  const hasBalances = !isPublisher && format.takesCampaigns;
  const about = `${isPublisher ? 'Your part of what' : 'What'} was billed, to the last digit. Months begin at midnight in ${market.timeZone}.`;
  if (bidder === null) {
    return (
      <Page title="Billing" about={about} actions={picker}>
        <Statements month={month} days={days} />
        {hasBalances && <Balances />}
        <PartyReport month={month} days={days} />
      </Page>
    );
  }
  const back = (
    <Button component={Link} href={href(`billing?month=${month}`)} variant="default">
      All statements
    </Button>
  );
  return (
    <Page
      title={`Statement for ${bidder}`}
      about={about}
      actions={
        <>
          {picker}
          {back}
        </>
      }
    >
      <OneStatement bidder={bidder} month={month} />
      <Charges bidder={bidder} month={month} days={days} />
      {hasBalances && <Balances bidder={bidder} />}
    </Page>
  );
}
