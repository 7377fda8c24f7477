import { Alert, Card, Group, Loader, Progress, Text } from '@mantine/core';
import type { UseMutationResult } from '@tanstack/react-query';
import { CircleAlert, CircleStop } from 'lucide-react';
import type { ReactNode } from 'react';
import { unwrap } from '../../client/index.js';
import { queryClient } from '../shared/api.js';
import { capitalised, sentence } from '../shared/text.js';
import { useAction } from './action.js';

interface Job {
  status: string;
  progress: number;
  stage: string | null;
  reason?: string;
  cancelledBy?: string;
}

export function isUnfinished(job: Job | undefined): boolean {
  return job?.status === 'queued' || job?.status === 'running';
}

/** Starts one job. It stays busy until the list of such jobs has the new one, so that no second can slip in between. */
export function useJobStart<Input = void>(
  list: string,
  call: (input: Input) => Parameters<typeof unwrap>[0],
): UseMutationResult<unknown, unknown, Input> {
  return useAction((input: Input) => unwrap(call(input)), {
    onSuccess: () => queryClient.invalidateQueries({ queryKey: ['get', list] }),
  });
}

/** For a job that ended with no result. `failed` is its title, unless a person stopped it. */
export function NoResult({
  job: { cancelledBy, reason = '' },
  failed,
}: {
  job: Job;
  failed: string;
}): ReactNode {
  return cancelledBy === undefined ? (
    <Alert role="status" color="yellow" icon={<CircleAlert />} title={failed}>
      {sentence(reason)}
    </Alert>
  ) : (
    <Alert role="status" color="gray" icon={<CircleStop />} title="Stopped">
      It was stopped by {cancelledBy}, and changed nothing.
    </Alert>
  );
}

export function JobProgress({
  title,
  job,
  children,
}: {
  title: string;
  job: Job;
  children?: ReactNode;
}): ReactNode {
  return (
    <Card role="status">
      <Group gap="sm" mb="sm" mih={30}>
        <Loader size="xs" />
        <Text fw={600}>{title}</Text>
        <Text size="sm" c="dimmed" flex={1}>
          {capitalised(job.stage ?? 'waiting for its turn')}
        </Text>
        {children}
      </Group>
      <Progress aria-label={title} value={Math.max(4, 100 * job.progress)} animated />
    </Card>
  );
}
