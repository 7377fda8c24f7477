import { LIMITS } from './limits.js';
import { invalid } from './problem.js';

export const MICROS_PER_UNIT = 1_000_000;
export const AMOUNT_MAX_MICROS = LIMITS.amountMax * MICROS_PER_UNIT;

/** The one way in for money. It rounds because `2.01 * 1e6` is 2009999.9999999998. */
export function toMicros(amount: number): number {
  return Math.round(amount * MICROS_PER_UNIT);
}

export function fromMicros(micros: number): number {
  return micros / MICROS_PER_UNIT;
}

/** An auction's revenue, where quantities could take a payment past an amount, or their sum past a 64-bit column. */
export function totalOfPayments(paymentsMicros: readonly number[]): bigint {
  let total = 0;
  for (const paymentMicros of paymentsMicros) {
    total += paymentMicros;
    if (paymentMicros > AMOUNT_MAX_MICROS || total > LIMITS.slotsMax * AMOUNT_MAX_MICROS) {
      const detail = `a payment above ${LIMITS.amountMax}, or a total above ${LIMITS.slotsMax} times that`;
      throw invalid(`bids would lead to ${detail}`);
    }
  }
  if (Number.isSafeInteger(total)) return BigInt(total);
  return paymentsMicros.reduce((exact, paymentMicros) => exact + BigInt(paymentMicros), 0n);
}

/** Writes a total in full, since totals outgrow doubles. `decimals` is 6 for micros and 9 for nanos. */
export function toDecimalString(total: bigint, decimals = 6): string {
  const digits = (total < 0n ? -total : total).toString().padStart(decimals + 1, '0');
  const fraction = digits.slice(-decimals).replace(/0+$/, '');
  return `${total < 0n ? '-' : ''}${digits.slice(0, -decimals)}${fraction && `.${fraction}`}`;
}

/** An impression costs a thousandth of its price, so the books are kept in billionths. */
export const NANOS_PER_MICRO = 1_000n;
export const NANOS_PER_UNIT = 1e9;

export function nanosToDecimalString(nanos: bigint | string): string {
  return toDecimalString(BigInt(nanos), 9);
}
