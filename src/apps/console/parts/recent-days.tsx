import { NativeSelect } from '@mantine/core';
import type { ReactNode } from 'react';
import { useAddress } from '../shared/address.js';
import { useMarket } from '../shared/context.js';
import { timeIn } from '../shared/market-time.js';

const LABELS: Record<string, string> = {
  1: 'Today',
  7: 'Last 7 days',
  30: 'Last 30 days',
  90: 'Last 90 days',
};

/** Dates in the market's zone. `to` is not included. */
export interface Days {
  from: string;
  to: string;
}

export interface RecentDays {
  days: Days;
  /** As many days again, just before. */
  before: Days;
  count: number;
  picker: ReactNode;
}

/** Today and the days before it. How many is kept in the address. */
export function useRecentDays(usual: number): RecentDays {
  const [{ days = '' }, change] = useAddress();
  const count = Object.hasOwn(LABELS, days) ? Number(days) : usual;
  const tomorrow = timeIn(useMarket().market).plus({ days: 1 });
  const [to, from, first] = [0, 1, 2].map((times) => tomorrow.minus({ days: times * count }).toISODate()!);
  const picker = (
    <NativeSelect
      aria-label="Period"
      size="xs"
      data={Object.entries(LABELS).map(([value, label]) => ({ value, label }))}
      value={count}
      onChange={({ target }) => change({ days: target.value })}
    />
  );
  return { days: { from, to }, before: { from: first, to: from }, count, picker };
}
