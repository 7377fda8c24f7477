import { add, broadcastLike } from './operators.js';
import { ancestry, type Tensor } from './tensor.js';

/** The gradient of the sum of `result` by each source, as more graph. A source may be any tensor before it. */
export function gradients(result: Tensor, sources: readonly Tensor[]): Tensor[] {
  const order = ancestry([result]);
  const affected = new Set(sources);
  for (const tensor of order) {
    if (tensor.kind === 'operation' && tensor.backward && tensor.operands.some((x) => affected.has(x)))
      affected.add(tensor);
  }
  const gradientOf = new Map([[result, broadcastLike(1, result)]]);
  for (const tensor of order.toReversed()) {
    const gradient = gradientOf.get(tensor);
    if (!gradient || tensor.kind !== 'operation' || !tensor.backward) continue;
    for (const [position, operand] of tensor.operands.entries()) {
      if (!affected.has(operand)) continue;
      const [part, earlier] = [tensor.backward(gradient, position, tensor), gradientOf.get(operand)];
      gradientOf.set(operand, earlier ? add(earlier, part) : part);
    }
  }
  return sources.map((source) => gradientOf.get(source) ?? broadcastLike(0, source));
}

/** The gradient by each of the named weights, added up over its uses. */
export function weightGradients(result: Tensor, names: readonly string[]): Map<string, Tensor> {
  const uses = ancestry([result])
    .filter((tensor) => tensor.kind === 'weight')
    .filter(({ name }) => names.includes(name));
  const byName = new Map<string, Tensor>();
  for (const [use, part] of gradients(result, uses).entries()) {
    const earlier = byName.get(uses[use].name);
    byName.set(uses[use].name, earlier ? add(earlier, part) : part);
  }
  return byName;
}
