export const NOTHING = '–';

function formatted(value: number | string, options: Intl.NumberFormatOptions): string {
  // A total arrives as a decimal string, which Intl reads exactly.
  return new Intl.NumberFormat('en', options).format(value as number);
}

/** Three digits of what is small. */
function precisionFor(value: number): Intl.NumberFormatOptions {
  const size = Math.abs(value);
  return size > 0 && size < 1
    ? { maximumFractionDigits: Math.min(12, 2 - Math.floor(Math.log10(size))) }
    : {};
}

export function formatNumber(value: number): string {
  return formatted(value, { maximumFractionDigits: 2, ...precisionFor(value) });
}

export function formatMoney(amount: number | string, currency: string): string {
  const size = Math.abs(Number(amount));
  const digits = size >= 10_000 ? { maximumFractionDigits: 0 } : precisionFor(size);
  return formatted(amount, { style: 'currency', currency, ...digits });
}

export function formatAxisMoney(amount: number, currency: string): string {
  const digits: Intl.NumberFormatOptions =
    Math.abs(amount) >= 1000
      ? { notation: 'compact', maximumSignificantDigits: 4 }
      : { trailingZeroDisplay: 'stripIfInteger', ...precisionFor(amount) };
  return formatted(amount, { style: 'currency', currency, currencyDisplay: 'narrowSymbol', ...digits });
}

export function formatPrice(amount: number | string, currency: string): string {
  return formatted(amount, { style: 'currency', currency, maximumFractionDigits: 9 });
}

export function formatShare(share: number | null, signDisplay: 'auto' | 'exceptZero' = 'auto'): string {
  if (share === null) return NOTHING;
  return formatted(share, { style: 'percent', minimumFractionDigits: 1, signDisplay });
}

export function formatChange(share: number | null): string {
  return formatShare(share, 'exceptZero');
}

export function formatReturn(salesPerSpend: number | null | undefined): string {
  return typeof salesPerSpend === 'number' ? `${formatNumber(salesPerSpend)}×` : NOTHING;
}

export function formatTime(time: string | Date): string {
  return new Date(time).toLocaleString('en-GB', { dateStyle: 'medium', timeStyle: 'medium' });
}

/** A date such as `2027-03-01` is the market's, so the reader's time zone must not move it. */
export function formatDate(date: string): string {
  return new Date(date).toLocaleDateString('en-GB', { dateStyle: 'medium', timeZone: 'UTC' });
}

export function counted(count: number, noun: string): string {
  return `${formatNumber(count)} ${noun}${count === 1 ? '' : 's'}`;
}

export function listed(names: string[]): string {
  return new Intl.ListFormat('en-GB').format(new Set(names));
}

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** Turns one of the service's messages into a sentence. */
export function sentence(text: string): string {
  return capitalised(text) + (/[.?!]$/.test(text) ? '' : '.');
}

/** Turns a code such as `below-floor` into words. */
export function words(code: string): string {
  return capitalised(code.replaceAll('-', ' '));
}

/** Turns a name such as `maxReserve` into words. */
export function spaced(name: string): string {
  return name.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);
}

export function modelName(version: number | null): string {
  return version ? `Model ${version}` : 'No model';
}
