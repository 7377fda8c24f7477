import { Button, CloseButton, Group, NativeSelect, Text } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import { type ReactNode, use } from 'react';
import { unwrap } from '../../../client/index.js';
import { Form, FormDialog } from '../../parts/form.js';
import { Section } from '../../parts/layout.js';
import { NumberField } from '../../parts/number-field.js';
import { Loaded } from '../../parts/states.js';
import { useForm } from '../../parts/use-form.js';
import { type Answer, api, client } from '../../shared/api.js';
import { SessionContext, useIsAdmin } from '../../shared/context.js';
import { withMark } from '../../shared/numbers.js';
import { CURRENCIES } from './fields.js';

type Table = Answer<'/v1/currency-rates'>;

/** A stored code may be one that this browser does not know. */
function optionsWith(code: string): { value: string; label: string }[] {
  const options = new Map([[code, code || 'Choose…'], ...CURRENCIES]);
  return [...options].map(([value, label]) => ({ value, label }));
}

function inWords({ base, rates }: Table): string {
  const bought = Object.entries(rates).map(([suffix, rate]) => withMark(rate, { suffix }));
  if (bought.length === 0) return 'None is set, so only bids in the currency of their market count.';
  return `1 ${base} buys ${bought.join(', ')}.`;
}

export function CurrencyRates(): ReactNode {
  const query = api.useQuery('get', '/v1/currency-rates');
  const [opened, { open, close }] = useDisclosure();
  const mayEdit = [useIsAdmin(), use(SessionContext)?.reachesAll].every(Boolean);
  return (
    <Section
      title="Exchange rates"
      about="For partners that bid in another currency. All markets share them."
      actions={
        mayEdit && (
          <Button variant="default" onClick={open}>
            Edit rates
          </Button>
        )
      }
    >
      <Loaded query={query} height={24}>
        {(table) => (
          <>
            <Text size="sm">{inWords(table)}</Text>
            <FormDialog opened={opened} onClose={close} title="Exchange rates">
              <RatesForm table={table} onDone={close} />
            </FormDialog>
          </>
        )}
      </Loaded>
    </Section>
  );
}

interface Draft {
  base: string;
  rates: { code: string; rate: number | null }[];
}

function draftOf({ base, rates }: Table): Draft {
  return { base, rates: Object.entries(rates).map(([code, rate]) => ({ code, rate })) };
}

function RatesForm({ table, onDone }: { table: Table; onDone: () => void }): ReactNode {
  const form = useForm({
    initial: draftOf(table),
    reread: () => unwrap(client.GET('/v1/currency-rates')).then(draftOf),
    check: ({ base, rates }) =>
      Object.fromEntries(
        rates.map(({ code, rate }, at) => [
          `rates[${at}].code`,
          (code === base && rate !== 1 && 'This is the base.') ||
            (rates.slice(0, at).some((other) => other.code === code) && 'This has a rate already.'),
        ]),
      ),
    send({ base, rates }) {
      const body = { base, rates: Object.fromEntries(rates.map(({ code, rate }) => [code, rate!])) };
      return unwrap(client.PUT('/v1/currency-rates', { body }));
    },
    onDone,
  });
  const { base, rates } = form.values;
  return (
    <Form form={form} submit="Save rates" failed="Nothing was saved" onCancel={onDone}>
      <NativeSelect label="Base" data={optionsWith(base)} {...form.field('base')} />
      {rates.map(({ code }, at) => (
        <Group key={at} gap="xs" align="flex-start" wrap="nowrap">
          <NumberField
            label={`1 ${base} buys`}
            above={0}
            required
            flex={2}
            {...form.at<number>('rates', at, 'rate')}
          />
          <NativeSelect
            label="Of"
            required
            flex={3}
            data={optionsWith(code)}
            {...form.at<string>('rates', at, 'code')}
          />
          <CloseButton
            mt={28}
            aria-label={`Remove ${code}`}
            onClick={() => form.set('rates', rates.toSpliced(at, 1))}
          />
        </Group>
      ))}
      <Button
        variant="default"
        size="xs"
        mr="auto"
        onClick={() => form.set('rates', [...rates, { code: '', rate: null }])}
      >
        Add a rate
      </Button>
    </Form>
  );
}
