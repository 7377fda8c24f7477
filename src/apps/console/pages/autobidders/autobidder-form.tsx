import { Checkbox, NativeSelect, SimpleGrid, TextInput } from '@mantine/core';
import type { ReactNode } from 'react';
import { useLocation } from 'wouter';
import { LIMITS } from '../../../../core/base/limits.js';
import { unwrap } from '../../../client/index.js';
import { Form } from '../../parts/form.js';
import { NumberField } from '../../parts/number-field.js';
import { type FormState, type Question, useForm } from '../../parts/use-form.js';
import { client } from '../../shared/api.js';
import type { Complaints } from '../../shared/fields.js';
import { filledIn } from '../../shared/filled.js';
import { nameProblem, ONLY_NEW } from '../../shared/names.js';
import { formatPrice } from '../../shared/text.js';
import { CURRENCIES } from '../settings/fields.js';
import { type Autobidder, FEEDBACK, LABELS, priceOf, ROUTE } from './words.js';

/** What can still change once it has bid. */
interface Terms extends Record<'budget' | 'rounds' | 'retentionDays', number | null> {
  kafka: boolean;
}

function termsOf({ budget, rounds, retentionDays, kafka = false }: Partial<Autobidder>): Terms {
  return { budget: budget ?? null, rounds: rounds ?? null, retentionDays: retentionDays ?? null, kafka };
}

const WITHOUT_BUDGET: Question = {
  question: 'Let it bid without a budget?',
  consequence: 'Nothing will limit what it spends in all.',
  label: 'Go without a budget',
};

function TermFields({
  at,
  toggle,
  currency,
}: Pick<FormState<Terms>, 'at' | 'toggle'> & { currency: string }): ReactNode {
  return (
    <>
      <SimpleGrid cols={{ base: 1, xs: 2 }}>
        <NumberField
          label={LABELS.budget}
          unit="money"
          currency={currency}
          max={LIMITS.amountMax}
          placeholder="No limit"
          {...at<number>('budget')}
        />
        <NumberField
          label={LABELS.rounds}
          unit="whole"
          min={1}
          max={LIMITS.autobidderRoundsMax}
          required
          {...at<number>('rounds')}
        />
        <NumberField
          label={LABELS.retentionDays}
          unit="whole"
          suffix="days"
          min={1}
          placeholder="Always"
          {...at<number>('retentionDays')}
        />
      </SimpleGrid>
      <Checkbox label={LABELS.kafka} {...toggle('kafka')} />
    </>
  );
}

const BLANK = {
  ...termsOf({}),
  name: '',
  currency: 'USD',
  feedback: 'full',
  alpha: 1,
  maxUnits: null,
  maxValue: null,
  priceStep: null,
  minPrice: null,
};

/** The service checks these too, but says so in a formula. */
function gridProblems({ maxUnits, maxValue, minPrice, priceStep, currency }: typeof BLANK): Complaints {
  const leastStep =
    Math.ceil((1e6 * Number(maxUnits) * (Number(maxValue) - Number(minPrice))) / LIMITS.autobidderSizeMax) /
    1e6;
  return {
    minPrice: Number(minPrice) > Number(maxValue) && `Cannot be above “${LABELS.maxValue}”.`,
    priceStep:
      Number(priceStep) < leastStep &&
      `Must be at least ${formatPrice(leastStep, currency)} for this many units and prices.`,
  };
}

export function NewAutobidder({ onClose }: { onClose: () => void }): ReactNode {
  const [, navigate] = useLocation();
  const form = useForm({
    initial: BLANK,
    check: (values) => ({ name: nameProblem(values.name), ...gridProblems(values) }),
    confirm: ({ budget }) => budget === null && WITHOUT_BUDGET,
    send: ({ name, ...settings }) =>
      unwrap(
        client.PUT(ROUTE, {
          params: { path: { name: name.trim() } },
          headers: ONLY_NEW,
          body: filledIn<Omit<Autobidder, 'learner'>>(settings),
        }),
      ),
    onDone: ({ name }) => navigate(`/autobidders?name=${name}`),
    fieldOf: { 'there is already': 'name' },
  });
  const money = { unit: 'money', currency: form.values.currency, max: LIMITS.amountMax } as const;
  return (
    <Form form={form} submit="Create autobidder" failed="Nothing was created" onCancel={onClose}>
      <SimpleGrid cols={{ base: 1, xs: 2 }}>
        <TextInput label="Name" required data-autofocus {...form.field('name')} />
        <NativeSelect
          label="Currency"
          data={CURRENCIES.map(([value, label]) => ({ value, label }))}
          {...form.field('currency')}
        />
        <NumberField
          label={LABELS.maxUnits}
          unit="whole"
          min={1}
          max={LIMITS.autobidderUnitsMax}
          required
          {...form.field('maxUnits')}
        />
        <NumberField label={LABELS.maxValue} {...money} above={0} required {...form.field('maxValue')} />
        <NumberField label={LABELS.priceStep} {...money} above={0} required {...form.field('priceStep')} />
        <NumberField label={LABELS.minPrice} {...money} placeholder="None" {...form.field('minPrice')} />
        <NumberField
          label={LABELS.alpha}
          description="100% seeks profit, and 0% the most value."
          unit="percent"
          max={1}
          required
          {...form.field('alpha')}
        />
        <NativeSelect
          label={LABELS.feedback}
          description="Outcry’s own markets tell it the prices."
          data={Object.entries(FEEDBACK).map(([value, label]) => ({ value, label }))}
          {...form.field('feedback')}
        />
      </SimpleGrid>
      <TermFields at={form.at} toggle={form.toggle} currency={money.currency} />
    </Form>
  );
}

export function EditAutobidder({
  autobidder,
  onClose,
}: {
  autobidder: Autobidder;
  onClose: () => void;
}): ReactNode {
  const { name, spent, held, currency = 'USD' } = autobidder;
  const params = { path: { name } };
  const committed = Math.round(1e6 * (spent + held)) / 1e6;
  const form = useForm({
    initial: termsOf(autobidder),
    reread: async () => termsOf(await unwrap(client.GET(ROUTE, { params }))),
    check: ({ budget }) => ({
      budget:
        budget !== null &&
        budget < committed &&
        `Must be at least ${priceOf(autobidder, committed)}, which is already spent or held.`,
    }),
    confirm: (_, { budget }) => budget === null && WITHOUT_BUDGET,
    send: (_, { rounds, ...edits }) =>
      unwrap(client.PATCH(ROUTE, { params, body: { ...edits, rounds: rounds ?? undefined } })),
    onDone: onClose,
  });
  return (
    <Form form={form} submit="Save changes" failed="Nothing was saved" onCancel={onClose}>
      <TermFields at={form.at} toggle={form.toggle} currency={currency} />
    </Form>
  );
}
