import { runningTotals } from '../base/statistics.js';
import { constant, type Dimension, integers, operation, type Shape, type Tensor } from './tensor.js';

/** Operators broadcast as NumPy does, and a negative axis counts from the end. */
export type Operand = Tensor | number;

/** ONNX numbers its element types. */
const AS_FLOAT = { to: 1 };
const AS_INT64 = { to: 7 };

function lift(operand: Operand): Tensor {
  return typeof operand === 'number' ? constant([operand], []) : operand;
}

function axisOf(x: Tensor, axis: number): number {
  return axis < 0 ? axis + x.shape.length : axis;
}

function sameShape(a: Shape, b: Shape): boolean {
  return a.length === b.length && a.every((dimension, axis) => dimension === b[axis]);
}

function broadcastShape(a: Shape, b: Shape): Shape {
  const rank = Math.max(a.length, b.length);
  return Array.from({ length: rank }, (_, axis) => {
    const [left, right] = [a[axis - rank + a.length] ?? 1, b[axis - rank + b.length] ?? 1];
    if (left === right || right === 1) return left;
    if (left === 1) return right;
    throw new Error(`[${a.join()}] and [${b.join()}] do not broadcast`);
  });
}

function shapeOf(x: Tensor): Tensor {
  return operation('Shape', [x], [x.shape.length]);
}

/** Undoes broadcasting, by adding up every copy of an element of `x`. */
function sumToShapeOf(gradient: Tensor, x: Tensor): Tensor {
  const extra = gradient.shape.length - x.shape.length;
  const axes = [...gradient.shape.keys()].filter(
    (axis) => gradient.shape[axis] !== 1 && (x.shape[axis - extra] ?? 1) === 1,
  );
  return reshapeLike(axes.length > 0 ? sum(gradient, axes) : gradient, x);
}

// Element by element

type Slope = (gradient: Tensor, a: Tensor, b: Tensor, result: Tensor) => Tensor;

function binary(operator: string, ...slopes: [Slope, Slope]): (a: Operand, b: Operand) => Tensor {
  return (left, right) => {
    const [a, b] = [lift(left), lift(right)];
    return operation(operator, [a, b], broadcastShape(a.shape, b.shape), (gradient, operand, result) =>
      sumToShapeOf(slopes[operand](gradient, a, b, result), [a, b][operand]),
    );
  };
}

function unary(operator: string, slope: (g: Tensor, x: Tensor, y: Tensor) => Tensor): (x: Tensor) => Tensor {
  return (x) => operation(operator, [x], x.shape, (gradient, _, result) => slope(gradient, x, result));
}

/** 1 where the comparison holds, and 0 elsewhere. */
function comparison(operator: string): (a: Operand, b: Operand) => Tensor {
  return (left, right) => {
    const [a, b] = [lift(left), lift(right)];
    const shape = broadcastShape(a.shape, b.shape);
    return operation('Cast', [operation(operator, [a, b], shape)], shape, undefined, AS_FLOAT);
  };
}

export const greater = comparison('Greater');
export const atLeast = comparison('GreaterOrEqual');

const passed: Slope = (g) => g;
export const add = binary('Add', passed, passed);
export const subtract = binary('Sub', passed, (g) => negate(g));
export const multiply = binary(
  'Mul',
  (g, _, b) => multiply(g, b),
  (g, a) => multiply(g, a),
);
export const divide = binary(
  'Div',
  (g, _, b) => divide(g, b),
  (g, _, b, y) => negate(multiply(divide(g, b), y)),
);
export const minimum = binary(
  'Min',
  (g, a, b) => multiply(g, atLeast(b, a)),
  (g, a, b) => multiply(g, greater(a, b)),
);
export const maximum = binary(
  'Max',
  (g, a, b) => multiply(g, atLeast(a, b)),
  (g, a, b) => multiply(g, greater(b, a)),
);

export const negate = unary('Neg', (g) => negate(g));
export const exp = unary('Exp', (g, _, y) => multiply(g, y));
export const log = unary('Log', (g, x) => divide(g, x));
export const sqrt = unary('Sqrt', (g, _, y) => divide(multiply(g, 0.5), y));
export const relu = unary('Relu', (g, x) => multiply(g, greater(x, 0)));
export const tanh = unary('Tanh', (g, _, y) => multiply(g, subtract(1, square(y))));
export const sigmoid = unary('Sigmoid', (g, _, y) => multiply(g, subtract(y, square(y))));
export const softplus = unary('Softplus', (g, x) => multiply(g, sigmoid(x)));

export function square(x: Tensor): Tensor {
  return multiply(x, x);
}

export function clip(x: Tensor, lowest: Operand, highest: Operand): Tensor {
  return minimum(maximum(x, lowest), highest);
}

export function stopGradient(x: Tensor): Tensor {
  return operation('Identity', [x], x.shape);
}

// Along axes. A reduced axis stays, with size 1, so that the result broadcasts against its source.

type Axes = number | readonly number[];

function reduction(
  operator: string,
  slope: (gradient: Tensor, x: Tensor, result: Tensor, axes: number[]) => Tensor,
): (x: Tensor, axes?: Axes) => Tensor {
  return (x, given = [...x.shape.keys()]) => {
    const axes = [given].flat().map((axis) => axisOf(x, axis));
    const shape = x.shape.map((dimension, axis) => (axes.includes(axis) ? 1 : dimension));
    if (sameShape(shape, x.shape)) return x;
    return operation(operator, [x, integers(axes)], shape, (g, _, result) => slope(g, x, result, axes));
  };
}

