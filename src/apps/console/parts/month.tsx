import { ActionIcon, Group, Text } from '@mantine/core';
import { ChevronLeft, ChevronRight } from 'lucide-react';
import { DateTime } from 'luxon';
import type { ReactNode } from 'react';
import { useAddress } from '../shared/address.js';
import { useMarket } from '../shared/context.js';
import { timeIn } from '../shared/market-time.js';

export interface MonthProps {
  /** Such as 2027-01. */
  month: string;
  /** Its first date, and that of the next month. */
  days: { from: string; to: string };
}

function monthName(month: string): string {
  return DateTime.fromISO(month).toFormat('LLLL yyyy', { locale: 'en-GB' });
}

/** One of the market's months, which is kept in the address, and the buttons that choose it. */
export function useMonth(): MonthProps & { picker: ReactNode; choose: (month: string) => void } {
  const current = timeIn(useMarket().market).toFormat('yyyy-MM');
  const [{ month: asked = '' }, change] = useAddress();
  const month = /^\d{4}-(0[1-9]|1[0-2])$/.test(asked) ? asked : current;
  const shifted = (months: number): string => DateTime.fromISO(month).plus({ months }).toFormat('yyyy-MM');
  const choose = (chosen: string): void => change({ month: chosen });
  const picker = (
    <Group gap="xs">
      <ActionIcon variant="default" size="lg" aria-label="Month before" onClick={() => choose(shifted(-1))}>
        <ChevronLeft size={16} />
      </ActionIcon>
      <Text fw={600} w={140} ta="center" aria-live="polite">
        {monthName(month)}
      </Text>
      <ActionIcon
        variant="default"
        size="lg"
        aria-label="Month after"
        disabled={month >= current}
        onClick={() => choose(shifted(1))}
      >
        <ChevronRight size={16} />
      </ActionIcon>
    </Group>
  );
  return { month, days: { from: `${month}-01`, to: `${shifted(1)}-01` }, picker, choose };
}
