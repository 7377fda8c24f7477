import { NativeSelect } from '@mantine/core';
import type { ReactNode } from 'react';
import { useAddress } from '../shared/address.js';

/** One of the names that a key lists, which is kept in the address, and a menu if there are several. */
export function useOwnName(label: string, names: string[] = []): [name: string, menu: ReactNode] {
  const [address, change] = useAddress();
  const name = names.find((each) => each === address.name) ?? names[0];
  const menu = names.length > 1 && (
    <NativeSelect
      aria-label={label}
      size="xs"
      data={names}
      value={name}
      onChange={({ target }) => change({ name: target.value })}
    />
  );
  return [name, menu];
}
