import { NativeSelect, TextInput } from '@mantine/core';
import type { ReactNode } from 'react';
import { useSession } from '../shared/context.js';
import type { FieldProps } from './use-form.js';

/** What a `BidderField` starts with. */
export function useOwnBidder(): string {
  return useSession().bidders?.[0] ?? '';
}

/** The operator types any name, and a key that lists bidders chooses among its own. */
export function BidderField(props: FieldProps<string> & { label: string }): ReactNode {
  const { bidders } = useSession();
  return bidders ? <NativeSelect data={bidders} {...props} /> : <TextInput required {...props} />;
}
