import { create, fromBinary, type MessageInitShape, toBinary } from '@bufbuild/protobuf';
import {
  AttributeProto_AttributeType as AttributeType,
  type AttributeProtoSchema,
  ModelProtoSchema,
  type NodeProtoSchema,
  TensorProto_DataType as DataType,
  type TensorProtoSchema,
  type ValueInfoProtoSchema,
} from 'onnx-buf';
import { ancestry, type Shape, type Tensor, type Weights } from './tensor.js';

/** ONNX 1.13's pair of versions. From operator set 18 on, every reduction takes its axes as an input. */
const IR_VERSION = 8n;
const OPERATOR_SET = 18n;

type ValueInfo = MessageInitShape<typeof ValueInfoProtoSchema>;
type Initializer = MessageInitShape<typeof TensorProtoSchema>;

/** Writes a graph as an ONNX file. A weight that `weights` lacks becomes an input. */
export function encodeGraph(
  results: Record<string, Tensor>,
  weights: Weights,
  metadata: Record<string, string>,
): Uint8Array {
  const names = new Map<Tensor, string>();
  const inputs = new Map<string, ValueInfo>();
  const initializers = new Map<string, Initializer>();
  const nodes: MessageInitShape<typeof NodeProtoSchema>[] = [];
  for (const tensor of ancestry(Object.values(results))) {
    const name = 'name' in tensor ? tensor.name : `t${names.size}`;
    names.set(tensor, name);
    if (tensor.kind === 'operation') {
      nodes.push({
        opType: tensor.operator,
        input: tensor.operands.map((operand) => names.get(operand)!),
        output: [name],
        attribute: Object.entries(tensor.attributes ?? {}).map(attribute),
      });
    } else if (tensor.kind === 'constant') {
      initializers.set(name, initializer(name, tensor.shape, tensor.values));
    } else if (tensor.kind === 'weight' && Object.hasOwn(weights, name)) {
      initializers.set(name, initializer(name, tensor.shape, weights[name]));
    } else {
      inputs.set(name, valueInfo(name, tensor));
    }
  }
  for (const [name, result] of Object.entries(results))
    nodes.push({ opType: 'Identity', input: [names.get(result)!], output: [name] });
  const model = create(ModelProtoSchema, {
    irVersion: IR_VERSION,
    producerName: 'outcry',
    opsetImport: [{ domain: '', version: OPERATOR_SET }],
    metadataProps: Object.entries(metadata).map(([key, value]) => ({ key, value })),
    graph: {
      name: 'network',
      node: nodes,
      input: [...inputs.values()],
      initializer: [...initializers.values()],
      output: Object.entries(results).map(([name, result]) => valueInfo(name, result)),
    },
  });
  return toBinary(ModelProtoSchema, model);
}

export function decodeContents(file: Uint8Array): { weights: Weights; metadata: Map<string, string> } {
  const { graph, metadataProps } = fromBinary(ModelProtoSchema, file);
  const floats = (graph?.initializer ?? []).filter(({ dataType }) => dataType === DataType.FLOAT);
  return {
    weights: Object.fromEntries(
      floats.map(({ name, rawData }) => [name, new Float32Array(new Uint8Array(rawData).buffer)]),
    ),
    metadata: new Map(metadataProps.map(({ key, value }) => [key, value])),
  };
}

function attribute([name, value]: [string, number | readonly number[] | string]): MessageInitShape<
  typeof AttributeProtoSchema
> {
  if (typeof value === 'number') return { name, type: AttributeType.INT, i: BigInt(value) };
  if (typeof value === 'string')
    return { name, type: AttributeType.STRING, s: new TextEncoder().encode(value) };
  return { name, type: AttributeType.INTS, ints: value.map((entry) => BigInt(entry)) };
}

function initializer(name: string, shape: Shape, values: Float32Array | BigInt64Array): Initializer {
  return {
    name,
    dims: shape.map((size) => BigInt(size)),
    dataType: values instanceof Float32Array ? DataType.FLOAT : DataType.INT64,
    rawData: new Uint8Array(values.slice().buffer),
  };
}

function valueInfo(name: string, tensor: Tensor): ValueInfo {
  const elemType = tensor.kind === 'input' && tensor.type === 'int32' ? DataType.INT32 : DataType.FLOAT;
  const dim = tensor.shape.map((size) => ({
    value:
      typeof size === 'number'
        ? { case: 'dimValue' as const, value: BigInt(size) }
        : { case: 'dimParam' as const, value: size },
  }));
  return { name, type: { value: { case: 'tensorType', value: { elemType, shape: { dim } } } } };
}
