import { Box, Group, Text } from '@mantine/core';
import { useElementSize } from '@mantine/hooks';
import * as Plot from '@observablehq/plot';
import { type PointerEvent as PointerEventOfReact, type ReactNode, useEffect, useRef } from 'react';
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
const LABEL_GAP = 8;

type Point = Record<'x' | 'y', number>;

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

/** Plot takes a number of ticks as a hint, so on a narrow screen their labels can overprint. */
function thinLabels(chart: Element): void {
  const labels = [...chart.querySelectorAll('[aria-label="x-axis tick label"] text')];
  const boxes = labels.map((label) => label.getBoundingClientRect());
  const fits = (step: number): boolean =>
    boxes.every(({ left }, at) => at === 0 || at % step > 0 || left >= boxes[at - step].right + LABEL_GAP);
  let step = 1;
  while (!fits(step)) step++;
  for (const [at, label] of labels.entries()) if (at % step > 0) label.remove();
}

/** A tooltip belongs to one drawing, so a new drawing is told where the pointer rests. */
function pointAt(chart: Element, { x, y }: Point): void {
  const { left, top } = chart.getBoundingClientRect();
  chart.dispatchEvent(new PointerEvent('pointermove', { clientX: left + x, clientY: top + y }));
}

export function Chart({ label, options, legend }: ChartProps): ReactNode {
  const { ref, width } = useElementSize<HTMLDivElement>();
  const { height = 220 } = options;
  const pointer = useRef<Point>(null);
  const follow = ({ currentTarget, clientX, clientY }: PointerEventOfReact): void => {
    const { left, top } = currentTarget.getBoundingClientRect();
    pointer.current = { x: clientX - left, y: clientY - top };
  };
  // A finger leaves as soon as it is lifted, and its tooltip stays.
  const leave = ({ pointerType }: PointerEventOfReact): void => {
    if (pointerType === 'mouse') pointer.current = null;
  };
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
    thinLabels(chart);
    if (pointer.current) pointAt(chart, pointer.current);
  }, [ref, width, height, options]);
  return (
    <div>
      <Box
        ref={ref}
        className="chart"
        role="img"
        aria-label={label}
        h={height}
        onPointerDown={follow}
        onPointerMove={follow}
        onPointerLeave={leave}
      />
      {legend && <Legend entries={legend} />}
    </div>
  );
}
