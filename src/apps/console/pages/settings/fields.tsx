import { NativeSelect, NumberInput, Switch, TagsInput } from '@mantine/core';
import { type ReactNode, useState } from 'react';
import type { Market } from '../../shared/context.js';
import { type FormatName, FORMATS } from '../../shared/formats.js';
import { AttributesInput } from './attributes-input.js';

/** Settings as they are being edited. Null restores a default. */
export type Draft = Partial<Record<keyof Market, never>>;

export interface Field {
  name: keyof Market;
  label: string;
  description?: string;
  /** A list is a choice among values, each with its words. */
  input: 'number' | 'whole' | 'percent' | 'switch' | 'names' | 'attributes' | [unknown, string][];
  placeholder?: string;
  required?: boolean;
}

const FLOOR: Field = {
  name: 'floor',
  label: 'Floor',
  description: 'Your own minimum price. No model sells below it.',
  input: 'number',
  placeholder: '0',
};

/** The settings that say what is sold. */
export function formatFields(format: FormatName): Field[] {
  switch (FORMATS[format].family) {
    case 'single-price':
      return [
        {
          name: 'priceUnit',
          label: 'A price buys',
          description: 'It decides how revenue is counted.',
          input: [
            ['sale', 'One sale'],
            ['click', 'One click'],
            ['thousand', 'A thousand impressions'],
          ],
        },
        FLOOR,
      ];
    case 'multi-unit':
      return [
        FLOOR,
        {
          name: 'ties',
          label: 'Ties',
          description: 'How equal bids share the last units.',
          input: [
            ['hash', 'By a fair draw'],
            ['pro-rata', 'In proportion to what each asked for'],
          ],
        },
      ];
    case 'bundles':
      return [
        {
          name: 'items',
          label: 'Items',
          description: 'Press Enter after each. Fixed once there are bids.',
          input: 'names',
        },
        {
          name: 'bidders',
          label: 'Most bidders in one auction',
          description: 'Fixed once there are bids.',
          input: 'whole',
          placeholder: '2',
        },
        {
          name: 'valuation',
          label: 'How bidders value items',
          description: 'Fixed once there are bids.',
          input: [
            ['additive', 'Each item adds its own value'],
            ['unit-demand', 'Each bidder wants one item at most'],
            ['combinatorial', 'Each bundle has a value of its own'],
          ],
        },
        FLOOR,
      ];
    case 'procurement':
      return [
        {
          name: 'maxUnitPrice',
          label: 'Highest price for a unit',
          description: 'A bid above it loses.',
          input: 'number',
          required: true,
        },
        {
          name: 'attributes',
          label: 'What counts beside price',
          description:
            'Each step above the target adds its cost to a unit. Make the cost negative where more is better.',
          input: 'attributes',
        },
      ];
  }
}

interface SettingProps {
  field: Field;
  value: unknown;
  onChange: (value: unknown) => void;
}

export function Setting({ field, value, onChange }: SettingProps): ReactNode {
  const { name: _, input, ...words } = field;
  if (Array.isArray(input)) {
    const data = input.map(([choice, label]) => ({ value: JSON.stringify(choice), label }));
    const chosen = JSON.stringify(value ?? input[0][0]);
    if (!data.some((option) => option.value === chosen))
      data.push({ value: chosen, label: `As set: ${chosen}` });
    return (
      <NativeSelect
        {...words}
        data={data}
        value={chosen}
        onChange={(event) => onChange(JSON.parse(event.target.value))}
      />
    );
  }
  if (input === 'switch')
    return (
      <Switch {...words} checked={value === true} onChange={(event) => onChange(event.target.checked)} />
    );
  if (input === 'names')
    return <TagsInput {...words} value={(value ?? []) as string[]} onChange={onChange} />;
  if (input === 'attributes')
    return <AttributesInput {...words} initial={value as Market['attributes']} onChange={onChange} />;
  return <NumberSetting field={field} value={value} onChange={onChange} />;
}

function NumberSetting({ field: { name: _, input, ...words }, value, onChange }: SettingProps): ReactNode {
  // The text is kept while it stands for the value, or "0.0" could never become "0.05".
  const [typed, setTyped] = useState<{ text: string; value: number | null }>();
  // Moving the decimal point in text keeps 7% from becoming 7.000000000000001.
  const shifted = (number: number, places: number): number =>
    input === 'percent' ? Number(`${number.toFixed(10)}e${places}`) : number;
  const stated = typeof value === 'number' ? shifted(value, 2) : '';
  return (
    <NumberInput
      {...words}
      allowNegative={false}
      allowDecimal={input !== 'whole'}
      rightSection={input === 'percent' && '%'}
      value={typed?.value === (value ?? null) ? typed.text : stated}
      onValueChange={({ value: text, floatValue }, { source }) => {
        if (String(source) === 'prop') return;
        const changed = floatValue === undefined ? null : shifted(floatValue, -2);
        setTyped({ text, value: changed });
        onChange(changed);
      }}
    />
  );
}
