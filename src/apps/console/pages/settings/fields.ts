import { FORMATS } from '../../formats/registry.js';
import { every, type Field, type FieldGroup } from '../../shared/fields.js';
import type { ConsoleFormat } from '../../shared/format.js';

const FIXED = 'Fixed once there is data.';
const CURRENCY_NAMES = new Intl.DisplayNames('en', { type: 'currency' });

export const CURRENCIES = [...new Set(['USD', ...Intl.supportedValuesOf('currency')])].map(
  (code): [string, string] => [code, `${code}, ${CURRENCY_NAMES.of(code)}`],
);

export const CURRENCY: Field = {
  name: 'currency',
  label: 'Currency',
  description: FIXED,
  input: CURRENCIES,
};

export const FORMAT: Field = {
  name: 'format',
  label: 'Kind of auction',
  description: FIXED,
  input: Object.entries(FORMATS).map(([name, { label }]) => [name, label]),
};

export const TIME_ZONE: Field = {
  name: 'timeZone',
  label: 'Time zone',
  description: `Where days and months begin. ${FIXED}`,
  input: [...new Set(['UTC', ...Intl.supportedValuesOf('timeZone')])].map((zone) => [
    zone,
    zone.replaceAll('_', ' '),
  ]),
};

const LEARNING: Field[] = [
  {
    name: 'refit',
    label: 'Learn a new model',
    description: 'Only when there are new bids.',
    input: [
      ...[900, 3600, 86_400, 604_800].map((everySeconds): [object, string] => [
        { everySeconds },
        every(everySeconds),
      ]),
      [false, 'Only when asked'],
    ],
    describe: ({ everySeconds }: { everySeconds: number }) => every(everySeconds),
  },
  {
    name: 'promote',
    label: 'When a new model is better',
    description: 'Better means that it wins on auctions it has not seen, at unchanged bids.',
    input: [
      ['auto', 'Put it in service'],
      ['manual', 'Wait for a person'],
    ],
  },
];

const EXPERIMENT: Field[] = [
  {
    name: 'holdout',
    label: 'Holdout',
    description:
      'The share of auctions that run without the model, which shows a collapse within minutes. At 0 the model always runs at full strength, and nothing is measured.',
    input: 'percent',
    rules: { max: 1 },
    placeholder: '5',
  },
  {
    name: 'shadow',
    label: 'Shadow mode',
    description:
      'Run every auction without the model, and only report its gain at unchanged bids. Bidders cannot react to it, so what it would add stays unknown.',
    input: 'switch',
  },
];

const AUTO_ROLLBACK: Field = {
  name: 'autoRollback',
  label: 'Roll back automatically',
  description:
    'Take a model out of service when the holdout is clearly ahead of it, or when it clearly loses money once bidders have reacted.',
  input: 'switch',
};

const RECORDS: Field[] = [
  {
    name: 'tokenDays',
    label: "Days that a winner's token can bill",
    description: 'A click or an impression that comes later with the token is refused.',
    input: 'whole',
    rules: { min: 1, suffix: 'days' },
    placeholder: '7',
  },
  {
    name: 'retentionDays',
    label: 'Days to keep auctions',
    description: 'Older auctions are deleted for good. Their charges are kept.',
    input: 'whole',
    rules: { min: 1, suffix: 'days' },
    placeholder: 'For ever',
  },
];

export function groupsOf({ fields, groups = [], learning }: ConsoleFormat): FieldGroup[] {
  const learned = learning && [
    { title: 'Learning', fields: LEARNING },
    {
      title: 'The experiment',
      about:
        'To measure what a model adds once bidders react, Outcry turns it down or off for days at a time.',
      fields: EXPERIMENT,
    },
    { title: 'Guard rails', fields: [...learning.guardRails, AUTO_ROLLBACK] },
  ];
  return [
    { title: 'The market', fields: [FORMAT, CURRENCY, TIME_ZONE, ...fields] },
    ...(learned ?? []),
    { title: 'Billing and records', fields: RECORDS },
    ...groups,
  ];
}

export function fieldsOf(format: ConsoleFormat): Field[] {
  return groupsOf(format).flatMap(({ fields }) => fields);
}

/** Those of every format, since a market without data can change its own. */
export const ALL_FIELDS = Object.values(FORMATS).flatMap(fieldsOf);
