import { type Random, randomNormal } from '../base/random.js';

/** A fixed size, or the name of one that is known only when the graph runs, such as `batch`. */
export type Dimension = number | string;
export type Shape = readonly Dimension[];

/** Values by tensor name, in row-major order. */
export type Weights = Record<string, Float32Array>;

export interface Operation {
  kind: 'operation';
  /** An ONNX operator. */
  operator: string;
  operands: readonly Tensor[];
  attributes?: Record<string, number | readonly number[] | string>;
  /** One operand's gradient, given the result's. Without it, no gradient flows through. */
  backward?(gradient: Tensor, operand: number, result: Tensor): Tensor;
}

/** A node of a graph. It holds no numbers, and says only how to compute them. */
export type Tensor = { shape: Shape } & (
  | { kind: 'input'; name: string; type: 'float32' | 'int32' }
  | { kind: 'weight'; name: string; start: WeightStart }
  | { kind: 'constant'; values: Float32Array | BigInt64Array }
  | Operation
);

/** A weight starts as normal draws. */
export interface WeightStart {
  mean?: number;
  deviation?: number;
}

export function input(name: string, shape: Shape, type: 'float32' | 'int32' = 'float32'): Tensor {
  return { kind: 'input', name, shape, type };
}

/** Weights of one name are one weight, so a network that is applied twice shares them. */
export function weight(name: string, shape: readonly number[], start: WeightStart = {}): Tensor {
  return { kind: 'weight', name, shape, start };
}

export function constant(values: ArrayLike<number>, shape: readonly number[] = [values.length]): Tensor {
  if (values.length !== fixedSize(shape))
    throw new Error(`${values.length} values cannot fill [${shape.join()}]`);
  return { kind: 'constant', values: Float32Array.from(values), shape };
}

export function integers(values: readonly number[], shape: readonly number[] = [values.length]): Tensor {
  return { kind: 'constant', values: BigInt64Array.from(values, (value) => BigInt(value)), shape };
}

export function operation(
  operator: string,
  operands: readonly Tensor[],
  shape: Shape,
  backward?: Operation['backward'],
  attributes?: Operation['attributes'],
): Tensor {
  return { kind: 'operation', operator, operands, shape, backward, attributes };
}

/** The product of the dimensions that are numbers. */
export function fixedSize(shape: Shape): number {
  return shape.reduce<number>(
    (size, dimension) => (typeof dimension === 'number' ? size * dimension : size),
    1,
  );
}

/** Every tensor that the results depend on, each after its operands. */
export function ancestry(results: readonly Tensor[]): Tensor[] {
  const ordered = new Set<Tensor>();
  const visit = (tensor: Tensor): void => {
    if (ordered.has(tensor)) return;
    if (tensor.kind === 'operation') tensor.operands.forEach(visit);
    ordered.add(tensor);
  };
  results.forEach(visit);
  return [...ordered];
}

/** Starting values for every weight that the results depend on. */
export function initialWeights(results: Record<string, Tensor>, random: Random): Weights {
  const weights: Weights = {};
  for (const tensor of ancestry(Object.values(results))) {
    if (tensor.kind !== 'weight') continue;
    const { mean = 0, deviation = 0 } = tensor.start;
    weights[tensor.name] ??= new Float32Array(fixedSize(tensor.shape)).map(
      () => mean + deviation * randomNormal(random),
    );
  }
  return weights;
}

export function copyWeights(weights: Weights): Weights {
  return Object.fromEntries(Object.entries(weights).map(([name, values]) => [name, values.slice()]));
}
