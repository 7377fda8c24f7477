import type { ReactNode } from 'react';
import { Page } from '../../parts/layout.js';
import { useOwnName } from '../../parts/own-name.js';
import { useRecentDays } from '../../parts/recent-days.js';
import { useSession } from '../../shared/context.js';
import { Traffic } from './traffic.js';

/** What a partner sees with its own key. */
export function OwnTrafficPage(): ReactNode {
  const [name, menu] = useOwnName('Bidder', useSession().bidders);
  const period = useRecentDays(7);
  return (
    <Page
      title="Bidding"
      about={`The bid requests sent to ${name}, and what came of them.`}
      actions={
        <>
          {menu}
          {period.picker}
        </>
      }
    >
      <Traffic name={name} period={period} />
    </Page>
  );
}
