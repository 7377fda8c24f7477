import type { ReactNode } from 'react';
import { Page } from '../../parts/layout.js';
import { useMonth } from '../../parts/month.js';
import { useOwnName } from '../../parts/own-name.js';
import { useSession } from '../../shared/context.js';
import { ImportedFloors } from '../settings/imported-floors.js';
import { Earnings } from './earnings.js';

/** What a publisher sees with its own key. */
export function OwnEarningsPage(): ReactNode {
  const [name, menu] = useOwnName('Publisher', useSession().publishers);
  const { month, days, picker } = useMonth();
  return (
    <Page
      title="Earnings"
      about={`What ${name} is owed for the space that was sold.`}
      actions={
        <>
          {menu}
          {picker}
        </>
      }
    >
      <Earnings publisher={name} month={month} days={days} />
      <ImportedFloors key={name} publisher={name} />
    </Page>
  );
}
