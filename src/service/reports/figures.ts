import { MICROS_PER_UNIT, NANOS_PER_UNIT, nanosToDecimalString } from '../../core/base/money.js';
import { addToGroup } from '../../core/base/groups.js';
import type { PriceUnit } from '../../core/billing/billing.js';
import { billedExperiment, billingRate, gainsAt, type Sales } from '../../core/billing/billed-gains.js';
import {
  addMoments,
  type Moments,
  type Lift,
  LIFT_AUCTIONS_MIN,
  liftAsShare,
  liftInShadow,
  liftOverHoldout,
  noMoments,
  scaledMoments,
} from '../../core/learning/lift.js';
import { ARM, isHeldOut, isServed, isUnderModel, strengthOf } from '../markets/arms.js';
import type { Figures } from './report.dto.js';

/** The totals of auctions that share an arm and the settings that bear on a report. */
export interface Cell {
  arm: number;
  priceUnit: PriceUnit;
  holdoutShare: number;
  auctions: number;
  sold: number;
  clearedNanos: string;
  billedNanos: string;
  paidNanos: number;
  costNanos: number;
  gainMicros: number;
  gainSquares: number;
  shadowLiftMicros: number;
  shadowLiftSquares: number;
}

function momentsOf(cell: Cell, sumMicros: number, squares: number): Moments {
  // An auction priced by the thousand sells one impression.
  const scale = (cell.priceUnit === 'thousand' ? 1 / 1000 : 1) / MICROS_PER_UNIT;
  return { count: cell.auctions, sum: sumMicros * scale, squares: squares * scale ** 2 };
}

function salesOf(cells: Cell[]): Sales {
  const sales = {
    gains: noMoments(),
    sold: 0,
    cleared: 0,
    paid: 0,
    cost: 0,
    isByClick: cells[0]?.priceUnit === 'click',
  };
  for (const cell of cells) {
    addMoments(sales.gains, momentsOf(cell, cell.gainMicros, cell.gainSquares));
    sales.sold += cell.sold;
    sales.cleared += Number(cell.clearedNanos) / NANOS_PER_UNIT;
    sales.paid += cell.paidNanos / NANOS_PER_UNIT;
    sales.cost += cell.costNanos / NANOS_PER_UNIT;
  }
  return sales;
}

export function holdoutLiftOf(cells: Cell[]): Lift | undefined {
  const experiments = new Map<string, Cell[]>();
  for (const cell of cells)
    if (strengthOf(cell.arm) > 0)
      addToGroup(experiments, `${cell.holdoutShare} ${strengthOf(cell.arm)}`, cell);
  return liftOverHoldout(
    [...experiments.values()].map((both) =>
      billedExperiment(
        salesOf(both.filter(({ arm }) => isServed(arm))),
        salesOf(both.filter(({ arm }) => !isServed(arm))),
        salesOf(both),
      ),
    ),
  );
}

function shadowLiftOf(cells: Cell[]): Lift | undefined {
  const shadowed = cells.filter(({ arm }) => arm === ARM.shadow);
  const [differences, actual] = [noMoments(), salesOf(shadowed)];
  for (const cell of shadowed)
    addMoments(differences, momentsOf(cell, cell.shadowLiftMicros, cell.shadowLiftSquares));
  // The model's own wins were never billed, so they count at the rate of those that were.
  const rate = actual.paid > 0 ? billingRate(actual) : 1;
  return liftInShadow(scaledMoments(differences, rate), gainsAt(actual, rate).sum);
}

function gainFigures(cells: Cell[]): Pick<Figures, 'gainAtUnchangedBids' | 'gainNote'> {
  const overHoldout = holdoutLiftOf(cells);
  const lift = overHoldout ?? shadowLiftOf(cells);
  if (!lift) {
    const gainNote = cells.some(({ arm }) => isUnderModel(arm))
      ? `too few auctions: it takes ${LIFT_AUCTIONS_MIN} with the model and ${LIFT_AUCTIONS_MIN} in the holdout, not counting days off`
      : 'none of these auctions was cleared with a model';
    return { gainAtUnchangedBids: null, gainNote };
  }
  const { mean, low, high, modelGain } = lift;
  const { cleared, paid } = salesOf(cells.filter(({ arm }) => isUnderModel(arm)));
  return {
    gainNote:
      cleared > 0 && paid <= 0 ? 'nothing has been billed, so this is the gain that was expected' : undefined,
    gainAtUnchangedBids: {
      measuredBy: overHoldout ? 'holdout' : 'shadow',
      perAuction: { estimate: mean, low, high },
      share: {
        estimate: liftAsShare(mean, modelGain),
        low: liftAsShare(low, modelGain),
        high: liftAsShare(high, modelGain),
      },
    },
  };
}

export function figuresOf(cells: Cell[]): Figures {
  let [auctions, sold, holdoutAuctions, clearedNanos, billedNanos] = [0, 0, 0, 0n, 0n];
  for (const cell of cells) {
    auctions += cell.auctions;
    sold += cell.sold;
    holdoutAuctions += isHeldOut(cell.arm) ? cell.auctions : 0;
    clearedNanos += BigInt(cell.clearedNanos);
    billedNanos += BigInt(cell.billedNanos);
  }
  return {
    auctions,
    sold,
    sellThrough: auctions > 0 ? sold / auctions : null,
    holdoutAuctions,
    clearedRevenue: nanosToDecimalString(clearedNanos),
    billedRevenue: nanosToDecimalString(billedNanos),
    ...gainFigures(cells),
  };
}
