import { ActionIcon, Group, Text } from '@mantine/core';
import { ChevronLeft, ChevronRight } from 'lucide-react';
import { DateTime } from 'luxon';
import { type ReactNode, useState } from 'react';
import { Page } from '../../parts/layout.js';
import { useMarket } from '../../shared/context.js';
import { PartyReport } from './party-report.js';
import { Statements } from './statements.js';

export function BillingPage(): ReactNode {
  const { clock, timeZone: zone } = useMarket().market;
  const current = (clock ? DateTime.fromISO(clock) : DateTime.now()).setZone(zone).startOf('month');
  const [start, setStart] = useState<DateTime>(current);
  const days = { from: start.toISODate()!, to: start.plus({ months: 1 }).toISODate()! };
  const month = start.toFormat('yyyy-MM');
  return (
    <Page
      title="Billing"
      about={`What was billed, to the last digit. Months begin at midnight in ${zone}.`}
      actions={
        <Group gap="xs">
          <ActionIcon
            variant="default"
            size="lg"
            aria-label="Month before"
            onClick={() => setStart(start.minus({ months: 1 }))}
          >
            <ChevronLeft size={16} />
          </ActionIcon>
          <Text fw={600} w={140} ta="center" aria-live="polite">
            {start.toFormat('LLLL yyyy', { locale: 'en-GB' })}
          </Text>
          <ActionIcon
            variant="default"
            size="lg"
            aria-label="Month after"
            disabled={start >= current}
            onClick={() => setStart(start.plus({ months: 1 }))}
          >
            <ChevronRight size={16} />
          </ActionIcon>
        </Group>
      }
    >
      <Statements month={month} days={days} />
      <PartyReport month={month} days={days} />
    </Page>
  );
}
