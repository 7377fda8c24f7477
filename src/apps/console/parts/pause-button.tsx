import { Button, Modal } from '@mantine/core';
import type { ReactNode } from 'react';
import { unwrap } from '../../client/index.js';
import { useAction } from './action.js';
import { Failure } from './states.js';

interface PauseProps {
  paused: boolean | undefined;
  set: (paused: boolean) => Parameters<typeof unwrap>[0];
}

export function PauseButton({ paused, set }: PauseProps): ReactNode {
  const action = useAction((wanted: boolean) => unwrap(set(wanted)));
  return (
    <>
      <Button variant="default" size="xs" loading={action.isPending} onClick={() => action.mutate(!paused)}>
        {paused ? 'Resume' : 'Pause'}
      </Button>
      <Modal opened={action.isError} onClose={action.reset} title={action.variables ? 'Pause' : 'Resume'}>
        <Failure error={action.error} isWrite title="Nothing was changed" />
      </Modal>
    </>
  );
}
