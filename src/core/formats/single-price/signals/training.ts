// Trains a signal network by minibatch gradient descent, with warm-up, linear decay, input dropout and weight averaging.
import { exportNetwork } from '../../../neural/network.js';
import { add, divide } from '../../../neural/operators.js';
import { initialWeights } from '../../../neural/tensor.js';
import { Trainer } from '../../../neural/trainer.js';
import { fromMicros } from '../../../base/money.js';
import type { Random } from '../../../base/random.js';
import type { SampleRows } from '../../../samples/table.js';
import { clamp } from '../../../base/statistics.js';
import { type Cell, GIVEN_SIGNAL } from '../model/cells.js';
import type { Encoder } from '../model/encoding.js';
import type { PredictorDesign } from './predictors.js';
import { type Recipe, RECIPE_KEY, SignalModel } from '../model/signal-model.js';

export interface TrainingSet {
  samples: SampleRows;
  pricesMicros: Float64Array;
  /** The rows to learn from, ending with those nearest in time to the ones that the model will serve. */
  rows: Uint32Array;
  /** How many auctions they come from. Bids of one auction move together, so this is the weight of evidence. */
  auctionCount: number;
  /** The weights of this many runs from one start are averaged, which cancels the luck of their batches. */
  runs: number;
}

/** The batch grows with the log. Larger batches give steadier gradients, and take longer. */
const BATCH = { least: 64, most: 1_024, perRow: 1 / 24 };
/** Three passes over the rows, but enough steps for a small log to converge and few enough to bound a refit's time. */
const STEPS = { least: 300, most: 800, epochs: 3 };
/** It is high because there are so few steps. It falls to zero over the last two thirds of them. */
const LEARNING_RATE = 0.02;
/** The first gradients are poor guides, so the rate rises over this many steps. */
const WARMUP_STEPS = 10;
/** A uniform draw is raised to this power to pick a row. A lower one follows drift sooner, and uses old rows less. */
const RECENCY = 0.8;
/** Hiding some cells, and sometimes all features, teaches the network what to answer when they are missing. */
const DROPOUT = { cells: 0.1, rows: 0.01 };

export async function trainSignalModel(
  design: PredictorDesign,
  encoder: Encoder,
  training: TrainingSet,
  random: Random,
): Promise<SignalModel> {
  const { samples, pricesMicros, rows } = training;
  const priceAt = (row: number): number => fromMicros(pricesMicros[row]);
  const { signal, dataLoss, penalty, digits } = design(encoder, new Float64Array(rows).map(priceAt).sort());
  const loss = add(dataLoss, divide(penalty, training.auctionCount));
  const trainer = await Trainer.create({ loss }, initialWeights({ loss }, random));
  const batch = Math.round(clamp(rows.length * BATCH.perRow, BATCH.least, BATCH.most));
  const steps = Math.round(clamp((STEPS.epochs * rows.length) / batch, STEPS.least, STEPS.most));
  const start = trainer.save();
  const average = new Float32Array(start.values.length);
  for (let run = 0; run < training.runs; run++) {
    trainer.restore(start);
    for (let step = 0; step < steps; step++) {
      const times = new Float64Array(batch).map(() => random() ** RECENCY);
      const drawn = new Uint32Array(batch).map((_, at) => rows[Math.floor(times[at] * rows.length)]);
      const feeds = encoder.encode(
        withDropout(encoder.reader.ofSamples(samples, drawn), encoder.reader.columns, random),
      );
      // Given the time, the network need not blame drift on a feature such as the year. It always serves as of now.
      for (let at = 0; at < batch; at++) feeds.numbers[at * encoder.numbersPerRow] = 2 * times[at] - 1;
      const prices = new Float32Array(batch).map((_, at) => priceAt(drawn[at]));
      await trainer.step(
        { ...feeds, prices },
        LEARNING_RATE * Math.min(1, (step + 1) / WARMUP_STEPS, 1.5 * (1 - step / steps)),
      );
    }
    for (const [at, value] of trainer.save().values.entries()) average[at] += value / training.runs;
  }
  trainer.restore({ ...start, values: average });
  const recipe: Recipe = { columns: [...encoder.encoding], digits };
  return SignalModel.open(
    await exportNetwork({ signal }, trainer.weights, { [RECIPE_KEY]: JSON.stringify(recipe) }),
  );
}

function withDropout(cells: Cell[], columns: readonly string[], random: Random): Cell[] {
  for (let start = 0; start < cells.length; start += columns.length) {
    const hidesFeatures = random() < DROPOUT.rows;
    for (let column = 0; column < columns.length; column++) {
      if (random() < DROPOUT.cells || (hidesFeatures && columns[column] !== GIVEN_SIGNAL))
        cells[start + column] = undefined;
    }
  }
  return cells;
}
