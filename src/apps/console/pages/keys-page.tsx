import {
  Alert,
  Badge,
  Button,
  Card,
  Checkbox,
  Code,
  CopyButton,
  Group,
  Modal,
  MultiSelect,
  NumberInput,
  Stack,
  TagsInput,
  TextInput,
} from '@mantine/core';
import { useDisclosure, useSetState } from '@mantine/hooks';
import { Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import type { components } from '../../client/index.js';
import { type Answer, api, client } from '../shared/api.js';
import { Confirm } from '../parts/confirm.js';
import { DataTable } from '../parts/data-table.js';
import { Page } from '../parts/layout.js';
import { Empty, Failure, Loaded } from '../parts/states.js';
import { formatNumber, formatTime, NOTHING } from '../shared/text.js';

type NewKey = components['schemas']['NewKey'];
type Right = NewKey['rights'][number];

const RIGHTS: Record<Right, [label: string, description: string]> = {
  read: ['Read', 'See this console, reports and auctions.'],
  auction: ['Run auctions', 'For the systems that send auctions and events.'],
  storefront: ['Show sponsored listings', "Through Topsort's SDKs, from a page or an app."],
  observe: ['Report observations', 'For auctions that ran elsewhere, as in Prebid.'],
  bid: ['Bid', 'Spend an autobidder’s budget.'],
  admin: ['Administer', 'All of the above, and change settings and models.'],
};

function reachOf({ markets, autobidders, bidders, publishers }: Answer<'/v1/keys'>['keys'][number]): string {
  const places = [...(markets ?? []), ...autobidders].join(', ');
  if (bidders.length + publishers.length === 0) return places || 'Everything';
  const side = bidders.length > 0 ? `Bids of ${bidders.join(', ')}` : `Auctions of ${publishers.join(', ')}`;
  return `${side}, in ${places || 'every market'}`;
}

export function KeysPage(): ReactNode {
  const query = api.useQuery('get', '/v1/keys');
  const [opened, { open, close }] = useDisclosure();
  return (
    <Page
      title="Keys"
      about="Give each person and each system a key of its own, with no more rights than it needs."
      actions={
        <Button leftSection={<Plus size={16} />} onClick={open}>
          New key
        </Button>
      }
    >
      <Card>
        <Loaded query={query}>
          {({ keys }) =>
            keys.length === 0 ? (
              <Empty title="No keys yet">Only the admin token can get in.</Empty>
            ) : (
              <DataTable
                label="Keys"
                rows={keys}
                keyOf={({ id }) => id}
                columns={[
                  { title: 'Name', cell: ({ name }) => name },
                  {
                    title: 'Rights',
                    cell: ({ rights }) => (
                      <Group gap={4}>
                        {rights.map((right) => (
                          <Badge key={right}>{RIGHTS[right as Right][0]}</Badge>
                        ))}
                      </Group>
                    ),
                  },
                  {
                    title: 'Reaches',
                    kind: 'prose',
                    cell: reachOf,
                  },
                  {
                    title: 'Requests a second',
                    kind: 'figure',
                    cell: ({ requestsPerSecond }) =>
                      requestsPerSecond ? formatNumber(requestsPerSecond) : NOTHING,
                  },
                  { title: 'Made', cell: ({ createdAt }) => formatTime(createdAt) },
                  {
                    title: 'Actions',
                    kind: 'actions',
                    cell: ({ id, name, revokedAt }) =>
                      revokedAt ? (
                        <Badge color="gray">Revoked</Badge>
                      ) : (
                        <Confirm
                          label="Revoke"
                          question="Revoke this key?"
                          colour="red"
                          call={() => client.DELETE('/v1/keys/{id}', { params: { path: { id } } })}
                        >
                          Whatever uses “{name}” will stop working within seconds. This cannot be undone.
                        </Confirm>
                      ),
                  },
                ]}
              />
            )
          }
        </Loaded>
      </Card>
      <Modal opened={opened} onClose={close} title="New key" closeOnClickOutside={false}>
        <KeyForm onDone={close} />
      </Modal>
    </Page>
  );
}

function KeyForm({ onDone }: { onDone: () => void }): ReactNode {
  const [key, change] = useSetState<NewKey>({ name: '', rights: ['read'] });
  const markets = api.useQuery('get', '/v1/markets', {}).data?.markets ?? [];
  const create = api.useMutation('post', '/v1/keys');
  const unlessEmpty = (names: string[]): string[] | undefined => (names.length > 0 ? names : undefined);
  const token = create.data?.token;
  if (token) {
    return (
      <Stack>
        <Alert color="yellow">Copy this token now. It will not be shown again.</Alert>
        <Code p="sm" aria-label="Token" style={{ userSelect: 'all', overflowWrap: 'anywhere' }}>
          {token}
        </Code>
        <Group justify="flex-end">
          {isSecureContext && (
            <CopyButton value={token}>
              {({ copied, copy }) => (
                <Button variant="default" onClick={copy}>
                  {copied ? 'Copied' : 'Copy'}
                </Button>
              )}
            </CopyButton>
          )}
          <Button onClick={onDone} autoFocus>
            Done
          </Button>
        </Group>
      </Stack>
    );
  }
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        create.mutate({ body: key });
      }}
    >
      <Stack>
        <TextInput
          label="Name"
          description="Who or what will hold it."
          required
          data-autofocus
          value={key.name}
          onChange={(event) => change({ name: event.target.value })}
        />
        <Checkbox.Group
          label="Rights"
          value={key.rights}
          onChange={(rights) => change({ rights: rights as Right[] })}
        >
          <Stack gap="xs" mt="xs">
            {Object.entries(RIGHTS).map(([right, [label, description]]) => (
              <Checkbox key={right} value={right} label={label} description={description} />
            ))}
          </Stack>
        </Checkbox.Group>
        <MultiSelect
          label="Only these markets"
          searchable
          limit={100}
          data={markets.map(({ name }) => name)}
          onChange={(names) => change({ markets: unlessEmpty(names) })}
        />
        <TagsInput
          label="Only these autobidders"
          description="With neither list, the key reaches every market and autobidder."
          onChange={(names) => change({ autobidders: unlessEmpty(names) })}
        />
        <TagsInput
          label="Only these bidders"
          description="The key then shows their statements and bids, and nobody else's."
          splitChars={[]}
          disabled={key.publishers !== undefined}
          onChange={(names) => change({ bidders: unlessEmpty(names) })}
        />
        <TagsInput
          label="Only these publishers"
          description="The key then shows what their auctions earned, and no bids."
          splitChars={[]}
          disabled={key.bidders !== undefined}
          onChange={(names) => change({ publishers: unlessEmpty(names) })}
        />
        <NumberInput
          label="Requests a second"
          placeholder="No limit"
          allowDecimal={false}
          allowNegative={false}
          onValueChange={({ floatValue }) => change({ requestsPerSecond: floatValue })}
        />
        <Failure error={create.error} />
        <Button type="submit" loading={create.isPending}>
          Create key
        </Button>
      </Stack>
    </form>
  );
}
