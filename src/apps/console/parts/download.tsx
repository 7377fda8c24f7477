import { Button } from '@mantine/core';
import { Download } from 'lucide-react';
import type { ReactNode } from 'react';
import { useAction } from './action.js';
import { Failure } from './states.js';

interface DownloadProps {
  label: string;
  fileName: string;
  size?: 'xs';
  read: () => Promise<Blob>;
}

/** A plain link could not carry the token. */
export function DownloadButton({ label, fileName, size, read }: DownloadProps): ReactNode {
  const download = useAction(read, {
    onSuccess(file) {
      const href = URL.createObjectURL(file);
      Object.assign(document.createElement('a'), { href, download: fileName }).click();
      URL.revokeObjectURL(href);
    },
  });
  return (
    <>
      <Button
        variant="default"
        size={size}
        leftSection={<Download size={16} />}
        loading={download.isPending}
        onClick={() => download.mutate()}
      >
        {label}
      </Button>
      <Failure error={download.error} />
    </>
  );
}
