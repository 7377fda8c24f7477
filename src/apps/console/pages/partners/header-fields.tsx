import { Button, Group, Input, Stack, TextInput } from '@mantine/core';
import type { ReactNode } from 'react';
import { FieldRows } from '../../parts/field-rows.js';
import type { FormState } from '../../parts/use-form.js';

/** A stored header is named here only to change it, so one that nobody touched is never sent. */
export interface HeaderEdits {
  /** A new value by name, or false to remove the header. */
  storedHeaders: Record<string, string | false | null>;
  newHeaders: { name: string; value: string }[];
}

export const NO_HEADER_EDITS: HeaderEdits = { storedHeaders: {}, newHeaders: [] };

const SECRET = { type: 'password', autoComplete: 'new-password' };

const keyOf = (name: string): string => name.trim().toLowerCase();

export function headerPatchOf({ storedHeaders, newHeaders }: HeaderEdits): Record<string, string | null> {
  return Object.fromEntries([
    ...Object.entries(storedHeaders).flatMap(([name, value]) => {
      if (value === false) return [[name, null]];
      return value?.trim() ? [[name, value.trim()]] : [];
    }),
    ...newHeaders.map(({ name, value }) => [keyOf(name), value.trim()]),
  ]);
}

export function headerProblems(
  { storedHeaders, newHeaders }: HeaderEdits,
  stored: string[],
): Record<string, string | false> {
  const kept = stored.filter((name) => storedHeaders[name] !== false);
  return Object.fromEntries(
    newHeaders.map(({ name }, at) => {
      const earlier = [...kept, ...newHeaders.slice(0, at).map((header) => keyOf(header.name))];
      const problem = earlier.includes(keyOf(name))
        ? 'There is already a header with this name.'
        : /[\s:]/.test(name.trim()) && 'A name has no space or colon, as in X-Api-Key.';
      return [`newHeaders[${at}].name`, problem];
    }),
  );
}

type HeaderFieldsProps = Pick<FormState<HeaderEdits>, 'at'> & { stored: string[] };

export function HeaderFields({ at, stored }: HeaderFieldsProps): ReactNode {
  const added = at<HeaderEdits['newHeaders']>('newHeaders');
  return (
    <Input.Wrapper
      labelElement="div"
      label="Secret headers"
      description="Sent with every bid request, for example an API key. Once saved, a value is never shown again."
    >
      <Stack gap="xs" mt="xs">
        {stored.map((name) => {
          const { value, onChange, ...field } = at<string | false | null>('storedHeaders', name);
          const isRemoved = value === false;
          return (
            <Group key={name} gap="xs" align="flex-end" wrap="nowrap">
              <TextInput
                {...SECRET}
                {...field}
                flex={1}
                label={name}
                disabled={isRemoved}
                placeholder={isRemoved ? 'Removed when you save' : 'Kept, unless you type a new value'}
                value={value || ''}
                onChange={(event) => onChange(event.target.value || null)}
              />
              <Button variant="default" onClick={() => onChange(isRemoved && null)}>
                {isRemoved ? 'Keep' : 'Remove'}
              </Button>
            </Group>
          );
        })}
        <FieldRows noun="header" rows={added.value} empty={{ name: '', value: '' }} onChange={added.onChange}>
          {(row) => [
            <TextInput key="name" label="Header" required {...at<string>('newHeaders', row, 'name')} />,
            <TextInput
              key="value"
              label="Value"
              required
              {...SECRET}
              {...at<string>('newHeaders', row, 'value')}
            />,
          ]}
        </FieldRows>
      </Stack>
    </Input.Wrapper>
  );
}
