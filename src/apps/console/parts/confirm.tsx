import { Button, Group, Modal, Stack, Text } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import { useMutation } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { unwrap } from '../../client/index.js';
import { useIsAdmin } from '../shared/context.js';
import { Failure } from './states.js';

interface ConfirmProps {
  label: string;
  question: string;
  /** What will follow. */
  children: ReactNode;
  call: () => Parameters<typeof unwrap>[0];
  colour?: string;
}

/** An admin's button that asks before it acts. */
export function Confirm({ label, question, children, call, colour }: ConfirmProps): ReactNode {
  const [opened, { open, close }] = useDisclosure();
  const action = useMutation({ mutationFn: () => unwrap(call()), onSuccess: close });
  if (!useIsAdmin()) return null;
  return (
    <>
      <Button variant="default" size="xs" onClick={open}>
        {label}
      </Button>
      <Modal opened={opened} onClose={close} onExitTransitionEnd={action.reset} title={question}>
        <Stack>
          <Text size="sm">{children}</Text>
          <Failure error={action.error} />
          <Group justify="flex-end">
            <Button variant="default" onClick={close} data-autofocus>
              Cancel
            </Button>
            <Button color={colour} loading={action.isPending} onClick={() => action.mutate()}>
              {label}
            </Button>
          </Group>
        </Stack>
      </Modal>
    </>
  );
}
