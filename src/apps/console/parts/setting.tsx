import { Box, NativeSelect, SimpleGrid, Switch, TextInput, type TextInputProps } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Complaints, Field, OwnInput } from '../shared/fields.js';
import type { Market } from '../shared/format.js';
import { withMark } from '../shared/numbers.js';
import { isSame } from '../shared/paths.js';
import { formatPrice } from '../shared/text.js';
import { NamesField } from './names-field.js';
import { NumberField } from './number-field.js';
import type { FormState } from './use-form.js';

/** Settings in the shape in which their inputs hold them. */
export type Draft = Record<string, unknown>;

/** With descriptions below them, the inputs of one row stay level. */
const INPUT_FIRST: TextInputProps['inputWrapperOrder'] = ['label', 'input', 'error', 'description'];

function isOwn(input: Field['input']): input is OwnInput {
  return typeof input === 'object' && !Array.isArray(input);
}

function toEdited({ input }: Field, stored: unknown): unknown {
  if (isOwn(input)) return input.toEdited(stored);
  if (Array.isArray(input)) return stored ?? input[0][0];
  return stored ?? { switch: false, names: [], text: '' }[input as string] ?? null;
}

/** Null restores a setting's default. */
function toStored({ input }: Field, edited: unknown): unknown {
  if (isOwn(input)) return input.toStored(edited);
  if (input === 'text') return (edited as string).trim() || null;
  return input === 'names' && isSame(edited, []) ? null : edited;
}

export function draftOf(fields: Field[], settings: Partial<Market>): Draft {
  return Object.fromEntries(fields.map((field) => [field.name, toEdited(field, settings[field.name])]));
}

export function settingsOf(fields: Field[], draft: Draft): Partial<Market> {
  const given = fields.filter(({ name }) => name in draft);
  return Object.fromEntries(given.map((field) => [field.name, toStored(field, draft[field.name])]));
}

export function checkDraft(fields: Field[], draft: Draft): Complaints {
  const settings = settingsOf(fields, draft);
  const complaints = fields.map((field) =>
    isOwn(field.input) ? field.input.check(draft[field.name]) : { [field.name]: field.check?.(settings) },
  );
  return Object.assign({}, ...complaints);
}

/** A stored value in the words and units of its field. */
export function settingInWords(field: Omit<Field, 'name'>, value: unknown, currency: string): string {
  const { input, rules, placeholder = 'None' } = field;
  const price = (amount: number): string => formatPrice(amount, currency);
  const choice = Array.isArray(input) && input.find(([each]) => isSame(each, value ?? input[0][0]));
  if (choice) return choice[1];
  if (input === 'switch') return value ? 'On' : 'Off';
  if (isSame(value, null) || isSame(value, [])) return placeholder;
  if (field.describe) return field.describe(value, price);
  if (typeof value !== 'number') return [value].flat().join(', ');
  return input === 'money'
    ? price(value)
    : withMark(value, { ...rules, unit: input === 'percent' ? input : 'number' });
}

interface SettingsProps {
  fields: Field[];
  form: FormState<Draft>;
}

export function SettingFields({ fields, form }: SettingsProps): ReactNode {
  const applies = (field: Field): boolean =>
    (field.appliesTo?.(form.values) ?? true) || toStored(field, form.values[field.name]) !== null;
  return (
    <SimpleGrid type="container" cols={{ base: 1, '540px': 2 }} spacing="xl" verticalSpacing="lg">
      {fields.filter(applies).map((field) => (
        <Box key={field.name} className={isOwn(field.input) ? 'whole-row' : undefined}>
          <Setting field={field} form={form} />
        </Box>
      ))}
    </SimpleGrid>
  );
}

function Setting({ field, form }: { field: Field; form: FormState<Draft> }): ReactNode {
  const { name, input, label, description, placeholder, required, rules } = field;
  const currency = form.values.currency as string;
  const words = { label, description, placeholder, required, inputWrapperOrder: INPUT_FIRST };
  if (isOwn(input)) return <input.Input {...words} currency={currency} at={form.at} />;
  if (input === 'switch') return <Switch label={label} description={description} {...form.toggle(name)} />;
  if (input === 'names') return <NamesField {...words} {...form.at<string[]>(name)} />;
  if (input === 'text') return <TextInput {...words} {...form.at<string>(name)} />;
  if (!Array.isArray(input))
    return <NumberField {...words} {...rules} unit={input} currency={currency} {...form.at<number>(name)} />;
  const { value, onChange, ...bound } = form.at(name);
  const isListed = input.some(([choice]) => isSame(choice, value));
  const choices = isListed ? input : [...input, [value, settingInWords(field, value, currency)] as const];
  return (
    <NativeSelect
      {...words}
      {...bound}
      data={choices.map(([choice, text]) => ({ value: optionOf(choice), label: text }))}
      value={optionOf(value)}
      onChange={({ target }) => onChange(choices[target.selectedIndex][0])}
    />
  );
}

function optionOf(choice: unknown): string {
  return typeof choice === 'string' ? choice : JSON.stringify(choice);
}
