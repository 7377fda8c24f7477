import { Anchor, Badge, Button, Group, SimpleGrid, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link } from 'wouter';

/** A link in a table, with a line of smaller text under it. */
export function NameLink({ name, href, note }: { name: string; href: string; note?: string }): ReactNode {
  return (
    <>
      <Anchor component={Link} href={href} size="sm">
        {name}
      </Anchor>
      <Note>{note}</Note>
    </>
  );
}

export function Note({ children }: { children: ReactNode }): ReactNode {
  return (
    children && (
      <Text size="xs" c="dimmed">
        {children}
      </Text>
    )
  );
}

export function BackButton({ href }: { href: string }): ReactNode {
  return (
    <Button component={Link} href={href} variant="default" size="xs">
      Back to the list
    </Button>
  );
}

export type Status = readonly [colour: string, label: string, ...more: string[]];

export function StatusBadge({ status: [colour, label] }: { status: Status }): ReactNode {
  return <Badge color={colour}>{label}</Badge>;
}

export function RowActions({ children }: { children: ReactNode }): ReactNode {
  return (
    <Group gap={6} className="row-actions">
      {children}
    </Group>
  );
}

/** Labels with their values. One whose value is false is left out. */
export function Facts({ facts }: { facts: Record<string, string | false | undefined> }): ReactNode {
  return (
    <SimpleGrid component="dl" cols={{ base: 2, md: 4 }} m={0}>
      {Object.entries(facts).map(
        ([label, value]) =>
          value && (
            <div key={label}>
              <Text component="dt" size="xs" c="dimmed">
                {label}
              </Text>
              <Text component="dd" size="sm" style={{ overflowWrap: 'anywhere' }}>
                {value}
              </Text>
            </div>
          ),
      )}
    </SimpleGrid>
  );
}
