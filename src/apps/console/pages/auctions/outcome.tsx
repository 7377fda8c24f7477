import { Card } from '@mantine/core';
import type { ReactNode } from 'react';
import { useMarket } from '../../shared/context.js';
import { Empty } from '../../parts/states.js';
import type { OutcomeProps } from '../../shared/format.js';

/** Why each bid won or lost, and what set the price. */
export function Outcome(props: OutcomeProps): ReactNode {
  const { format } = useMarket();
  if (props.auction.bids.length > 0) return <format.Outcome {...props} />;
  return (
    <Card>
      <Empty title="Nobody bid" />
    </Card>
  );
}
