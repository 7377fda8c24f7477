import { ActionIcon, Button, Group, Stack } from '@mantine/core';
import { Plus, X } from 'lucide-react';
import type { ReactNode } from 'react';

interface FieldRowsProps<Row> {
  /** What one row is, such as "header". */
  noun: string;
  rows: Row[];
  empty: Row;
  least?: number;
  onChange: (rows: Row[]) => void;
  children: (at: number) => ReactNode;
}

/** A list in a form, to which rows of fields can be added. */
export function FieldRows<Row>({
  noun,
  rows,
  empty,
  least = 0,
  onChange,
  children,
}: FieldRowsProps<Row>): ReactNode {
  return (
    <Stack gap="xs" align="flex-start">
      {rows.map((_, at) => (
        <Group key={at} gap="xs" align="flex-start" wrap="nowrap" w="100%">
          <Group gap="xs" align="flex-start" grow flex={1}>
            {children(at)}
          </Group>
          <ActionIcon
            variant="default"
            size={36}
            mt={25}
            aria-label={`Remove ${noun} ${at + 1}`}
            disabled={rows.length <= least}
            onClick={() => onChange(rows.toSpliced(at, 1))}
          >
            <X size={16} />
          </ActionIcon>
        </Group>
      ))}
      <Button
        variant="default"
        size="xs"
        leftSection={<Plus size={14} />}
        onClick={() => onChange([...rows, empty])}
      >
        Add a {noun}
      </Button>
    </Stack>
  );
}
