import { Alert, Button, Center, Skeleton, Stack, Text, ThemeIcon } from '@mantine/core';
import type { UseQueryResult } from '@tanstack/react-query';
import { CircleAlert, Inbox } from 'lucide-react';
import type { ReactNode } from 'react';
import { codeOf } from '../shared/api.js';
import { isUnanswered, messageOf } from '../shared/refusal.js';

interface FailureProps {
  error: unknown;
  title?: string;
  retry?: () => unknown;
  /** Without an answer, nobody knows whether a write was made, and the title might be false. */
  isWrite?: boolean;
}

/** Shows nothing without an error. */
export function Failure({ error, title, retry, isWrite }: FailureProps): ReactNode {
  if (!error) return null;
  if (isWrite && isUnanswered(error)) {
    return (
      <Alert color="yellow" icon={<CircleAlert />} title="No answer came">
        This may or may not have been done. The page shows what is stored as soon as Outcry answers, so look
        before you try again.
      </Alert>
    );
  }
  return (
    <Alert color="red" icon={<CircleAlert />} title={title}>
      <Text size="sm">{messageOf(error)}</Text>
      {retry && (
        <Button variant="default" size="xs" mt="xs" onClick={() => void retry()}>
          Try again
        </Button>
      )}
    </Alert>
  );
}

export function Empty({
  title,
  children,
  action,
}: {
  title: string;
  children?: ReactNode;
  action?: ReactNode;
}): ReactNode {
  return (
    <Stack align="center" gap="xs" py="xl" ta="center">
      <ThemeIcon variant="light" size={44} radius="xl">
        <Inbox size={22} />
      </ThemeIcon>
      <Text fw={600}>{title}</Text>
      <Text size="sm" c="dimmed" maw={460}>
        {children}
      </Text>
      {action}
    </Stack>
  );
}

interface LoadedProps<Data> {
  query: UseQueryResult<Data, unknown>;
  height?: number;
  /** What to say during a wait that may be long. */
  waiting?: string;
  children: (data: Data) => ReactNode;
}

/** A query's placeholder, failure or content. What was read before a failure stays, under a warning. */
export function Loaded<Data>({ query, height = 180, waiting, children }: LoadedProps<Data>): ReactNode {
  const { data, error, refetch } = query;
  if (data === undefined && !error) {
    return (
      <Center pos="relative" role="status" aria-label="Loading">
        <Skeleton height={height} />
        <Text pos="absolute" size="sm" c="dimmed" style={{ zIndex: 20 }}>
          {waiting}
        </Text>
      </Center>
    );
  }
  const mayPass = !['not-found', 'forbidden', 'invalid-input'].includes(codeOf(error) ?? '');
  return (
    <>
      <Failure
        error={error}
        title={data === undefined ? undefined : 'This may be out of date'}
        retry={mayPass ? refetch : undefined}
      />
      {data !== undefined && children(data)}
    </>
  );
}
