/** The rules of a tender in words, for a reader who has nothing but the award. */
import { LIMITS } from '../../core/base/limits.js';
import { attributesOf, type NamedAttribute } from '../../core/formats/procurement/mechanisms/lots.js';
import { pricePercentOf, priceScoreOf } from '../../core/formats/procurement/mechanisms/points.js';
import type {
  ProcurementRequest,
  ProcurementSettings,
} from '../../core/formats/procurement/mechanisms/request.js';
import { present } from './table.js';

type Lot = ProcurementRequest['lots'][number];

const BY_SCORE = 'Each lot is filled from the best score down.';
const THRESHOLD =
  'A unit is paid its threshold, the highest price at which its supplier would still have got it';
const BY_VIRTUAL_COST = `${BY_SCORE} A score includes an information rent, which rises with the price. ${THRESHOLD}, up to the cap.`;
const RULES: Record<string, string> = {
  'first-best': `${BY_SCORE} Suppliers are paid as quoted.`,
  'capped-scoring-vcg': `${BY_SCORE} ${THRESHOLD}, up to the cap.`,
  'scoring-vcg': `${BY_SCORE} ${THRESHOLD}, even above the cap.`,
  'price-vcg': `Each lot is filled from the lowest price up. ${THRESHOLD}, up to the cap.`,
  myerson: BY_VIRTUAL_COST,
  'virtual-costs': BY_VIRTUAL_COST,
  network: 'A trained network set the quantities, and a price between each quote and the cap.',
};
const TIES =
  'Equal scores go to the better attributes, and then by a hash of the tender id and the supplier.';
const SOLVED =
  'Lots with minimum orders, charges, discounts, lump sums, packages or limits on suppliers are instead awarded as a whole';
const SOLVED_AS_QUOTED = `${SOLVED}: of the awards that buy the most units within the caps, the one that costs least, attributes included.`;
const SOLVED_BY_VCG = `${SOLVED}, at the least cost, attributes included. There a unit left unfilled costs the cap, with the best attributes among the quotes that have terms or, where suppliers are limited, among all. A supplier is paid its quotes, plus what the best award without it would cost more. A quote with still better attributes stays in that award, at the cap.`;
const SOLVED_TIES =
  'The award was proven optimal. Among equal ones the solver chose, given the suppliers in the order of that hash.';

export function ruleOf(mechanism: string, hasTerms: boolean): string {
  const solved = hasTerms ? [mechanism === 'first-best' ? SOLVED_AS_QUOTED : SOLVED_BY_VCG, SOLVED_TIES] : [];
  return [`${mechanism}: ${RULES[mechanism]}`, ...(mechanism === 'network' ? [] : [TIES]), ...solved].join(
    ' ',
  );
}

function weightOf({
  name,
  percent,
  best,
  worst,
  better,
  weight,
  target,
  curve,
}: NamedAttribute): string | false {
  if (better)
    return `${name} ${percent}%, by ${better === 'more' ? "its value over the lot's highest" : "the lot's lowest over its value"}`;
  if (percent) return `${name} ${percent}%, evenly from none at ${worst} to all at ${best}`;
  const distance = `(${name} - ${target})`;
  return weight !== 0 && `${weight} × ${curve === 'linear' ? distance : `√|${distance}|`}`;
}

export function weightsOf(settings: ProcurementSettings): string {
  const [weights, pricePercent] = [
    present<string>(attributesOf(settings).map(weightOf)),
    pricePercentOf(settings),
  ];
  if (pricePercent === 100)
    return `Score = ${['price for a unit, with any fixed charge', ...weights].join(' + ')}. The lowest is best.`;
  const isRatio = priceScoreOf(settings) === 'ratio';
  const price = `price ${pricePercent}%, ${isRatio ? "by the lot's lowest over its own" : 'evenly from none at the cap to all at 0'}`;
  return `Points out of 100: ${[price, ...weights].join('; ')}. The most is best. The score is the same in money, at ${pricePercent} points to ${isRatio ? 'the lowest price' : 'the cap'}.`;
}

/** Null where there is none. */
export function capOf({ maxUnitPrice = Infinity }: Lot, settings: ProcurementSettings): number | null {
  const cap = Math.min(maxUnitPrice, settings.maxUnitPrice);
  return cap < LIMITS.amountMax ? cap : null;
}

export function supplierLimitsOf(
  { maxSuppliers, maxShare }: Pick<Lot, 'maxSuppliers' | 'maxShare'>,
  scope: string,
): string[] {
  return present<string>([
    maxSuppliers !== undefined &&
      `at most ${maxSuppliers} supplier${maxSuppliers > 1 ? 's' : ''} in ${scope}`,
    maxShare !== undefined &&
      `at most ${Number((100 * maxShare).toPrecision(12))}% of ${scope}'s units for one supplier`,
  ]);
}

export function constraintsOf(request: ProcurementRequest, settings: ProcurementSettings): string[] {
  const limits = attributesOf(settings).flatMap(({ name, min, max }) =>
    present<string>([
      min !== undefined && `${name} at least ${min}`,
      max !== undefined && `${name} at most ${max}`,
    ]),
  );
  return [...limits, ...supplierLimitsOf(request, 'the tender')];
}
