import { Group, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import logo from '../shared/logo.svg';

export function Brand(): ReactNode {
  return (
    <Group gap="xs" wrap="nowrap">
      <img src={logo} alt="" width={28} height={28} />
      <Text fw={700} fz={19} lts="-0.02em">
        Outcry
      </Text>
    </Group>
  );
}
