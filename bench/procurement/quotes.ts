/** Large tenders with terms, in which every supplier quotes for every lot. */
import { randomIndex, seededRandom } from '../../dist/core/base/random.js';
import { sum } from '../../dist/core/base/statistics.js';
import type { ProcurementRequest } from '../../dist/core/formats/procurement/mechanisms/request.js';

export interface Shape {
  /** Half of the bids can supply only part of their lot. */
  capacities?: boolean;
  supplierCharges?: boolean;
  /** Each supplier also offers five lots as a package, at 8% under its prices. */
  packages?: boolean;
  maxSuppliers?: number;
  maxShare?: number;
}

export const SHAPES: Record<string, Shape> = {
  'terms on each bid': { capacities: true },
  'supplier charges': { supplierCharges: true },
  'at most 5 suppliers': { supplierCharges: true, maxSuppliers: 5 },
  'charges and capacities': { supplierCharges: true, capacities: true },
  'at most 5, with capacities': { supplierCharges: true, capacities: true, maxSuppliers: 5 },
  'packages and capacities': { supplierCharges: true, capacities: true, packages: true },
  'a share of 20%': { supplierCharges: true, maxShare: 0.2 },
};

const cents = (amount: number) => Number(amount.toFixed(2));

/** Suppliers differ by up to 20% overall, and by up to 20% more from lot to lot. */
export function quotedTender(
  supplierCount: number,
  lotCount: number,
  shape: Shape,
  seed: number,
): ProcurementRequest {
  const random = seededRandom(seed);
  const lots = Array.from({ length: lotCount }, (_, at) => ({
    id: `lot ${at}`,
    quantity: 100 * (1 + randomIndex(random, 20)),
    maxUnitPrice: cents(4 + 36 * random()),
  }));
  const quotes = Array.from({ length: supplierCount }, (_, at) => {
    const [level, supplierCharge] = [1 + 0.2 * random(), 100 * (5 + randomIndex(random, 20))];
    return lots.map(({ id, quantity, maxUnitPrice }) => {
      const price = cents(0.5 * maxUnitPrice * level * (1 + 0.2 * random()));
      const tenths = (least: number, count: number) => (quantity / 10) * (least + randomIndex(random, count));
      return {
        bidder: `supplier ${at}`,
        lot: id,
        price,
        minQuantity: tenths(1, 3),
        fixedCharge: 10 * randomIndex(random, 15),
        ...(random() < 0.3 && { discounts: [{ minQuantity: tenths(5, 4), price: cents(0.95 * price) }] }),
        ...(shape.capacities && random() < 0.5 && { capacity: tenths(4, 6) }),
        ...(shape.supplierCharges && { supplierCharge }),
      };
    });
  });
  const packages = (shape.packages ? quotes : []).flatMap((own) => {
    const first = randomIndex(random, lotCount - 4);
    const parts = own.slice(first, first + 5);
    const lumpSum = cents(0.92 * sum(parts.map(({ price }, at) => price * lots[first + at].quantity)));
    return parts.map(({ bidder, lot }, at) => ({
      bidder,
      lot,
      package: 'five',
      ...(at === 0 && { lumpSum }),
    }));
  });
  const bids = [...quotes.flat(), ...packages];
  return { id: `tender ${seed}`, lots, bids, maxSuppliers: shape.maxSuppliers, maxShare: shape.maxShare };
}
