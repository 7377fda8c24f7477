import { AMOUNT_MAX_MICROS } from '../../../core/base/money.js';

/** How much of each currency one unit of a common base buys. The base is listed too, at 1. */
export type Rates = ReadonlyMap<string, number>;

/** Converts one request's amounts to and from the market's currency, in which every auction is cleared. */
export class Converter {
  /** What came in, so that a price set by a bid or floor goes out as it was written, unharmed by two roundings. */
  private originals?: Map<string, number>;

  constructor(
    readonly marketCurrency: string,
    private readonly rates: Rates,
  ) {}

  knows(currency: string): boolean {
    return (
      currency === this.marketCurrency || (this.rates.has(currency) && this.rates.has(this.marketCurrency))
    );
  }

  /** What one unit of a currency is worth in the market's, if it has a rate. */
  rateOf(currency: string): number | undefined {
    if (currency === this.marketCurrency) return 1;
    return this.knows(currency) ? 1 / this.perMarketUnit(currency) : undefined;
  }

  /** Undefined without a rate. */
  toMarket(micros: number, currency: string): number | undefined {
    if (currency === this.marketCurrency) return micros;
    if (!this.knows(currency)) return undefined;
    const converted = Math.round(micros / this.perMarketUnit(currency));
    (this.originals ??= new Map()).set(`${currency}${converted}`, micros);
    return converted;
  }

  /** For a currency that it knows. */
  fromMarket(micros: number, currency: string, round = Math.round): number {
    if (currency === this.marketCurrency) return micros;
    // Fifteen digits shed the noise of the product, which rounding up would turn into a whole micro.
    const converted = round(Number((micros * this.perMarketUnit(currency)).toPrecision(15)));
    return this.originals?.get(`${currency}${micros}`) ?? Math.min(converted, AMOUNT_MAX_MICROS);
  }

  private perMarketUnit(currency: string): number {
    return this.rates.get(currency)! / this.rates.get(this.marketCurrency)!;
  }
}
