import { Group, NativeSelect, TextInput } from '@mantine/core';
import { DateTime } from 'luxon';
import type { ReactNode } from 'react';
import { useAddress } from '../../shared/address.js';
import { useMarket } from '../../shared/context.js';
import type { Market } from '../../shared/format.js';
import { timeIn } from '../../shared/market-time.js';

/** `to` is not included. An end that is missing is open. */
interface Span {
  from?: DateTime;
  to?: DateTime;
}

interface Period {
  label: string;
  spanAt: (now: DateTime) => Span;
}

/** It starts on a minute, so that a query's key stays the same between renders. */
function lastHours(hours: number): Period['spanAt'] {
  return (now) => ({ from: now.minus({ hours }).startOf('minute') });
}

/** Today and the whole days before it, since the money added is always for whole days. */
function lastDays(days: number): Period['spanAt'] {
  return (now) => ({ from: now.minus({ days: days - 1 }).startOf('day') });
}

const PERIODS: Record<string, Period> = {
  hour: { label: 'Last hour', spanAt: lastHours(1) },
  day: { label: 'Last 24 hours', spanAt: lastHours(24) },
  week: { label: 'Last 7 days', spanAt: lastDays(7) },
  '30-days': { label: 'Last 30 days', spanAt: lastDays(30) },
  month: { label: 'This month', spanAt: (now) => ({ from: now.startOf('month') }) },
  'last-month': {
    label: 'Last month',
    spanAt: (now) => ({ from: now.startOf('month').minus({ months: 1 }), to: now.startOf('month') }),
  },
  all: { label: 'All time', spanAt: () => ({}) },
};

/** Long enough to hold days with the model and days without it. */
const USUAL = '30-days';
const OWN_DATES = 'dates';
const CHOICES = [
  ...Object.entries(PERIODS).map(([value, { label }]) => ({ value, label })),
  { value: OWN_DATES, label: 'Choose dates…' },
];

export interface ReportPeriod {
  from?: string;
  to?: string;
}

function queryOf({ from, to }: Span): ReportPeriod {
  return { from: from?.toJSDate().toISOString(), to: to?.toJSDate().toISOString() };
}

export function usualPeriod(market: Market): ReportPeriod {
  return queryOf(PERIODS[USUAL].spanAt(timeIn(market)));
}

/** A year that is half typed, such as 0020, is no date yet. */
function dayOf(text: string, { zone }: DateTime): DateTime | undefined {
  const day = DateTime.fromFormat(text, 'yyyy-MM-dd', { zone });
  return day.year >= 2000 && day.year < 2200 ? day : undefined;
}

interface ChosenPeriod {
  /** Absent while the dates make no period. */
  period: ReportPeriod | undefined;
  picker: ReactNode;
  dateFields: ReactNode;
}

/** The period of a report, which is kept in the address. Dates are the market's, and both count. */
export function usePeriod(): ChosenPeriod {
  const now = timeIn(useMarket().market);
  const [address, change] = useAddress();
  const name = CHOICES.find(({ value }) => value === address.period)?.value ?? USUAL;
  const choose = (period: string): void => {
    if (period !== OWN_DATES) return change({ period, first: undefined, last: undefined });
    const { from = now.startOf('year'), to } = PERIODS[name].spanAt(now);
    const last = to?.minus({ days: 1 }) ?? now;
    change({ period, first: from.toISODate()!, last: last.toISODate()! });
  };
  const picker = (
    <NativeSelect
      aria-label="Period"
      data={CHOICES}
      value={name}
      onChange={({ target }) => choose(target.value)}
    />
  );
  if (name !== OWN_DATES) return { period: queryOf(PERIODS[name].spanAt(now)), picker, dateFields: null };

  const [first, last] = ['first', 'last'].map((end) => dayOf(address[end] ?? '', now));
  const isBackwards = first && last && last < first;
  const dateField = (end: string, label: string, error: string | false | undefined): ReactNode => (
    <TextInput
      type="date"
      label={label}
      w={170}
      error={error}
      value={address[end] ?? ''}
      onChange={({ target }) => change({ [end]: target.value })}
    />
  );
  return {
    period: first && last && !isBackwards ? queryOf({ from: first, to: last.plus({ days: 1 }) }) : undefined,
    picker,
    dateFields: (
      <Group gap="sm" align="flex-start">
        {dateField('first', 'First day', !first && 'Choose a date.')}
        {dateField(
          'last',
          'Last day',
          last ? isBackwards && 'Cannot be before the first day.' : 'Choose a date.',
        )}
      </Group>
    ),
  };
}
