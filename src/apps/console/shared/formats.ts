import type { components } from '../../client/index.js';

export type FormatName = NonNullable<components['schemas']['CommonSettings']['format']>;

/** How the console speaks of a kind of auction. */
export interface FormatWords {
  label: string;
  about: string;
  family: 'single-price' | 'multi-unit' | 'bundles' | 'procurement';
  /** What the sum of the payments is to the market's owner. */
  total: 'Revenue' | 'Spend';
  /** What a model adds. */
  gain: 'Lift' | 'Saving';
}

const SELLING = { total: 'Revenue', gain: 'Lift' } as const;

export const FORMATS: Record<FormatName, FormatWords> = {
  myerson: {
    label: 'Learned ranking',
    about: 'Earns the most. Reserves and the ranking are learned, so a lower bid can win.',
    family: 'single-price',
    ...SELLING,
  },
  'second-price': {
    label: 'Second price',
    about: 'The highest bid wins, and pays the next bid or a learned reserve.',
    family: 'single-price',
    ...SELLING,
  },
  'first-price': {
    label: 'First price',
    about: 'The highest bid above a learned floor wins, and pays what it bid.',
    family: 'single-price',
    ...SELLING,
  },
  'pay-as-bid': {
    label: 'Many units, pay as bid',
    about: 'Identical units go to the highest bids, each at its own price.',
    family: 'multi-unit',
    ...SELLING,
  },
  'uniform-price': {
    label: 'Many units, one price',
    about: 'Identical units go to the highest bids, all at the same price.',
    family: 'multi-unit',
    ...SELLING,
  },
  bundles: {
    label: 'Bundles',
    about: 'Several different items are sold at once, alone or together.',
    family: 'bundles',
    ...SELLING,
  },
  procurement: {
    label: 'Procurement',
    about: 'You buy. Suppliers are scored on price and quality.',
    family: 'procurement',
    total: 'Spend',
    gain: 'Saving',
  },
};

export function hasModels({ family }: FormatWords): boolean {
  return family !== 'multi-unit';
}
