import { Button, CloseButton, Group, Input, NumberInput, Stack, TextInput } from '@mantine/core';
import { type ReactNode, useState } from 'react';
import type { Market } from '../../shared/format.js';

type Attributes = NonNullable<Market['attributes']>;
type Row = Attributes[string] & { key: number; name: string };

interface AttributesProps {
  label: string;
  description?: string;
  initial: Attributes | undefined;
  onChange: (attributes: Attributes) => void;
}

export function AttributesInput({ label, description, initial = {}, onChange }: AttributesProps): ReactNode {
  const [rows, setRows] = useState(() =>
    Object.entries(initial).map(([name, attribute], key): Row => ({ key, name, ...attribute })),
  );
  const replace = (next: Row[]): void => {
    setRows(next);
    onChange(Object.fromEntries(next.map(({ key: _, name, ...attribute }) => [name.trim(), attribute])));
  };
  const edit = (row: Row, change: Partial<Row>): void =>
    replace(rows.map((other) => (other === row ? { ...row, ...change } : other)));
  const add = (): void =>
    replace([...rows, { key: (rows.at(-1)?.key ?? 0) + 1, name: '', target: 0, weight: 0, curve: 'linear' }]);
  return (
    <Input.Wrapper label={label} description={description} labelElement="div">
      <Stack gap="xs" mt="xs" align="flex-start">
        {rows.map((row) => (
          <Group key={row.key} gap="xs" align="flex-end" wrap="nowrap">
            <TextInput
              size="xs"
              label="Attribute"
              placeholder="days"
              required
              withAsterisk={false}
              value={row.name}
              onChange={(event) => edit(row, { name: event.target.value })}
            />
            <NumberInput
              size="xs"
              label="Target"
              defaultValue={row.target}
              onValueChange={({ floatValue = 0 }) => edit(row, { target: floatValue })}
            />
            <NumberInput
              size="xs"
              label="Cost a step"
              defaultValue={row.weight}
              onValueChange={({ floatValue = 0 }) => edit(row, { weight: floatValue })}
            />
            <CloseButton
              aria-label={`Remove ${row.name}`}
              onClick={() => replace(rows.filter((other) => other !== row))}
            />
          </Group>
        ))}
        <Button variant="default" size="xs" onClick={add}>
          Add an attribute
        </Button>
      </Stack>
    </Input.Wrapper>
  );
}
