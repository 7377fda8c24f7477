import { TagsInput, type TagsInputProps } from '@mantine/core';
import type { ReactNode } from 'react';

/** A list of names, which are compared exactly. What is typed joins it on Enter, or on leaving the field. */
export function NamesField(props: TagsInputProps): ReactNode {
  return <TagsInput limit={100} isDuplicate={(name, names) => names.includes(name)} {...props} />;
}
