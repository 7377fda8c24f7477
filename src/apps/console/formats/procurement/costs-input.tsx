import { Group, Input, TextInput } from '@mantine/core';
import type { ReactNode } from 'react';
import { NumberField } from '../../parts/number-field.js';
import type { OwnInput, OwnInputProps } from '../../shared/fields.js';
import type { Market } from '../../shared/format.js';
import { type Reading, readNumber, writeNumber } from '../../shared/numbers.js';

type Costs = NonNullable<Market['costs']>;
type Edited = Record<'min' | 'max' | 'step', number | null> & { weights: string };

function readWeights(text: string): Reading[] {
  const words = text.split(/,?\s+|;/).filter(Boolean);
  return words.map((word) => readNumber(word, {}, navigator.language));
}

function CostsInput({ label, description, currency, at }: OwnInputProps): ReactNode {
  const money = { unit: 'money', currency, flex: '1 1 140px' } as const;
  const required =
    at('mechanism').value === 'myerson' || costsInput.toStored(at<Edited>('costs').value) !== null;
  return (
    <Input.Wrapper label={label} description={description} labelElement="div">
      <Group gap="xs" align="flex-start" mt="xs">
        <NumberField label="Lowest cost" required={required} {...money} {...at<number>('costs', 'min')} />
        <NumberField label="Highest cost" required={required} {...money} {...at<number>('costs', 'max')} />
        <NumberField
          label="In steps of"
          above={0}
          placeholder="None"
          {...money}
          {...at<number>('costs', 'step')}
        />
        <TextInput
          label="How likely each step or equal range is"
          placeholder="Evenly, or such as 1 3 1"
          flex="2 1 280px"
          {...at<string>('costs', 'weights')}
        />
      </Group>
    </Input.Wrapper>
  );
}

export const costsInput: OwnInput<Costs, Edited> = {
  Input: CostsInput,
  toEdited: (costs) => ({
    min: costs?.min ?? null,
    max: costs?.max ?? null,
    step: costs?.step ?? null,
    weights: costs?.weights?.map((weight) => writeNumber(weight)).join(' ') ?? '',
  }),
  toStored({ min, max, step, weights: text }) {
    const weights = text.trim() ? readWeights(text).map(({ value }) => value!) : undefined;
    if ((min ?? max ?? step ?? weights) === undefined) return null;
    return { min: min!, max: max!, step: step ?? undefined, weights };
  },
  check: ({ min, max, weights }) => ({
    'costs.max': (max ?? Infinity) <= (min ?? -1) && 'Must be more than the lowest cost.',
    'costs.weights': readWeights(weights).find(({ problem }) => problem)?.problem,
  }),
};

export function describeCosts({ min, max, step, weights }: Costs, price: (amount: number) => string): string {
  const parts = [step && `in steps of ${price(step)}`, weights && `weighted ${weights.join(', ')}`];
  return [`${price(min)} to ${price(max)}`, ...parts].filter(Boolean).join(', ');
}
