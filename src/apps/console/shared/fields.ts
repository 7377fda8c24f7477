import type { ReactNode } from 'react';
import type { Answer } from './api.js';
import type { NumberRules, Unit } from './numbers.js';
import type { Path } from './paths.js';
import { counted } from './text.js';

type Settings = Answer<'/v1/markets/{market}'>;

/** What binds an input to one value of a form. */
export interface FieldProps<Value> {
  name: string;
  'data-field': string;
  error: string | undefined;
  value: Value;
  /** Takes a value or an input's event. */
  onChange: (change: unknown) => void;
}

/** Messages by the name of a field, such as `ads[0].price`. */
export type Complaints = Record<string, string | false | null | undefined>;

export interface OwnInputProps {
  label: string;
  description?: string;
  currency?: string;
  at: <Value>(...path: Path) => FieldProps<Value>;
}

/** An input of a format's own, which edits a setting in another shape than the stored one. */
export interface OwnInput<Stored = unknown, Edited = unknown> {
  Input(this: void, props: OwnInputProps): ReactNode;
  toEdited(stored: Stored | undefined): Edited;
  toStored(edited: Edited): Stored | null;
  check(edited: Edited): Complaints;
}

/** One setting of a market. */
export interface Field {
  name: keyof Settings;
  label: string;
  description?: string;
  /** A list is a choice among values, each with its words. The first is the default. */
  input: Unit | 'switch' | 'names' | 'text' | [unknown, string][] | OwnInput;
  rules?: NumberRules;
  /** What holds while it is empty. */
  placeholder?: string;
  required?: boolean;
  /** Without a value, the field is hidden where this is false. */
  appliesTo?(settings: Partial<Settings>): boolean;
  check?(settings: Partial<Settings>): string | false;
  /** A stored value in words, where the kind of input does not give them. */
  describe?(value: unknown, price: (amount: number) => string): string;
}

export interface FieldGroup {
  title: string;
  about?: string;
  fields: Field[];
}

const SECONDS_IN = { week: 604_800, day: 86_400, hour: 3600, minute: 60, second: 1 };

export function every(seconds: number): string {
  const [unit, length] = Object.entries(SECONDS_IN).find(([, each]) => seconds % each === 0)!;
  return `Every ${seconds === length ? unit : counted(seconds / length, unit)}`;
}

export const FLOOR: Field = {
  name: 'floor',
  label: 'Floor',
  description: 'Your own minimum price. No model sells below it.',
  input: 'money',
  placeholder: '0',
};

export const PRICE_STEP: Field = {
  name: 'priceStep',
  label: 'Price step',
  description: 'Every payment is a multiple of it. A bid between steps counts as the step below.',
  input: 'money',
  rules: { above: 0 },
  placeholder: 'None',
};

/** For the formats that can learn a neural network. */
export const AUDIT_FIELDS: Field[] = [
  {
    name: 'regretBudget',
    label: 'Most that lying may gain',
    description: 'For a bidder, on average per auction. A network above it fails its audit.',
    input: 'money',
    placeholder: 'A thousandth of a high bid',
  },
  {
    name: 'auditEverySeconds',
    label: 'Audit what is in service',
    description: 'An audit looks for ways to gain by lying, on recent bids.',
    input: [
      [null, 'Every day, if it is a network'],
      ...[3600, 86_400, 604_800].map((seconds): [number, string] => [seconds, every(seconds)]),
    ],
    describe: every,
  },
];
