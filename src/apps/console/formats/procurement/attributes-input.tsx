import { Button, CloseButton, Group, Input, NativeSelect, Paper, Stack, TextInput } from '@mantine/core';
import type { ReactNode } from 'react';
import { NumberField, type NumberFieldProps } from '../../parts/number-field.js';
import type { OwnInput, OwnInputProps } from '../../shared/fields.js';
import {
  type Attributes,
  checkRows,
  figuresOf,
  type Row,
  RULES,
  toAttributes,
  toRows,
} from './attributes.js';

const FIGURES: Record<string, Partial<NumberFieldProps>> = {
  target: { label: 'Target', placeholder: '0' },
  weight: { label: 'Cost a step', unit: 'money', placeholder: '0' },
  percent: { label: 'Points of 100', above: 0, required: true },
  worst: { label: 'Worst value', required: true },
  best: { label: 'Best value', required: true },
  min: { label: 'Least allowed', placeholder: 'No limit' },
  max: { label: 'Most allowed', placeholder: 'No limit' },
};

function AttributesInput({ label, description, currency, at }: OwnInputProps): ReactNode {
  const { value: rows, onChange, name: _, ...bound } = at<Row[]>('attributes');
  return (
    <Input.Wrapper
      {...bound}
      label={label}
      description={`${description} Make a cost negative where more is better.`}
      labelElement="div"
    >
      <Stack gap="xs" my="xs">
        {rows.map((row, place) => (
          <Paper key={place} withBorder p="sm" pr={44} pos="relative">
            <Group gap="xs" align="flex-start">
              <TextInput
                label="Attribute"
                required
                flex="1 1 140px"
                {...at<string>('attributes', place, 'name')}
              />
              <NativeSelect
                label="Counts as"
                flex="2 1 300px"
                data={Object.entries(RULES).map(([value, rule]) => ({ value, label: rule.label }))}
                {...at<string>('attributes', place, 'rule')}
              />
            </Group>
            <Group gap="xs" align="flex-start" mt="xs">
              {figuresOf(row).map((figure) => (
                <NumberField
                  key={figure}
                  flex="1 1 105px"
                  min={-Infinity}
                  currency={currency}
                  {...FIGURES[figure]}
                  {...at<number>('attributes', place, figure)}
                />
              ))}
            </Group>
            <CloseButton
              pos="absolute"
              top={8}
              right={8}
              aria-label={`Remove ${row.name}`}
              onClick={() => onChange(rows.toSpliced(place, 1))}
            />
          </Paper>
        ))}
      </Stack>
      <Button
        variant="default"
        size="xs"
        mb={4}
        onClick={() => onChange([...rows, { name: '', rule: 'linear' }])}
      >
        Add an attribute
      </Button>
    </Input.Wrapper>
  );
}

export const attributesInput: OwnInput<Attributes, Row[]> = {
  Input: AttributesInput,
  toEdited: toRows,
  toStored: toAttributes,
  check: checkRows,
};
