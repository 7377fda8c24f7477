import { Alert } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import { Unplug } from 'lucide-react';
import type { ReactNode } from 'react';
import { client, PATIENCE_MS, token } from '../shared/api.js';

const HEARTBEAT_MS = 3000;

/**
 * Says so when Outcry does not answer. Other requests have no time limit, since some rightly take minutes.
 * The heartbeat carries the token, so it also finds out that a key was revoked.
 */
export function Connection(): ReactNode {
  const { data: answers = true } = useQuery({
    queryKey: ['heartbeat'],
    queryFn: () =>
      client.GET('/v1/session', { signal: AbortSignal.timeout(PATIENCE_MS) }).then(
        ({ response, error }) => response.ok || error?.code !== undefined,
        () => false,
      ),
    refetchInterval: HEARTBEAT_MS,
    enabled: token !== null,
  });
  if (answers) return null;
  return (
    <Alert
      className="connection"
      color="red"
      variant="filled"
      icon={<Unplug size={18} />}
      title="Outcry is not answering"
    >
      What you see may be out of date. This page keeps trying, and your edits stay where they are.
    </Alert>
  );
}
