import { Badge, Button, Card, Group } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import { Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { Confirm } from '../../parts/confirm.js';
import { DataTable } from '../../parts/data-table.js';
import { FormDialog } from '../../parts/form.js';
import { Page } from '../../parts/layout.js';
import { Empty, Loaded } from '../../parts/states.js';
import { api, client, LIVE } from '../../shared/api.js';
import { formatNumber, formatTime } from '../../shared/text.js';
import { reachOf, type Right, RIGHTS } from './key-words.js';
import { NewKey } from './new-key.js';

export function KeysPage(): ReactNode {
  const query = api.useQuery('get', '/v1/keys', {}, LIVE);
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
                      requestsPerSecond ? formatNumber(requestsPerSecond) : 'No limit',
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
      <FormDialog opened={opened} onClose={close} title="New key">
        <NewKey onDone={close} />
      </FormDialog>
    </Page>
  );
}
