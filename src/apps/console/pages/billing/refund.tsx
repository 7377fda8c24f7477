import { NativeSelect, Text, TextInput } from '@mantine/core';
import { randomId } from '@mantine/hooks';
import { type ReactNode, useState } from 'react';
import { unwrap } from '../../../client/index.js';
import { Form } from '../../parts/form.js';
import { NumberField } from '../../parts/number-field.js';
import { Loaded } from '../../parts/states.js';
import { useForm } from '../../parts/use-form.js';
import { type Answer, api, client } from '../../shared/api.js';
import { useMarket } from '../../shared/context.js';

export type Charge = Answer<'/v1/markets/{market}/charges'>['charges'][number];

interface RefundProps {
  charge: Charge;
  onClose: () => void;
}

type Win = Pick<Charge, 'bidder' | 'bid' | 'campaign' | 'item'> & { payment: number; lot?: string };

/** A charge does not say which of its bidder's wins it is for, so that is looked up in the auction. */
export function Refund({ charge, onClose }: RefundProps): ReactNode {
  const { path, price } = useMarket();
  const query = api.useQuery('get', '/v1/markets/{market}/auctions/{id}', {
    params: { path: { ...path, id: charge.auction }, query: { publisher: charge.publisher } },
  });
  const choicesOf = (wins: Win[]): Choice[] =>
    wins.flatMap((win, at) =>
      (['bidder', 'bid', 'campaign', 'item'] as const).every((name) => win[name] === charge[name])
        ? { value: String(at), label: `${win.lot ?? `Winner ${at + 1}`}, at ${price(win.payment)}` }
        : [],
    );
  return (
    <Loaded query={query}>
      {({ winners }) => <RefundForm charge={charge} wins={choicesOf(winners)} onClose={onClose} />}
    </Loaded>
  );
}

type Choice = Record<'value' | 'label', string>;

function RefundForm({ charge, wins, onClose }: RefundProps & { wins: Choice[] }): ReactNode {
  const { path, price } = useMarket();
  const { auction, publisher, bidder, bid } = charge;
  // A second try has the same id, so a lost answer cannot refund twice.
  const [id] = useState(() => randomId('console-'));
  const form = useForm({
    initial: { winner: wins.length === 1 ? wins[0].value : '', amount: null as number | null, reason: '' },
    send: ({ winner, amount, reason }) =>
      unwrap(
        client.POST('/v1/markets/{market}/events', {
          params: { path },
          body: {
            id,
            type: 'refund',
            auction,
            publisher,
            bidder,
            bid,
            winner: winner ? Number(winner) : undefined,
            amount: amount ?? undefined,
            reason: reason.trim() || undefined,
          },
        }),
      ),
    onDone: onClose,
  });
  return (
    <Form form={form} submit="Refund" failed="Nothing was refunded" onCancel={onClose}>
      <Text size="sm">
        Auction {auction} was charged at {price(charge.amount)}. A refund goes on this month’s statement, and
        cannot be undone.
      </Text>
      {wins.length > 1 && (
        <NativeSelect
          label="Which win"
          required
          data={[{ value: '', label: 'Choose…' }, ...wins]}
          {...form.field('winner')}
        />
      )}
      <NumberField
        label="Amount"
        unit="money"
        above={0}
        placeholder="All that is still billed"
        data-autofocus
        {...form.field('amount')}
      />
      <TextInput label="Reason" description="The bidder can read it." {...form.field('reason')} />
    </Form>
  );
}
