import { Alert, Stack, Text, ThemeIcon } from '@mantine/core';
import { Dropzone } from '@mantine/dropzone';
import { CircleAlert, FileUp } from 'lucide-react';
import { type ReactNode, useState } from 'react';

interface FileDropProps {
  label: string;
  hint?: string;
  onFile: (file: File) => void;
}

export function FileDrop({ label, hint, onFile }: FileDropProps): ReactNode {
  const [refusal, setRefusal] = useState<string>();
  const take = (files: File[]): void => {
    const count =
      files.length === 0 ? 'That held no file.' : `Those were ${files.length} files, and none was read.`;
    setRefusal(
      files.length === 1 ? undefined : `${count} Drop one file at a time, so that you can check each.`,
    );
    if (files.length === 1) onFile(files[0]);
  };
  return (
    <>
      <Dropzone
        onDrop={() => {}}
        onDropAny={(taken, refused) => take([...taken, ...refused.map(({ file }) => file)])}
        multiple={false}
        useFsAccessApi={false}
        role="button"
        inputProps={{ 'aria-label': label }}
      >
        <Stack align="center" gap={4} py="md" ta="center">
          <ThemeIcon variant="light" size={44} radius="xl">
            <FileUp size={22} />
          </ThemeIcon>
          <Text fw={600}>Drop a file here, or choose one</Text>
          <Text size="sm" c="dimmed">
            {hint ?? 'Straight from a spreadsheet is fine.'} You see how it is read before anything is stored.
          </Text>
        </Stack>
      </Dropzone>
      {refusal && (
        <Alert color="red" icon={<CircleAlert />}>
          {refusal}
        </Alert>
      )}
    </>
  );
}
