import Papa from 'papaparse';
import type { clientFor } from './server.js';

type Client = ReturnType<typeof clientFor>;

/** Reads a decimal string exactly. */
export function nanosOf(amount: string) {
  const [whole, fraction = ''] = amount.split('.');
  return BigInt(whole + fraction.padEnd(9, '0'));
}

export const totalNanos = (amounts: string[]) =>
  amounts.reduce((total, amount) => total + nanosOf(amount), 0n);

export const parseCsv = (text: string) =>
  Papa.parse<Record<string, string>>(text, { header: true, skipEmptyLines: true }).data;

/** Every page of a market's charges. */
export async function chargePages(client: Client, market: string, query = '') {
  const pages: any[][] = [];
  for (let after = ''; ;) {
    const { charges, next } = await client.call('GET', `${market}/charges?${query}${after}`);
    pages.push(charges);
    if (next === null) return pages;
    after = `&after=${next}`;
  }
}
