import { type Static, Type } from '@sinclair/typebox';
import { type Feeds, Network, type Port, readNetwork } from '../../../neural/network.js';
import { LIMITS } from '../../../base/limits.js';
import { messageOf, Problem } from '../../../base/problem.js';
import { FEATURE_PREFIX, normalName, type SampleRows, type Samples } from '../../../samples/table.js';
import { checkerFor, Closed } from '../../../base/schema.js';
import { type Cell, CellReader, type Described, GIVEN_SIGNAL, rowRange } from './cells.js';
import { ColumnEncoding, Encoder } from './encoding.js';

/** The key, in a learned file's metadata, of how its inputs are made. So the file alone is the whole model. */
export const RECIPE_KEY = 'outcry.signal';
/** Bounds the time for which one run holds the thread. */
export const ROWS_PER_RUN = 512;

const Recipe = Closed({
  columns: Type.Array(ColumnEncoding, { minItems: 1 }),
  digits: Type.Integer({ minimum: 1, maximum: 9 }),
});
export type Recipe = Static<typeof Recipe>;

const checkRecipe = checkerFor(Recipe);

const numberOr =
  (missing: number) =>
  (cell: Cell): number =>
    typeof cell === 'number' ? cell : missing;
const wholeOf = (cell: Cell): number => (Number.isSafeInteger(cell) ? Number(cell) : -1);

/** How a user's model is given one column, by the type of its input. */
const FEEDERS: Record<string, (cells: Cell[]) => Feeds[string]> = {
  float32: (cells) => new Float32Array(cells.map(numberOr(NaN))),
  float64: (cells) => new Float64Array(cells.map(numberOr(NaN))),
  int32: (cells) => new Int32Array(cells.map(wholeOf)),
  int64: (cells) => new BigInt64Array(cells.map((cell) => BigInt(wholeOf(cell)))),
  string: (cells) => cells.map((cell) => String(cell ?? '')),
};

/** An ONNX file that turns what is known before bidding into a signal. It is never shown a price. */
export class SignalModel {
  private constructor(
    readonly file: Uint8Array,
    private readonly network: Network,
    readonly reader: CellReader,
    private readonly feedsOf: (cells: Cell[]) => Feeds,
    /** Only a learned model has one. */
    readonly recipe?: Recipe,
  ) {}

  /** Throws an `invalid-model` problem for a file that does not have the inputs and output of a signal model. */
  static async open(file: Uint8Array): Promise<SignalModel> {
    try {
      const network = await Network.open(file);
      const [output, ...others] = network.outputs;
      if (!output || others.length > 0 || !output.type.startsWith('float') || output.type === 'float16')
        throw new Error('it must have one output, of floats or doubles');
      const isLearned = network.inputs.some(({ name }) => name === 'levels');
      const recipeJson = isLearned && (await readNetwork(file)).metadata.get(RECIPE_KEY);
      if (recipeJson) {
        const recipe = checkRecipe(JSON.parse(recipeJson));
        const encoder = new Encoder(recipe.columns);
        return new SignalModel(file, network, encoder.reader, (cells) => encoder.encode(cells), recipe);
      }
      const { inputs } = network;
      if (inputs.length === 0 || inputs.length > LIMITS.featuresPerBidMax)
        throw new Error(`it must have from 1 to ${LIMITS.featuresPerBidMax} inputs`);
      const reader = new CellReader(inputs.map(columnOf));
      return new SignalModel(file, network, reader, (cells) => columnFeeds(inputs, cells));
    } catch (cause) {
      throw new Problem('invalid-model', `the signal model cannot be used: ${messageOf(cause).trim()}`, {
        cause,
      });
    }
  }

  /** A signal for each bid of each auction. Bids that say nothing of their own share one row. */
  async ofAuctions(
    auctions: readonly (Described & { bids: readonly Described[] })[],
  ): Promise<Float64Array[]> {
    const { reader } = this;
    const cells: Cell[] = [];
    const rowOfBid: number[] = [];
    let rowCount = 0;
    for (const auction of auctions) {
      const common: Cell[] = [];
      reader.append(common, auction);
      let commonRow = -1;
      for (const bid of auction.bids) {
        const isPlain = bid.signal === undefined && bid.features === undefined;
        if (isPlain && commonRow >= 0) {
          rowOfBid.push(commonRow);
          continue;
        }
        if (isPlain) commonRow = rowCount;
        reader.append(cells, bid, common);
        rowOfBid.push(rowCount++);
      }
    }
    const width = reader.columns.length;
    const ofRows = await this.inRuns(rowCount, (from, to) =>
      to - from === rowCount ? cells : cells.slice(from * width, to * width),
    );
    const ofBids = new Float64Array(rowOfBid.length).map((_, bid) => ofRows[rowOfBid[bid]]);
    let next = 0;
    return auctions.map(({ bids }) => ofBids.subarray(next, (next += bids.length)));
  }

