import { fromBinary } from '@bufbuild/protobuf';
import {
  type GraphProto,
  type ModelProto,
  ModelProtoSchema,
  type NodeProto,
  TensorProto_DataLocation as DataLocation,
} from 'onnx-buf';
import { LIMITS } from '../../../base/limits.js';
import { Problem } from '../../../base/problem.js';
import type { Cell } from '../model/cells.js';
import { ROWS_PER_RUN, SignalModel } from '../model/signal-model.js';

/** Operators without loops, branches or chance, whose cost follows from their operands' shapes alone. */
const OPERATORS = new Set(
  `Abs Add And ArgMax ArgMin ArrayFeatureExtractor Asinh Atan BatchNormalization Binarizer Cast CastLike CategoryMapper Ceil Celu
  Clip Concat Constant ConstantOfShape Cos CumSum Div Elu Equal Erf Exp Expand FeatureVectorizer Flatten Floor Gather
  GatherElements GatherND Gelu Gemm Greater GreaterOrEqual HardSigmoid HardSwish Identity Imputer IsInf IsNaN LabelEncoder
  LayerNormalization LeakyRelu Less LessOrEqual LinearClassifier LinearRegressor Log LogSoftmax MatMul Max Mean Min Mish Mod
  Mul Neg Normalizer Not OneHot OneHotEncoder Or Pad Pow PRelu Range Reciprocal ReduceL1 ReduceL2 ReduceLogSumExp ReduceMax
  ReduceMean ReduceMin ReduceProd ReduceSum ReduceSumSquare Relu Reshape Round Scaler Selu Shape Sigmoid Sign Sin Size Slice
  Softmax Softplus Softsign Split Sqrt Squeeze Sub Sum SVMRegressor Tanh Tile Transpose TreeEnsemble TreeEnsembleClassifier
  TreeEnsembleRegressor Unsqueeze Where Xor`.split(/\s+/),
);
const DOMAINS = new Set(['', 'ai.onnx', 'ai.onnx.ml']);

/** The operands that set the size of a result. A caller's features must not reach them. */
const SIZING_OPERANDS: Record<string, number[] | undefined> = {
  ConstantOfShape: [0],
  Expand: [1],
  OneHot: [1],
  Pad: [1],
  Range: [0, 1, 2],
  Reshape: [1],
  Slice: [1, 2, 3, 4],
  Tile: [1],
};

/** The mean of a few runs keeps one pause from refusing a file. */
const TIMED_RUNS = 3;

function refusal(why: string): Problem {
  return new Problem('invalid-model', `the signal model cannot be used: ${why}`);
}

/** Throws an `invalid-model` problem for a file that is not safe to serve. It runs the file, so keep it off the serving thread. */
export async function checkSignalModel(file: Uint8Array, cpuTimeMs: () => number): Promise<void> {
  checkGraph(graphOf(file));
  const openedAtMs = cpuTimeMs();
  const model = await SignalModel.open(file);
  if (cpuTimeMs() - openedAtMs > LIMITS.signalModelOpenMsMax)
    throw refusal(`it takes over ${LIMITS.signalModelOpenMsMax} ms to open`);

  const width = model.reader.columns.length;
  const cells: Cell[] = Array.from({ length: ROWS_PER_RUN * width }, (_, at) => (at < width ? 1 : 2));
  const answersTo = async (rows: Cell[]): Promise<number[]> => {
    const answers = await model.run(rows).catch((error: Error) => {
      throw refusal(`it fails on a test input: ${error.message.trim()}`);
    });
    if (answers.length !== rows.length / width) throw refusal('its output must have one number for each row');
    return Array.from(answers);
  };
  const together = await answersTo(cells);
  if (!together.every(Number.isFinite)) throw refusal('its output is not finite for inputs of 1 and 2');
  const [alone] = await answersTo(cells.slice(0, width));
  if (!(Math.abs(alone - together[0]) <= 1e-4 * Math.max(1, Math.abs(alone))))
    throw refusal("a row's signal must not depend on the other rows");

  const startedAtMs = cpuTimeMs();
  for (let run = 0; run < TIMED_RUNS; run++) await answersTo(cells);
  if ((cpuTimeMs() - startedAtMs) / TIMED_RUNS > LIMITS.signalModelRunMsMax)
    throw refusal(`it takes over ${LIMITS.signalModelRunMsMax} ms for ${ROWS_PER_RUN} bids`);
}

function graphOf(file: Uint8Array): GraphProto {
  let model: ModelProto | undefined;
  try {
    model = fromBinary(ModelProtoSchema, file);
  } catch {
    // Refused just below, like a file that decodes to nothing.
  }
  if (!model?.graph) throw refusal('it is not an ONNX file');
  if (model.functions.length > 0) throw refusal('it must not define functions: inline them');
  return model.graph;
}

function checkGraph({ node: nodes, input, initializer, sparseInitializer }: GraphProto): void {
  const attributes = nodes.flatMap((node) => node.attribute);
  const sparse = [
    ...sparseInitializer,
    ...attributes.flatMap((attribute) => [attribute.sparseTensor, ...attribute.sparseTensors]),
  ];
  if (sparse.some(Boolean)) throw refusal('it must not hold sparse tensors');
  const tensors = [...initializer, ...attributes.flatMap((attribute) => [attribute.t, ...attribute.tensors])];
  if (
    tensors.some(
      (tensor) => tensor && (tensor.dataLocation === DataLocation.EXTERNAL || tensor.externalData.length > 0),
    )
  )
    throw refusal('it must hold all its weights, with no external data');
  const fixed = new Set(['', ...initializer.map(({ name }) => name)]);
  const fromFeatures = new Set(input.map(({ name }) => name).filter((name) => !fixed.has(name)));
  for (const node of nodes) {
    checkNode(node, fromFeatures);
    if (!node.input.every((name) => fixed.has(name) || fromFeatures.has(name)))
      throw refusal('its nodes must be in topological order');
    const carriesFeatures =
      !['Shape', 'Size'].includes(node.opType) && node.input.some((name) => fromFeatures.has(name));
    for (const name of node.output) if (name !== '') (carriesFeatures ? fromFeatures : fixed).add(name);
  }
}

function checkNode({ opType, domain, input, attribute }: NodeProto, fromFeatures: Set<string>): void {
  if (
    !DOMAINS.has(domain) ||
    !OPERATORS.has(opType) ||
    attribute.some(({ g, graphs }) => g || graphs.length > 0)
  )
    throw refusal(`the operator ${opType.slice(0, 100)} is not allowed`);
  if (SIZING_OPERANDS[opType]?.some((operand) => fromFeatures.has(input[operand])))
    throw refusal(`the size of what ${opType} returns must not depend on a feature's value`);
}
