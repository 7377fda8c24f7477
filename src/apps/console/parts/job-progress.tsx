import { Card, Group, Loader, Progress, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { capitalised } from '../shared/text.js';

interface Job {
  status: string;
  progress: number;
  stage: string | null;
}

export function isUnfinished(job: Job | undefined): boolean {
  return job?.status === 'queued' || job?.status === 'running';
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