  ofSamples(samples: SampleRows): Promise<Float64Array> {
    return this.inRuns(samples.rowCount, (from, to) => this.reader.ofSamples(samples, rowRange(from, to)));
  }

  /** The model's answers as they are. It throws if the model fails. */
  async run(cells: Cell[]): Promise<ArrayLike<number>> {
    return (await this.network.run(this.feedsOf(cells)))[this.network.outputs[0].name];
  }

  private async inRuns(
    rowCount: number,
    cellsOf: (from: number, to: number) => Cell[],
  ): Promise<Float64Array> {
    const signals = new Float64Array(rowCount);
    const digits = this.recipe?.digits;
    for (let from = 0; from < rowCount; from += ROWS_PER_RUN) {
      const to = Math.min(from + ROWS_PER_RUN, rowCount);
      const answers = await this.runSafely(cellsOf(from, to));
      for (let row = from; row < to; row++) {
        const answer = answers[row - from];
        signals[row] = !Number.isFinite(answer) ? NaN : digits ? toDigits(answer, digits) : answer;
      }
    }
    return signals;
  }

  /** A row that a user's model fails on has no signal, and the rows beside it are unharmed. */
  private async runSafely(cells: Cell[]): Promise<ArrayLike<number>> {
    const width = this.reader.columns.length;
    const rowCount = cells.length / width;
    try {
      // A lone row would take another matrix kernel, which rounds differently.
      return await this.run(rowCount === 1 ? [...cells, ...cells] : cells);
    } catch {
      if (rowCount === 1) return [NaN];
      const answers: number[] = [];
      for (let row = 0; row < rowCount; row++)
        answers.push((await this.runSafely(cells.slice(row * width, (row + 1) * width)))[0]);
      return answers;
    }
  }
}

export function withSignals(samples: Samples, signals: Float64Array): Samples {
  return { ...samples, numbers: new Map(samples.numbers).set(GIVEN_SIGNAL, signals) };
}

/** The samples as the reserves see them: with the model's signals, if there is a model. */
export async function signalledBy(model: SignalModel | undefined, samples: Samples): Promise<Samples> {
  return model ? withSignals(samples, await model.ofSamples(samples)) : samples;
}

const POWERS_OF_TEN = Array.from({ length: 61 }, (_, power) => Number(`1e${power}`));

/** Recovers a decimal price from a float, and hides the last bits, which may differ between processors. */
function toDigits(value: number, digits: number): number {
  if (!(value > 0)) return value;
  const shift = digits - 1 - Math.floor(Math.log10(value));
  const power = POWERS_OF_TEN[Math.abs(shift)];
  return shift >= 0 ? Math.round(value * power) / power : Math.round(value / power) * power;
}

function columnOf({ name, type, shape }: Port): string {
  const [rows, ...rest] = shape;
  const column = normalName(name);
  if (column === 'price')
    throw new Error("it must not have a price input: a bid's price never reaches its own signal");
  if (!Object.hasOwn(FEEDERS, type))
    throw new Error(`input ${name} must be of type ${Object.keys(FEEDERS).join(', ')}`);
  if (typeof rows !== 'string' || rest.length > 1 || (rest[0] ?? 1) !== 1)
    throw new Error(
      `input ${name} must have the shape [N] or [N, 1] for any N: give each feature an input of its name`,
    );
  return column === GIVEN_SIGNAL ? column : FEATURE_PREFIX + column;
}

function columnFeeds(inputs: readonly Port[], cells: Cell[]): Feeds {
  const feeds: Feeds = Object.create(null);
  for (const [column, { name, type }] of inputs.entries()) {
    const own: Cell[] = [];
    for (let at = column; at < cells.length; at += inputs.length) own.push(cells[at]);
    feeds[name] = FEEDERS[type](own);
  }
  return feeds;
}
