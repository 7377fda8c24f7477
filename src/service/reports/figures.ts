import { MICROS_PER_UNIT, nanosToDecimalString } from '../../core/base/money.js';
import type { PriceUnit } from '../../core/billing/billing.js';
import {
  addMoments,
  type Experiment,
  type Lift,
  LIFT_AUCTIONS_MIN,
  liftAsShare,
  liftInShadow,
  liftOverHoldout,
  type Moments,
  noMoments,
} from '../../core/learning/lift.js';
import { ARM, isHeldOut, isServed, strengthOf } from '../markets/arms.js';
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

export function holdoutLiftOf(cells: Cell[]): Lift | undefined {
  const experiments = new Map<string, Experiment>();
  for (const cell of cells) {
    if (strengthOf(cell.arm) === 0) continue;
    const key = `${cell.holdoutShare} ${strengthOf(cell.arm)}`;
    const experiment = experiments.get(key) ?? { model: noMoments(), holdout: noMoments() };
    experiments.set(key, experiment);
    addMoments(
      isServed(cell.arm) ? experiment.model : experiment.holdout,
      momentsOf(cell, cell.gainMicros, cell.gainSquares),
    );
  }
  return liftOverHoldout([...experiments.values()]);
}

function shadowLiftOf(cells: Cell[]): Lift | undefined {
  const [differences, actual] = [noMoments(), noMoments()];
  for (const cell of cells.filter(({ arm }) => arm === ARM.shadow)) {
    addMoments(differences, momentsOf(cell, cell.shadowLiftMicros, cell.shadowLiftSquares));
    addMoments(actual, momentsOf(cell, cell.gainMicros, cell.gainSquares));
  }
  return liftInShadow(differences, actual.sum);
}

function gainFigures(cells: Cell[]): Pick<Figures, 'gainAtUnchangedBids' | 'gainNote'> {
  const overHoldout = holdoutLiftOf(cells);
  const lift = overHoldout ?? shadowLiftOf(cells);
  if (!lift) {
    const gainNote = cells.some(({ arm }) => arm !== ARM.noModel)
      ? `too few auctions: it takes ${LIFT_AUCTIONS_MIN} with the model and ${LIFT_AUCTIONS_MIN} in the holdout`
      : 'no auction has been cleared with a model';
    return { gainAtUnchangedBids: null, gainNote };
  }
  const { mean, low, high, modelGain } = lift;
  return {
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
