import { type Field, type FieldGroup, FLOOR, PRICE_STEP } from '../../shared/fields.js';
import { formatPrice } from '../../shared/text.js';

export const FIELDS: Field[] = [
  {
    name: 'priceUnit',
    label: 'A price buys',
    description: 'It decides when a win is billed. Fixed once there is data.',
    input: [
      ['sale', 'One sale'],
      ['click', 'One click'],
      ['thousand', 'A thousand impressions'],
    ],
  },
  FLOOR,
  PRICE_STEP,
];

export const GUARD_RAILS: Field[] = [
  {
    name: 'maxReserve',
    label: 'Highest reserve',
    description: 'No learned reserve goes above it.',
    input: 'money',
    placeholder: 'No limit',
    check: ({ maxReserve, floor = 0, currency }) =>
      (maxReserve ?? Infinity) < floor && `Must be at least the floor of ${formatPrice(floor, currency!)}.`,
  },
  {
    name: 'minSellThrough',
    label: 'Lowest sell-through',
    description: 'New models must fill at least this share of slots.',
    input: 'percent',
    rules: { max: 1 },
    placeholder: 'No limit',
  },
];

const CAMPAIGNS: Field[] = [
  {
    name: 'attributionDays',
    label: 'Credit a purchase to a click for',
    description: 'A later purchase does not count towards the sales of the campaign.',
    input: 'whole',
    rules: { min: 1, suffix: 'days' },
    placeholder: '7',
  },
  {
    name: 'prepaid',
    label: 'Sellers must pay in advance',
    description: 'A campaign then runs only while its seller has a balance, which you top up under Billing.',
    input: 'switch',
  },
];

const EXCHANGE: Field[] = [
  {
    name: 'exchangeDomain',
    label: "Your exchange's domain",
    description: 'Partners see it in the supply chain of each request. Such as exchange.example.',
    input: 'text',
    placeholder: 'None',
    check: ({ exchangeDomain }) =>
      /[^a-z0-9.-]/.test(exchangeDomain ?? '') &&
      'Write only the domain, in lower case, such as exchange.example.',
  },
  {
    name: 'publicUrl',
    label: 'Public address',
    description: 'Where browsers reach Outcry to report an impression. Such as https://ads.example.com.',
    input: 'text',
    placeholder: 'The address that the caller used',
    check: ({ publicUrl, impressionTrackers = false }) =>
      impressionTrackers && !publicUrl && 'Fill this in, since impression trackers need it.',
  },
  {
    name: 'impressionTrackers',
    label: 'Add impression trackers',
    description: 'Each winning ad then reports by itself that it was shown.',
    input: 'switch',
  },
  {
    name: 'publicFloors',
    label: 'Publish the Prebid floors file',
    description: 'Anybody can then read it without a key, as web pages need to.',
    input: 'switch',
  },
];

export const GROUPS: FieldGroup[] = [
  { title: 'Campaigns', fields: CAMPAIGNS },
  {
    title: 'Exchange and privacy',
    about:
      'Privacy signals, such as GDPR consent and US opt-outs, are always honoured, so they have no switch. What one partner may be sent is set with that partner.',
    fields: EXCHANGE,
  },
];
