import { NativeSelect } from '@mantine/core';
import type { ReactNode } from 'react';
import { useMarket } from '../../shared/context.js';
import { roleOf } from './in-service.js';
import { modelName } from '../../shared/text.js';

interface ModelSelectProps {
  label: string;
  versions: number[];
  /** 0 is no model. */
  value: number;
  onChange: (version: number) => void;
}

export function ModelSelect({ label, versions, value, onChange }: ModelSelectProps): ReactNode {
  const { market } = useMarket();
  const data = [...versions, 0].map((version) => ({
    value: String(version),
    label: modelName(version) + (version === (market.activeModel ?? 0) ? ` (${roleOf(market)})` : ''),
  }));
  return (
    <NativeSelect
      label={label}
      data={data}
      value={value}
      onChange={(event) => onChange(Number(event.target.value))}
    />
  );
}
