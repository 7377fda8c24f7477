import { Card } from '@mantine/core';
import type { ReactNode } from 'react';
import { useMarket } from '../../shared/context.js';
import { Empty } from '../../parts/states.js';
import type { OutcomeProps } from '../../shared/format.js';

export function clearedBy({ holdout, model }: { holdout: boolean; model: number | null }): string {
  if (holdout) return 'Cleared without the model, to measure what it adds';
  return model ? `Cleared by model ${model}` : 'Cleared without a model';
}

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
