import { Text, TextInput } from '@mantine/core';
import { randomId } from '@mantine/hooks';
import { type ReactNode, useState } from 'react';
import { LIMITS } from '../../../../core/base/limits.js';
import { unwrap } from '../../../client/index.js';
import { DataTable } from '../../parts/data-table.js';
import { FormButton } from '../../parts/form-button.js';
import { Form } from '../../parts/form.js';
import { Section } from '../../parts/layout.js';
import { NumberField } from '../../parts/number-field.js';
import { Loaded } from '../../parts/states.js';
import { useForm } from '../../parts/use-form.js';
import { api, client, LIVE } from '../../shared/api.js';
import { useIsAdmin, useMarket } from '../../shared/context.js';
import { idProblem } from '../../shared/names.js';
import { LABELS } from './words.js';

const LISTED = 100;

export function Balances({ search }: { search: string }): ReactNode {
  const { path, price } = useMarket();
  const isAdmin = useIsAdmin();
  const query = api.useQuery(
    'get',
    '/v1/markets/{market}/balances',
    { params: { path, query: { search, limit: LISTED } } },
    LIVE,
  );
  if (!isAdmin && !query.data?.balances.length) return null;
  const more = query.data?.next ? ` These are the first ${LISTED}. Search above for others.` : '';
  return (
    <Section
      title="Prepaid balances"
      about={`From its first top-up, a seller’s campaigns spend no more than its balance.${more}`}
      actions={isAdmin && <TopUpButton />}
    >
      <Loaded query={query} height={60}>
        {({ balances }) =>
          balances.length > 0 && (
            <DataTable
              label="Prepaid balances"
              rows={balances}
              keyOf={({ bidder }) => bidder}
              columns={[
                { title: LABELS.bidder, cell: ({ bidder }) => bidder },
                { title: 'Paid in', kind: 'figure', cell: ({ toppedUp }) => price(toppedUp) },
                { title: 'Spent', kind: 'figure', cell: ({ spent }) => price(spent) },
                { title: 'Balance', kind: 'figure', cell: ({ balance }) => <b>{price(balance)}</b> },
                isAdmin && {
                  title: 'Actions',
                  kind: 'actions',
                  cell: ({ bidder }) => <TopUpButton bidder={bidder} />,
                },
              ]}
            />
          )
        }
      </Loaded>
    </Section>
  );
}

function TopUpButton({ bidder }: { bidder?: string }): ReactNode {
  return (
    <FormButton
      label={bidder ? 'Top up' : 'Top up a seller'}
      title={`Top up ${bidder ?? 'a seller'}`}
      width="md"
      variant="default"
      size="xs"
    >
      {(close) => <TopUp bidder={bidder} onClose={close} />}
    </FormButton>
  );
}

function TopUp({ bidder = '', onClose }: { bidder?: string; onClose: () => void }): ReactNode {
  const { path, price } = useMarket();
  // With one id for every try, a top-up whose answer was lost is not made twice.
  const [id] = useState(() => randomId('console-'));
  const form = useForm({
    initial: { bidder, amount: null as number | null },
    check: (values) => ({ bidder: idProblem(values.bidder), amount: values.amount === 0 && 'Cannot be 0.' }),
    confirm: ({ bidder: name, amount }) => ({
      question:
        amount! > 0
          ? `Add ${price(amount!)} for ${name.trim()}?`
          : `Take ${price(-amount!)} from ${name.trim()}?`,
      consequence: 'From now on, its campaigns stop whenever its balance is empty.',
      label: 'Change the balance',
      colour: 'indigo',
    }),
    send: ({ bidder: name, amount }) =>
      unwrap(
        client.POST('/v1/markets/{market}/balances/{bidder}/top-ups', {
          params: { path: { ...path, bidder: name.trim() } },
          body: { id, amount: amount! },
        }),
      ),
    onDone: onClose,
  });
  return (
    <Form form={form} submit="Review" failed="The balance was not changed" onCancel={onClose}>
      <Text size="sm">This records money that you have received. Outcry takes no payments itself.</Text>
      {!bidder && <TextInput label={LABELS.bidder} required data-autofocus {...form.field('bidder')} />}
      <NumberField
        label="Amount"
        description="A negative amount takes money out."
        unit="money"
        min={-LIMITS.amountMax}
        max={LIMITS.amountMax}
        required
        {...form.field('amount')}
      />
    </Form>
  );
}
