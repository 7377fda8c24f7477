import { NativeSelect, NumberInput, Switch, TagsInput } from '@mantine/core';
import { type ReactNode, useState } from 'react';
import type { Field, Market } from '../shared/format.js';

/** Settings as they are being edited. Null restores a default. */
export type Draft = Partial<Record<keyof Market, never>>;

interface SettingProps {
  field: Field;
  settings: Partial<Market>;
  onChange: (value: unknown) => void;
}

export function Setting({ field, settings, onChange }: SettingProps): ReactNode {
  const { name, input, ...words } = field;
  const value: unknown = settings[name];
  if (typeof input === 'function') return input(settings, { ...words, onChange });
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
    return <TagsInput {...words} value={Array.isArray(value) ? value : []} onChange={onChange} />;
  return <NumberSetting field={field} settings={settings} onChange={onChange} />;
}

function NumberSetting({ field: { name, input, ...words }, settings, onChange }: SettingProps): ReactNode {
  const value = settings[name];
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
