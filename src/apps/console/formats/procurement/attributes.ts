import type { Complaints } from '../../shared/fields.js';
import type { Market } from '../../shared/format.js';
import { formatNumber } from '../../shared/text.js';

export type Attributes = NonNullable<Market['attributes']>;
type Attribute = Attributes[string];
type Figure = 'target' | 'weight' | 'min' | 'max' | 'percent' | 'best' | 'worst';

/** The ways in which an attribute can count, each with the figures that it needs. */
export const RULES = {
  linear: { label: 'Money for each step above a target', figures: ['target', 'weight'] },
  'sqrt-distance': {
    label: 'Money by the root of the distance from a target',
    figures: ['target', 'weight'],
  },
  between: { label: 'Points, from a worst to a best value', figures: ['percent', 'worst', 'best'] },
  more: { label: 'Points, by the ratio to the highest offered', figures: ['percent'] },
  less: { label: 'Points, by the ratio to the lowest offered', figures: ['percent'] },
} satisfies Record<string, { label: string; figures: Figure[] }>;

/** Attributes are edited as a list, where two of one name can be seen and refused. */
export type Row = { name: string; rule: keyof typeof RULES } & Partial<Record<Figure, number | null>>;

export function figuresOf({ rule }: Row): Figure[] {
  return [...RULES[rule].figures, 'min', 'max'];
}

export function toRows(attributes: Attributes = {}): Row[] {
  return Object.entries(attributes).map(([name, { curve, better, ...figures }]) => ({
    name,
    rule: figures.percent === undefined ? curve : (better ?? 'between'),
    ...figures,
  }));
}

export function toAttributes(rows: Row[]): Attributes | null {
  const attributeOf = (row: Row): Attribute => ({
    target: 0,
    weight: 0,
    curve: row.rule === 'sqrt-distance' ? row.rule : 'linear',
    better: row.rule === 'more' || row.rule === 'less' ? row.rule : undefined,
    ...Object.fromEntries(figuresOf(row).map((figure) => [figure, row[figure] ?? undefined])),
  });
  return rows.length > 0 ? Object.fromEntries(rows.map((row) => [row.name.trim(), attributeOf(row)])) : null;
}

const earnsPoints = (row: Row): boolean => figuresOf(row).includes('percent');

/** A bid log's headings are matched like this, so names must differ in more. */
const plainName = ({ name }: Row): string => name.toLowerCase().replace(/[\s_]/g, '');

export function checkRows(rows: Row[]): Complaints {
  const points = rows.filter(earnsPoints).reduce((sum, { percent }) => sum + (percent ?? 0), 0);
  const complaints = rows.flatMap((row, at) =>
    Object.entries({
      name: rows.slice(0, at).map(plainName).includes(plainName(row)) && 'Another attribute has this name.',
      percent:
        earnsPoints(row) && points > 99 && 'Together, these must leave at least 1 point for the price.',
      weight: !earnsPoints(row) && points > 0 && Boolean(row.weight) && 'Money cannot be mixed with points.',
      best: row.rule === 'between' && row.best === row.worst && 'Must differ from the worst value.',
      max: (row.min ?? -Infinity) > (row.max ?? Infinity) && 'Cannot be under the least allowed.',
    }).map(([figure, complaint]) => [`attributes[${at}].${figure}`, complaint]),
  );
  return Object.fromEntries(complaints);
}

export function describeAttributes(attributes: Attributes, price: (amount: number) => string): string {
  const describe = ({ name, rule, min, max, ...row }: Row): string => {
    const [target, percent, worst, best] = [row.target, row.percent, row.worst, row.best].map((figure) =>
      formatNumber(figure ?? 0),
    );
    const counts = {
      linear: `${price(row.weight ?? 0)} a step above ${target}`,
      'sqrt-distance': `${price(row.weight ?? 0)} times the root of the distance from ${target}`,
      between: `${percent} points, from ${worst} to ${best}`,
      more: `${percent} points, more is better`,
      less: `${percent} points, less is better`,
    }[rule];
    const limits = [
      typeof min === 'number' && `at least ${min}`,
      typeof max === 'number' && `at most ${max}`,
    ];
    return `${name} (${[counts, ...limits].filter(Boolean).join(', ')})`;
  };
  return toRows(attributes).map(describe).join(', ');
}
