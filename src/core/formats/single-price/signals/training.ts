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

export interface Lesson {
  samples: SampleRows;
  pricesMicros: Float64Array;
  /** The rows to learn from, ending with those nearest in time to the ones that the model will serve. */
  rows: Uint32Array;
  /** How many auctions they come from. Bids of one auction move together, so this is the weight of evidence. */
  auctionCount: number;
  /** The weights of this many runs from one start are averaged, which cancels the luck of their batches. */
  runs: number;
}

const BATCH = { least: 64, most: 1_024, perRow: 1 / 24 };
const STEPS = { least: 300, most: 800 };
const RATE = 0.02;
const WARMING_STEPS = 10;
/** Draws lean towards recent rows: the power that a uniform draw is raised to. */
const RECENCY = 0.8;
/** Hiding some cells, and sometimes all features, teaches the network what to answer when they are missing. */
const HIDDEN = { cells: 0.1, rows: 0.01 };

export async function trainSignalModel(
  design: PredictorDesign,
  encoder: Encoder,
  lesson: Lesson,
  random: Random,
): Promise<SignalModel> {
  const { samples, pricesMicros, rows } = lesson;
  const priceAt = (row: number): number => fromMicros(pricesMicros[row]);
  const { signal, misfit, penalty, digits } = design(encoder, new Float64Array(rows).map(priceAt).sort());
  const loss = add(misfit, divide(penalty, lesson.auctionCount));
  const trainer = await Trainer.create({ loss }, initialWeights({ loss }, random));
  const batch = Math.round(clamp(rows.length * BATCH.perRow, BATCH.least, BATCH.most));
  const steps = Math.round(clamp((3 * rows.length) / batch, STEPS.least, STEPS.most));
  const start = trainer.save();
  const average = new Float32Array(start.values.length);
  for (let run = 0; run < lesson.runs; run++) {
    trainer.restore(start);
    for (let step = 0; step < steps; step++) {
      const times = new Float64Array(batch).map(() => random() ** RECENCY);
      const drawn = new Uint32Array(batch).map((_, at) => rows[Math.floor(times[at] * rows.length)]);
      const feeds = encoder.encode(
        withGaps(encoder.reader.ofSamples(samples, drawn), encoder.reader.columns, random),
      );
      // Given the time, the network need not blame drift on a feature such as the year. It always serves as of now.
      for (let at = 0; at < batch; at++) feeds.numbers[at * encoder.numbersPerRow] = 2 * times[at] - 1;
      const prices = new Float32Array(batch).map((_, at) => priceAt(drawn[at]));
      await trainer.step(
        { ...feeds, prices },
        RATE * Math.min(1, (step + 1) / WARMING_STEPS, 1.5 * (1 - step / steps)),
      );
    }
    for (const [at, value] of trainer.save().values.entries()) average[at] += value / lesson.runs;
  }
  trainer.restore({ ...start, values: average });
  const recipe: Recipe = { columns: [...encoder.encoding], digits };
  return SignalModel.open(
    await exportNetwork({ signal }, trainer.weights, { [RECIPE_KEY]: JSON.stringify(recipe) }),
  );
}

function withGaps(cells: Cell[], columns: readonly string[], random: Random): Cell[] {
  for (let start = 0; start < cells.length; start += columns.length) {
    const hidesFeatures = random() < HIDDEN.rows;
    for (let column = 0; column < columns.length; column++) {
      if (random() < HIDDEN.cells || (hidesFeatures && columns[column] !== GIVEN_SIGNAL))
        cells[start + column] = undefined;
    }
  }
  return cells;
}
