import { Alert, Button, Checkbox, Code, CopyButton, Group, Stack, Text, TextInput } from '@mantine/core';
import { type ReactNode, useState } from 'react';
import { unwrap } from '../../../client/index.js';
import { Form } from '../../parts/form.js';
import { NamesField } from '../../parts/names-field.js';
import { NumberField } from '../../parts/number-field.js';
import { useForm } from '../../parts/use-form.js';
import { type Answer, api, client } from '../../shared/api.js';
import { type Reach, reachOf, type Right, RIGHTS } from './key-words.js';

type Key = Answer<'/v1/keys'>['keys'][number];
type Draft = Record<keyof Reach, string[]> & {
  name: string;
  rights: Right[];
  requestsPerSecond: number | null;
};

const BLANK: Draft = {
  name: '',
  rights: ['read'],
  markets: [],
  autobidders: [],
  bidders: [],
  publishers: [],
  requestsPerSecond: null,
};

export function NewKey({ onDone }: { onDone: () => void }): ReactNode {
  const [made, setMade] = useState<Key>();
  return made ? <Token made={made} onDone={onDone} /> : <KeyForm onMade={setMade} />;
}

function create({ name, rights, requestsPerSecond, ...reach }: Draft): Promise<Key> {
  const lists = Object.fromEntries(Object.entries(reach).filter(([, names]) => names.length > 0));
  const body = { name: name.trim(), rights, requestsPerSecond: requestsPerSecond ?? undefined, ...lists };
  return unwrap(client.POST('/v1/keys', { body }));
}

function KeyForm({ onMade }: { onMade: (key: Key) => void }): ReactNode {
  const known = api.useQuery('get', '/v1/markets', {}).data?.markets.map(({ name }) => name);
  const form = useForm({
    initial: BLANK,
    check({ rights, markets, bidders, publishers }) {
      const unknown = known && markets.find((name) => !known.includes(name));
      return {
        rights: rights.length === 0 && 'Choose at least one.',
        markets: unknown && `There is no market ${unknown}.`,
        publishers:
          bidders.length > 0 && publishers.length > 0 && 'A key is for bidders or publishers, not both.',
      };
    },
    send: create,
    onDone: onMade,
  });
  return (
    <Form form={form} submit="Create key" failed="No key was created">
      <TextInput
        label="Name"
        description="Who or what will hold it."
        required
        data-autofocus
        {...form.field('name')}
      />
      <Checkbox.Group label="Rights" {...form.field('rights')}>
        <Stack gap="xs" my="xs">
          {Object.entries(RIGHTS).map(([right, [label, description]]) => (
            <Checkbox key={right} value={right} label={label} description={description} />
          ))}
        </Stack>
      </Checkbox.Group>
      <NamesField label="Only these markets" data={known} {...form.field('markets')} />
      <NamesField
        label="Only these autobidders"
        description="With neither list, the key reaches every market and autobidder."
        {...form.field('autobidders')}
      />
      <NamesField
        label="Only these bidders"
        description="The key then shows their campaigns, bids and statements, and nobody else's."
        splitChars={[]}
        {...form.field('bidders')}
      />
      <NamesField
        label="Only these publishers"
        description="The key then shows what their auctions earned, and no bids."
        splitChars={[]}
        {...form.field('publishers')}
      />
      <NumberField
        label="Requests a second"
        unit="whole"
        min={1}
        placeholder="No limit"
        {...form.field('requestsPerSecond')}
      />
      <Grant {...form.values} />
    </Form>
  );
}

function Grant({ rights, ...reach }: Reach & { rights: string[] }): ReactNode {
  return (
    <Text size="sm" style={{ overflowWrap: 'anywhere' }}>
      Reaches: <b>{reachOf(reach)}</b>
      <br />
      Rights: <b>{rights.map((right) => RIGHTS[right as Right][0]).join(', ') || 'None'}</b>
    </Text>
  );
}

function Token({ made, onDone }: { made: Key; onDone: () => void }): ReactNode {
  return (
    <Stack>
      <Alert color="yellow">Copy this token now. It will not be shown again.</Alert>
      <Code p="sm" aria-label="Token" style={{ userSelect: 'all', overflowWrap: 'anywhere' }}>
        {made.token}
      </Code>
      <Grant {...made} />
      <Group justify="flex-end">
        {isSecureContext && (
          // This takes the focus, so that a second Enter does not close the dialog on the token.
          <CopyButton value={made.token!}>
            {({ copied, copy }) => (
              <Button variant="default" onClick={copy} autoFocus>
                {copied ? 'Copied' : 'Copy'}
              </Button>
            )}
          </CopyButton>
        )}
        <Button onClick={onDone}>Done</Button>
      </Group>
    </Stack>
  );
}
