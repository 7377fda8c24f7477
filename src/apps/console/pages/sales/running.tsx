import { TextInput } from '@mantine/core';
import type { ReactNode } from 'react';
import { unwrap } from '../../../client/index.js';
import { Confirm } from '../../parts/confirm.js';
import { FormButton } from '../../parts/form-button.js';
import { Form } from '../../parts/form.js';
import { type FieldProps, useForm } from '../../parts/use-form.js';
import { client } from '../../shared/api.js';
import { useHas, useMarket, useParty } from '../../shared/context.js';
import { formatMarketTime, fromTimeField, marketTime, toTimeField } from '../../shared/market-time.js';
import type { Sale } from '../../shared/sale-format.js';
import { SALE_ROUTE } from './words.js';

/** Whether the key may open sales and call them off. */
export function useRunsSales(): boolean {
  const [mayRun, party] = [useHas('auction'), useParty()];
  return mayRun && !party;
}

export function CloseField(props: FieldProps<string>): ReactNode {
  const { timeZone } = useMarket().market;
  const description = `In ${timeZone} time. Once bidders have been told, it can be put off but never brought forward.`;
  return <TextInput type="datetime-local" label="Closes" description={description} required {...props} />;
}

/** What can be done to an open sale. */
export function RunningActions({ sale }: { sale: Sale }): ReactNode {
  const { market, format, path } = useMarket();
  const { name, closesAt } = sale;
  return (
    <>
      <FormButton label="Put off the close" width="md" variant="default" size="xs">
        {(close) => <PutOff sale={sale} onClose={close} />}
      </FormButton>
      {market.clock && (
        <Confirm
          label="Close now"
          question={`Close ${name} now?`}
          call={() => client.POST('/v1/markets/{market}/clock', { params: { path }, body: { to: closesAt } })}
        >
          This market’s own clock moves on to {formatMarketTime(market, closesAt)}, and everything else that
          is due by then happens too. It cannot be moved back.
        </Confirm>
      )}
      <Confirm
        label="Call off"
        question={`Call off ${name}?`}
        colour="red"
        right="auction"
        call={() => client.DELETE(SALE_ROUTE, { params: { path: { ...path, sale: name } } })}
      >
        Its {format.sale.words.bid}s are deleted unread, and nobody wins. This cannot be undone.
      </Confirm>
    </>
  );
}

function PutOff({ sale, onClose }: { sale: Sale; onClose: () => void }): ReactNode {
  const { market, path } = useMarket();
  const params = { path: { ...path, sale: sale.name } };
  const form = useForm({
    initial: { closesAt: toTimeField(market, sale.closesAt) },
    check: ({ closesAt }) => ({
      closesAt:
        marketTime(market, closesAt) <= marketTime(market, sale.closesAt) &&
        `Must be later than ${formatMarketTime(market, sale.closesAt)}.`,
    }),
    confirm: ({ closesAt }) => ({
      question: `Close on ${formatMarketTime(market, closesAt)}?`,
      consequence: 'It cannot be brought forward again.',
      label: 'Put it off',
    }),
    send: ({ closesAt }) =>
      unwrap(client.PATCH(SALE_ROUTE, { params, body: { closesAt: fromTimeField(market, closesAt)! } })),
    onDone: onClose,
  });
  return (
    <Form form={form} submit="Save the new close" failed="Nothing was changed" onCancel={onClose}>
      <CloseField {...form.field('closesAt')} />
    </Form>
  );
}
