import { Card } from '@mantine/core';
import type { ReactNode } from 'react';
import { useMarket } from '../../shared/context.js';
import { Empty } from '../../parts/states.js';
import { BundlesOutcome } from './bundles-outcome.js';
import type { OutcomeProps } from './explained.js';
import { MultiUnitOutcome } from './multi-unit-outcome.js';
import { ProcurementOutcome } from './procurement-outcome.js';
import { SinglePriceOutcome } from './single-price-outcome.js';

const VIEWS = {
  'single-price': SinglePriceOutcome,
  'multi-unit': MultiUnitOutcome,
  bundles: BundlesOutcome,
  procurement: ProcurementOutcome,
};

/** Why each bid won or lost, and what set the price. */
export function Outcome(props: OutcomeProps): ReactNode {
  const View = VIEWS[useMarket().format.family];
  if (props.auction.bids.length > 0) return <View {...props} />;
  return (
    <Card>
      <Empty title="Nobody bid" />
    </Card>
  );
}
