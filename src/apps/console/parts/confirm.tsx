import { Button, Group, Modal, Stack, Text } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import type { ReactNode } from 'react';
import { unwrap } from '../../client/index.js';
import { type Right, useHas } from '../shared/context.js';
import { ignoreRepeatedClicks, useAction } from './action.js';
import { Failure } from './states.js';

interface QuestionProps {
  label: string;
  question: string;
  /** What will follow. */
  children: ReactNode;
  colour?: string;
}

interface AskProps extends QuestionProps {
  opened: boolean;
  isBusy?: boolean;
  onAnswer: (goesAhead: boolean) => void;
}

export function Ask({ opened, label, question, children, colour, isBusy, onAnswer }: AskProps): ReactNode {
  return (
    <Modal opened={opened} onClose={() => onAnswer(false)} title={question}>
      <Stack>
        {children}
        <Group justify="flex-end">
          <Button variant="default" onClick={() => onAnswer(false)} data-autofocus>
            Cancel
          </Button>
          <Button color={colour} loading={isBusy} onClick={() => onAnswer(true)}>
            {label}
          </Button>
        </Group>
      </Stack>
    </Modal>
  );
}

interface ConfirmProps extends QuestionProps {
  call: () => Parameters<typeof unwrap>[0];
  /** A key without it sees no button. */
  right?: Right;
  onDone?: () => void;
}

/** A button that asks before it acts. */
export function Confirm({ call, right = 'admin', onDone, children, ...words }: ConfirmProps): ReactNode {
  const [opened, { open, close }] = useDisclosure();
  const action = useAction(() => unwrap(call()), {
    onSuccess() {
      close();
      onDone?.();
    },
  });
  if (!useHas(right)) return null;
  const ask = (): void => {
    ignoreRepeatedClicks();
    if (!action.isPending) action.reset();
    open();
  };
  return (
    <>
      <Button variant="default" size="xs" onClick={ask}>
        {words.label}
      </Button>
      <Ask
        {...words}
        opened={opened}
        isBusy={action.isPending}
        onAnswer={(goesAhead) => (goesAhead ? action.mutate() : close())}
      >
        <Text size="sm">{children}</Text>
        <Failure error={action.error} isWrite />
      </Ask>
    </>
  );
}
