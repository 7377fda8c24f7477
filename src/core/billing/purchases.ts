import { type Static, Type } from '@sinclair/typebox';
import { LIMITS } from '../base/limits.js';
import { AMOUNT_MAX_MICROS, toMicros } from '../base/money.js';
import { invalid, Problem } from '../base/problem.js';
import { Amount, checkerFor, Closed, Described, Id, Label, OneOf, Positive } from '../base/schema.js';

/** How long after a click a purchase is attributed to it, unless a market says otherwise. */
export const ATTRIBUTION_DAYS = 7;

export const Purchase = Closed({
  id: Described(Id, 'A repeated id is answered as before.'),
  type: OneOf(['purchase']),
  user: Described(Label, 'As it was given in auctions.'),
  items: Type.Array(
    Closed({
      id: Label,
      quantity: Type.Optional(Described(Positive, 'Default 1.')),
      price: Described(Amount, 'Of one unit.'),
    }),
    { minItems: 1, maxItems: LIMITS.itemsPerPurchaseMax },
  ),
});
export type Purchase = Static<typeof Purchase>;

const checkFields = checkerFor(Purchase);

export function checkedPurchase(body: unknown): Purchase {
  const purchase = checkFields(body);
  let totalMicros = 0;
  for (const micros of salesMicrosByItem(purchase).values()) totalMicros += micros;
  if (totalMicros > AMOUNT_MAX_MICROS) throw invalid(`items add up to more than ${LIMITS.amountMax}`);
  return purchase;
}

/** Takes the events of one request, of any type and before they are checked, since checking them takes time too. */
export function checkPurchasedItems(events: readonly unknown[]): void {
  const most = LIMITS.purchasedItemsPerRequestMax;
  let count = 0;
  for (const event of events) {
    const { items } = Object(event);
    if (Array.isArray(items)) count += items.length;
  }
  if (count > most)
    throw new Problem('too-large', `the purchases have more than ${most} items in all: send fewer at once`);
}

/** An item that is listed twice is one sale. */
export function salesMicrosByItem({ items }: Purchase): Map<string, number> {
  const sales = new Map<string, number>();
  for (const { id, quantity = 1, price } of items)
    sales.set(id, (sales.get(id) ?? 0) + Math.round(quantity * toMicros(price)));
  return sales;
}
