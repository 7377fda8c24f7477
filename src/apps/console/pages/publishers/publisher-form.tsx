import { TextInput } from '@mantine/core';
import type { ReactNode } from 'react';
import { LIMITS } from '../../../../core/base/limits.js';
import { unwrap } from '../../../client/index.js';
import { Form } from '../../parts/form.js';
import { NumberField } from '../../parts/number-field.js';
import { useForm } from '../../parts/use-form.js';
import { type Answer, client } from '../../shared/api.js';
import { useMarket } from '../../shared/context.js';
import { idProblem, ONLY_NEW } from '../../shared/names.js';

export const PUBLISHER_ROUTE = '/v1/markets/{market}/publishers/{publisher}';

export type Publisher = Answer<typeof PUBLISHER_ROUTE>;

interface Values {
  id: string;
  revenueShare: number | null;
  floor: number | null;
}

interface PublisherFormProps {
  /** Absent for one that is not registered yet. */
  publisher?: Publisher;
  id?: string;
  onClose: () => void;
}

const valuesOf = ({ id, revenueShare, floor }: Publisher): Values => ({
  id,
  revenueShare,
  floor: floor || null,
});

export function PublisherForm({ publisher, id, onClose }: PublisherFormProps): ReactNode {
  const { path, perUnit } = useMarket();
  const pathOf = (typed: string): typeof path & { publisher: string } => ({
    ...path,
    publisher: id ?? typed.trim(),
  });
  const form = useForm({
    initial: publisher ? valuesOf(publisher) : { id: id ?? '', revenueShare: null, floor: null },
    reread:
      publisher &&
      (async () =>
        valuesOf(await unwrap(client.GET(PUBLISHER_ROUTE, { params: { path: pathOf(publisher.id) } })))),
    check: (values) => ({ id: idProblem(values.id) }),
    // Somebody who means 80% may well type 0.8.
    confirm: (_, { revenueShare }) =>
      typeof revenueShare === 'number' &&
      revenueShare <= 0.01 && {
        question: 'Pay it so small a share?',
        consequence: `The publisher would get ${(100 * revenueShare).toLocaleString('en')}% of what buyers pay, and you the rest.`,
        label: 'Save this share',
      },
    send(values, { revenueShare, floor }) {
      const params = { path: pathOf(values.id) };
      const body = { revenueShare: revenueShare ?? undefined, floor: floor === null ? 0 : floor };
      return unwrap(
        publisher
          ? client.PATCH(PUBLISHER_ROUTE, { params, body })
          : client.PUT(PUBLISHER_ROUTE, { params, headers: ONLY_NEW, body }),
      );
    },
    onDone: onClose,
    fieldOf: { 'there is already': 'id' },
  });
  return (
    <Form
      form={form}
      submit={publisher ? 'Save changes' : 'Add publisher'}
      failed="Nothing was saved"
      onCancel={onClose}
    >
      {id === undefined && (
        <TextInput
          label="Id"
          description="Exactly as its requests give it."
          required
          data-autofocus
          {...form.field('id')}
        />
      )}
      <NumberField
        label="Its share"
        description="Of what buyers pay. A change counts from the next auction, and never for past ones."
        unit="percent"
        max={1}
        required
        {...form.field('revenueShare')}
      />
      <NumberField
        label={perUnit('Floor')}
        description="The least that the publisher is paid, after your part is taken."
        unit="money"
        max={LIMITS.amountMax}
        placeholder="None"
        {...form.field('floor')}
      />
    </Form>
  );
}
