import { Box, Group, Text } from '@mantine/core';
import { useElementSize } from '@mantine/hooks';
import * as Plot from '@observablehq/plot';
import { type ReactNode, useEffect } from 'react';
import { STYLE_NONCE } from '../shared/theme.js';

export const COLOUR = {
  main: 'var(--mantine-color-indigo-5)',
  gain: 'var(--mantine-color-teal-6)',
  other: 'var(--mantine-color-orange-6)',
  faint: 'var(--mantine-color-gray-5)',
  shade: 'color-mix(in srgb, var(--mantine-color-gray-6) 25%, transparent)',
};

/** Any narrower, and the page is still being laid out. */
const WIDTH_MIN = 160;

interface ChartProps {
  /** What it shows, for those who cannot see it. */
  label: string;
  options: Plot.PlotOptions;
  /** Names, each with its colour. */
  legend?: [string, string][];
}

export function Legend({ entries }: { entries: [string, string][] }): ReactNode {
  return (
    <Group gap="lg" justify="center" mt="xs">
      {entries.map(([name, colour]) => (
        <Group key={colour} gap={6}>
          <Box bg={colour} w={10} h={10} bdrs="xl" />
          <Text size="xs">{name}</Text>
        </Group>
      ))}
    </Group>
  );
}

export function Chart({ label, options, legend }: ChartProps): ReactNode {
  const { ref, width } = useElementSize<HTMLDivElement>();
  const { height = 220 } = options;
  useEffect(() => {
    if (width < WIDTH_MIN) return;
    const axis = { tickSize: 0, tickPadding: 8, labelArrow: false };
    const chart = Plot.plot({
      width,
      height,
      marginLeft: 52,
      marginTop: options.y?.label ? 30 : 12,
      marginBottom: options.x?.label ? 44 : 34,
      ...options,
      x: { ...axis, label: null, ticks: width / 110, labelAnchor: 'center', ...options.x },
      y: { ...axis, label: null, ticks: 4, grid: true, nice: true, ...options.y },
    });
    chart.querySelector('style')!.nonce = STYLE_NONCE;
    ref.current?.replaceChildren(chart);
  }, [ref, width, height, options]);
  return (
    <div>
      <Box ref={ref} className="chart" role="img" aria-label={label} h={height} />
      {legend && <Legend entries={legend} />}
    </div>
  );
}
