import { Text, TextInput, type TextInputProps } from '@mantine/core';
import { useDebouncedValue } from '@mantine/hooks';
import { type ReactNode, use, useState } from 'react';
import { MarketContext } from '../shared/context.js';
import { markOf, type NumberRules, type Reading, readNumber, writeNumber } from '../shared/numbers.js';

/** A half-typed number is often no number, so the message waits for a pause. */
const PAUSE_MS = 500;

export interface NumberFieldProps
  extends NumberRules, Omit<TextInputProps, 'value' | 'onChange' | 'min' | 'max'> {
  value: number | null | undefined;
  /** Gives null for an empty field, and NaN while the field shows a problem. */
  onChange: (value: number | null) => void;
}

export function NumberField(props: NumberFieldProps): ReactNode {
  const marketCurrency = use(MarketContext)?.market.currency;
  const { value = null, onChange, error, unit, currency = marketCurrency, suffix, ...others } = props;
  const { min, above, max, ...input } = others;
  const rules = { unit, currency, suffix, min, above, max };
  // The text is kept while it stands for the value, or "0.0" could never become "0.05".
  const [lastTyped, setTyped] = useState<Reading & { text: string }>();
  const typed = lastTyped && Object.is(lastTyped.value, value) ? lastTyped : undefined;
  const [settledProblem] = useDebouncedValue(typed?.problem, PAUSE_MS);
  const mark = markOf(rules);
  return (
    <TextInput
      {...input}
      ref={(element) => element?.setCustomValidity(typed?.problem ?? '')}
      inputMode={(above ?? min ?? 0) < 0 ? 'text' : 'decimal'}
      autoComplete="off"
      data-unit={unit ?? 'number'}
      data-mark={mark}
      rightSection={
        mark && (
          <Text size="xs" c="dimmed">
            {mark}
          </Text>
        )
      }
      rightSectionWidth={mark && 20 + 7 * mark.length}
      rightSectionPointerEvents="none"
      error={error || (settledProblem && typed?.problem)}
      value={typed?.text ?? (value === null || Number.isNaN(value) ? '' : writeNumber(value, unit))}
      onChange={({ target: { value: text } }) => {
        const reading = readNumber(text, rules, navigator.language);
        setTyped({ ...reading, text });
        onChange(reading.value);
      }}
      onBlur={(event) => {
        // This shows the number as it was read.
        if (!typed?.problem) setTyped(undefined);
        input.onBlur?.(event);
      }}
    />
  );
}
