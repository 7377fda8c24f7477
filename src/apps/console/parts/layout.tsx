import { Box, Card, Group, SimpleGrid, Stack, Text, Title } from '@mantine/core';
import type { ReactNode } from 'react';

interface Headed {
  title: string;
  about?: ReactNode;
  actions?: ReactNode;
  children?: ReactNode;
}

function Heading({ title, about, actions, order }: Headed & { order: 1 | 2 }): ReactNode {
  return (
    <Group justify="space-between" align="flex-start" gap="sm">
      <Box flex="1 1 260px" miw={0}>
        <Title order={order} fz={order === 1 ? 26 : 'md'} lts="-0.01em">
          {title}
        </Title>
        {about && (
          <Text c="dimmed" size="sm" mt={2} maw={760}>
            {about}
          </Text>
        )}
      </Box>
      {actions && <Group gap="xs">{actions}</Group>}
    </Group>
  );
}

export function Page({ children, ...heading }: Headed): ReactNode {
  return (
    <Stack gap="lg" maw={1240} mx="auto">
      <title>{`${heading.title} · Outcry`}</title>
      <Heading order={1} {...heading} />
      {children}
    </Stack>
  );
}

export function Section({ children, ...heading }: Headed): ReactNode {
  return (
    <Card component="section" aria-label={heading.title}>
      <Stack>
        <Heading order={2} {...heading} />
        {children}
      </Stack>
    </Card>
  );
}

/** Side by side where there is room. */
export function Pair({ children }: { children: ReactNode }): ReactNode {
  return (
    <SimpleGrid cols={{ base: 1, lg: 2 }} spacing="lg">
      {children}
    </SimpleGrid>
  );
}

export interface Stat {
  label: string;
  value: string;
  note?: string;
  colour?: 'teal' | 'red';
}

/** Green or red only where the whole interval lies on one side of zero. */
export function colourOf({ low, high }: { low: number; high: number }): Stat['colour'] {
  return low > 0 ? 'teal' : high < 0 ? 'red' : undefined;
}

/** For a gain at unchanged bids, which is never green, since buyers may yet take it back. */
export function lossColourOf({ high }: { high: number }): Stat['colour'] {
  return high < 0 ? 'red' : undefined;
}

export function Stats({ stats }: { stats: Stat[] }): ReactNode {
  return (
    <SimpleGrid className="stats" cols={{ base: 2, md: stats.length }} spacing={{ base: 'sm', md: 'lg' }}>
      {stats.map(({ label, value, note, colour }) => (
        <Card key={label} role="group" aria-label={label} padding="md">
          <Text size="sm" c="dimmed" fw={500}>
            {label}
          </Text>
          <Text fz={{ base: 21, lg: 28 }} fw={650} lh={1.4} lts="-0.02em" c={colour}>
            {value}
          </Text>
          <Text size="xs" c="dimmed">
            {note}
          </Text>
        </Card>
      ))}
    </SimpleGrid>
  );
}
