import type { Answer } from '../../shared/api.js';
import { formatMoney, formatNumber, formatPrice, formatShare, NOTHING } from '../../shared/text.js';

export const ROUTE = '/v1/autobidders/{name}';

export type Autobidder = Answer<'/v1/autobidders'>['autobidders'][number];

export const LABELS = {
  budget: 'Budget',
  rounds: 'Rounds to spread it over',
  maxUnits: 'Most units in a round',
  maxValue: 'Most that a unit is worth',
  priceStep: 'Price step',
  minPrice: 'Lowest price',
  alpha: 'Weight on cost',
  feedback: 'After a round it is told',
  retentionDays: 'Keep finished rounds for',
  kafka: 'Auctions from Kafka may use it',
} as const;

export const FEEDBACK = { full: 'The prices that would have won', bandit: 'Only how many units it won' };

export const moneyOf = ({ currency = 'USD' }: Autobidder, amount: number | null | undefined): string =>
  typeof amount === 'number' ? formatMoney(amount, currency) : NOTHING;

export const priceOf = ({ currency = 'USD' }: Autobidder, amount: number): string =>
  formatPrice(amount, currency);

export const roundsOf = ({ roundsSettled, rounds }: Autobidder): string =>
  `${formatNumber(roundsSettled)} of ${formatNumber(rounds)}`;

export const paceOf = ({ spent, planned }: Autobidder): string =>
  formatShare(planned ? spent / planned : null);
