import { TextInput } from '@mantine/core';
import { Search } from 'lucide-react';
import type { ReactNode } from 'react';
import { useAddress } from '../shared/address.js';

/** The text in a search box is kept in the address, so that Back finds the same list. */
export function useSearchBox(label: string): [text: string, box: ReactNode] {
  const [{ search: text = '' }, change] = useAddress();
  return [
    text,
    <TextInput
      key="search"
      aria-label={label}
      placeholder={label}
      leftSection={<Search size={16} />}
      value={text}
      onChange={(event) => change({ search: event.target.value, after: undefined })}
    />,
  ];
}
