import { NativeSelect, TextInput } from '@mantine/core';
import { randomId } from '@mantine/hooks';
import { type ReactNode, useState } from 'react';
import { unwrap } from '../../../client/index.js';
import { FormButton } from '../../parts/form-button.js';
import { Form } from '../../parts/form.js';
import { NumberField } from '../../parts/number-field.js';
import { useForm } from '../../parts/use-form.js';
import { client } from '../../shared/api.js';
import { useMarket } from '../../shared/context.js';

const DIRECTIONS = [
  { value: 'in', label: 'Paid in by the seller' },
  { value: 'out', label: 'Taken out of the balance' },
];

export function TopUpButton({ bidder = '' }: { bidder?: string }): ReactNode {
  return (
    <FormButton label="Top up" title="Top up a balance" width="md" variant="default">
      {(close) => <TopUp bidder={bidder} onClose={close} />}
    </FormButton>
  );
}

function TopUp({ bidder, onClose }: { bidder: string; onClose: () => void }): ReactNode {
  const { path } = useMarket();
  // A second try has the same id, so a lost answer cannot add the money twice.
  const [id] = useState(() => randomId('console-'));
  const form = useForm({
    initial: { bidder, direction: 'in', amount: null as number | null },
    send: (values) =>
      unwrap(
        client.POST('/v1/markets/{market}/balances/{bidder}/top-ups', {
          params: { path: { ...path, bidder: values.bidder.trim() } },
          body: { id, amount: values.direction === 'in' ? values.amount! : -values.amount! },
        }),
      ),
    onDone: onClose,
    fieldOf: { 'the balance of': 'amount' },
  });
  return (
    <Form form={form} submit="Record it" failed="The balance is unchanged" onCancel={onClose}>
      <TextInput
        label="Seller"
        description="Exactly as its campaigns name it."
        required
        readOnly={bidder !== ''}
        {...form.field('bidder')}
      />
      <NumberField label="Amount" unit="money" above={0} required {...form.field('amount')} />
      <NativeSelect label="The money was" data={DIRECTIONS} {...form.field('direction')} />
    </Form>
  );
}
