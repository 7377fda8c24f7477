// Runs one of our graphs in jax-js, so that both sides of the comparison train the very same network.
import { defaultDevice, init, jit, nn, numpy as np, valueAndGrad } from '@jax-js/jax';
import { ancestry, fixedSize, type Tensor, type Weights } from '../../dist/core/neural/tensor.js';

const KEEP = { keepdims: true };

/** By ONNX operator. Integer operands, such as axes, arrive as plain arrays. */
const OPERATORS: Record<string, (...operands: any[]) => any> = {
  Add: np.add,
  Sub: np.subtract,
  Mul: np.multiply,
  Div: np.trueDivide,
  Min: np.minimum,
  Max: np.maximum,
  MatMul: np.matmul,
  Exp: np.exp,
  Sqrt: np.sqrt,
  Tanh: np.tanh,
  Relu: nn.relu,
  Softmax: (x, { axis }) => nn.softmax(x, axis),
  Transpose: (x, { perm }) => np.transpose(x, perm),
  Reshape: (x, sizes) => x.reshape(sizes.map((size, axis) => size || x.shape[axis])),
  Slice: (x, [from], [to], [axis]) => x.slice(...x.shape.map((_, at) => (at === axis ? [from, to] : []))),
  ReduceSum: (x, axes) => np.sum(x, axes, KEEP),
  ReduceMean: (x, axes) => np.mean(x, axes, KEEP),
  ReduceLogSumExp: (x, axes) => nn.logsumexp(x, axes, KEEP),
};

/** Returns a compiled function from weights and inputs to the loss and its gradient by each weight. */
export async function jaxGradient(loss: Tensor) {
  await init('wasm');
  defaultDevice('wasm');
  const order = ancestry([loss]);
  const forward = (weights: any, inputs: any) => {
    const values = new Map<Tensor, any>();
    for (const tensor of order) {
      if (tensor.kind === 'operation') {
        const operands = tensor.operands.map((operand) => values.get(operand).ref ?? values.get(operand));
        const attributes = tensor.attributes ? [tensor.attributes] : [];
        values.set(tensor, OPERATORS[tensor.operator](...operands, ...attributes));
      } else if (tensor.kind !== 'constant') values.set(tensor, weights[tensor.name] ?? inputs[tensor.name]);
      else if (tensor.values instanceof BigInt64Array) values.set(tensor, Array.from(tensor.values, Number));
      else
        values.set(
          tensor,
          np.array(tensor.values as Float32Array<ArrayBuffer>).reshape(tensor.shape as number[]),
        );
    }
    return values.get(loss).reshape([]);
  };
  const compiled = jit(valueAndGrad(forward));
  const shapes = new Map(order.flatMap((tensor) => ('name' in tensor ? [[tensor.name, tensor.shape]] : [])));
  const arraysOf = (feeds: Weights) =>
    Object.fromEntries(
      Object.entries(feeds).map(([name, values]) => {
        const shape = shapes.get(name)!;
        const sizes = shape.map((size) =>
          typeof size === 'number' ? size : values.length / fixedSize(shape),
        );
        return [name, np.array(values as Float32Array<ArrayBuffer>).reshape(sizes)];
      }),
    );
  return (weights: Weights, inputs: Weights): { loss: number; gradients: Weights } => {
    const [value, gradients] = compiled(arraysOf(weights), arraysOf(inputs));
    return {
      loss: value.item(),
      gradients: Object.fromEntries(
        Object.entries<any>(gradients).map(([name, array]) => [name, array.dataSync()]),
      ),
    };
  };
}