export const sum = reduction('ReduceSum', (g, x) => broadcastLike(g, x));
export const mean = reduction('ReduceMean', (g, x, _, axes) =>
  broadcastLike(
    divide(
      g,
      axes.map((axis) => sizeOf(x, axis)).reduce((a, b) => multiply(a, b)),
    ),
    x,
  ),
);
export const logSumExp = reduction('ReduceLogSumExp', (g, x, y) => multiply(g, exp(subtract(x, y))));
export const highest = reduction('ReduceMax', (g, x, y, axes) => {
  const isHighest = atLeast(x, y);
  return multiply(isHighest, divide(g, sum(isHighest, axes)));
});

function sizeOf(x: Tensor, axis: number): Operand {
  const dimension = x.shape[axis];
  if (typeof dimension === 'number') return dimension;
  return operation(
    'Cast',
    [operation('Gather', [shapeOf(x), integers([axis], [])], [])],
    [],
    undefined,
    AS_FLOAT,
  );
}

export function softmax(x: Tensor, axis = -1): Tensor {
  const backward = (g: Tensor, _: number, y: Tensor): Tensor =>
    multiply(y, subtract(g, sum(multiply(g, y), axis)));
  return operation('Softmax', [x], x.shape, backward, { axis });
}

// Shapes

/** A named dimension keeps its place. One other may be named, and takes whatever size is left. */
export function reshape(x: Tensor, shape: Shape): Tensor {
  if (sameShape(shape, x.shape)) return x;
  const sizes = shape.map((size, axis) =>
    typeof size === 'number' ? size : size === x.shape[axis] ? 0 : -1,
  );
  return operation('Reshape', [x, integers(sizes)], shape, (g) => reshapeLike(g, x));
}

function reshapeLike(x: Tensor, other: Tensor): Tensor {
  if (sameShape(x.shape, other.shape)) return x;
  if (other.shape.filter((size) => typeof size === 'string').length < 2) return reshape(x, other.shape);
  return operation('Reshape', [x, shapeOf(other)], other.shape, (g) => reshapeLike(g, x));
}

export function broadcastLike(operand: Operand, other: Tensor): Tensor {
  const x = lift(operand);
  const shape = broadcastShape(x.shape, other.shape);
  if (sameShape(shape, x.shape)) return x;
  return operation('Expand', [x, shapeOf(other)], shape, (g) => sumToShapeOf(g, x));
}

/** Exchanges two axes. */
export function transpose(x: Tensor, first = -2, second = -1): Tensor {
  const [a, b] = [axisOf(x, first), axisOf(x, second)];
  const perm = x.shape.map((_, axis) => (axis === a ? b : axis === b ? a : axis));
  const shape = perm.map((axis) => x.shape[axis]);
  return operation('Transpose', [x], shape, (g) => transpose(g, a, b), { perm });
}

/** The positions from `from` up to `to`, along an axis of fixed size. */
export function slice(x: Tensor, from: number, to: number, givenAxis = -1): Tensor {
  const axis = axisOf(x, givenAxis);
  const padding = integers([from, Number(x.shape[axis]) - to]);
  return operation(
    'Slice',
    [x, integers([from]), integers([to]), integers([axis])],
    x.shape.with(axis, to - from),
    (g) => operation('Pad', [g, padding, lift(0), integers([axis])], x.shape),
  );
}

/** Joins tensors along an axis of fixed size. */
export function concat(parts: readonly Tensor[], givenAxis = -1): Tensor {
  const axis = axisOf(parts[0], givenAxis);
  const starts = runningTotals(parts.map(({ shape }) => Number(shape[axis])));
  const backward = (g: Tensor, part: number): Tensor => slice(g, starts[part], starts[part + 1], axis);
  return operation('Concat', parts, parts[0].shape.with(axis, starts[parts.length]), backward, { axis });
}

// Matrices

/** A name that no caller's dimension has, since `reshape` would take the two for one. */
const FLATTENED = '(flattened)';

function asRows(x: Tensor): Tensor {
  return x.shape.length === 2 ? x : reshape(x, [FLATTENED, ...x.shape.slice(-1)]);
}

/** Multiplies over the last two axes, and broadcasts the others. */
export function matmul(a: Tensor, b: Tensor): Tensor {
  if (a.shape.at(-1) !== b.shape.at(-2))
    throw new Error(`cannot multiply [${a.shape.join()}] by [${b.shape.join()}]`);
  const outer = broadcastShape(a.shape.slice(0, -2), b.shape.slice(0, -2));
  const shape: Dimension[] = [...outer, ...a.shape.slice(-2, -1), ...b.shape.slice(-1)];
  return operation('MatMul', [a, b], shape, (g, operand) => {
    if (operand === 0) return sumToShapeOf(matmul(g, transpose(b)), a);
    // One large product is far quicker than a sum of small ones.
    if (b.shape.length === 2) return matmul(transpose(asRows(a)), asRows(g));
    return sumToShapeOf(matmul(transpose(a), g), b);
  });
}

/** The rows of a matrix that an `int32` input names. */
export function lookUp(table: Tensor, indices: Tensor): Tensor {
  return operation('Gather', [table, indices], [...indices.shape, table.shape[1]], (g) => {
    const rows = operation('Cast', [reshape(indices, [FLATTENED, 1])], [FLATTENED, 1], undefined, AS_INT64);
    const operands = [broadcastLike(0, table), rows, reshape(g, [FLATTENED, table.shape[1]])];
    return operation('ScatterND', operands, table.shape, undefined, { reduction: 'add' });
  });
}
