import { type Static, Type } from '@sinclair/typebox';
import { nanosToDecimalString } from '../../core/base/money.js';

export const Amounts = Type.Object({
  billedWins: Type.Integer({ description: 'The sales, clicks or impressions that were billed.' }),
  charged: Type.String({ description: 'What those cost.' }),
  voided: Type.String({ description: 'Negative, or "0".' }),
  refunded: Type.String({ description: 'Negative, or "0".' }),
});
export type Amounts = Static<typeof Amounts>;

/** What `CHARGE_SUMS` gives. */
export interface ChargeSums {
  billedWins: number;
  chargedNanos: string;
  voidedNanos: string;
  refundedNanos: string;
}

/** Counts are added up as doubles, which is quicker and exact below 2^53. Money never is. */
export const CHARGE_SUMS = `sum(billed_wins::float8) AS "billedWins", sum(charged_nanos) AS "chargedNanos",
  sum(voided_nanos) AS "voidedNanos", sum(refunded_nanos) AS "refundedNanos"`;

/** What `MARGIN_SUMS` gives: the exchange's part of each of the `ChargeSums`. */
export type MarginSums = Record<'chargedMarginNanos' | 'voidedMarginNanos' | 'refundedMarginNanos', string>;

export const MARGIN_SUMS = `sum(charged_margin_nanos) AS "chargedMarginNanos", sum(voided_margin_nanos) AS "voidedMarginNanos",
  sum(refunded_margin_nanos) AS "refundedMarginNanos"`;

/** The publisher's part of some charges. */
export function netSumsOf(sums: ChargeSums & MarginSums): ChargeSums {
  const less = (gross: string, margin: string): string => String(BigInt(gross) - BigInt(margin));
  return {
    billedWins: sums.billedWins,
    chargedNanos: less(sums.chargedNanos, sums.chargedMarginNanos),
    voidedNanos: less(sums.voidedNanos, sums.voidedMarginNanos),
    refundedNanos: less(sums.refundedNanos, sums.refundedMarginNanos),
  };
}

/** Holds for a row of `party_totals` with any charge, even one of 0. */
export const HAS_CHARGES = 'billed_wins > 0 OR voided_nanos > 0 OR refunded_nanos > 0';

export function addUp<Field extends string>(rows: Record<Field, string | number>[], field: Field): bigint {
  return rows.reduce((total, row) => total + BigInt(row[field]), 0n);
}

export function totalNanosOf(rows: ChargeSums[]): bigint {
  return addUp(rows, 'chargedNanos') - addUp(rows, 'voidedNanos') - addUp(rows, 'refundedNanos');
}

/** Voids and refunds have the sign of their charges, so the three amounts add up to `total`. */
export function amountsOf(rows: ChargeSums[]): Amounts & { total: string } {
  return {
    billedWins: Number(addUp(rows, 'billedWins')),
    charged: nanosToDecimalString(addUp(rows, 'chargedNanos')),
    voided: nanosToDecimalString(-addUp(rows, 'voidedNanos')),
    refunded: nanosToDecimalString(-addUp(rows, 'refundedNanos')),
    total: nanosToDecimalString(totalNanosOf(rows)),
  };
}
