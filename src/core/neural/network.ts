import type * as Runtime from 'onnxruntime-node';
import { fixedSize, type Shape, type Tensor, type Weights } from './tensor.js';

/** Values by input name, in row-major order. Those that the network does not take are ignored. */
export type Feeds = Record<string, Float32Array | Float64Array | Int32Array | BigInt64Array | string[]>;

/** Named dimensions. One in each input may be left out, and follows from the input's length. */
export type Sizes = Record<string, number>;

export interface Port {
  name: string;
  /** An element type such as `float32`, or `other` for what is not a tensor. */
  type: string;
  shape: Shape;
}

/** Threads gain nothing on networks this small, and their idle spinning would starve the server. */
const SESSION_OPTIONS: Runtime.InferenceSession.SessionOptions = {
  intraOpNumThreads: 1,
  interOpNumThreads: 1,
  // Failures are thrown, and need not be printed too.
  logSeverityLevel: 4,
};

/** A graph as an ONNX file, with its weights inside. */
export async function exportNetwork(
  results: Record<string, Tensor>,
  weights: Weights,
  metadata: Record<string, string> = {},
): Promise<Uint8Array> {
  const { encodeGraph } = await import('./onnx.js');
  return encodeGraph(results, weights, metadata);
}

/** What `exportNetwork` put into a file. */
export async function readNetwork(
  file: Uint8Array,
): Promise<{ weights: Weights; metadata: Map<string, string> }> {
  const { decodeContents } = await import('./onnx.js');
  return decodeContents(file);
}

/** An ONNX Runtime session. The runtime is loaded on first use, and a session is freed with its last reference. */
export class Network<Output extends string = string> {
  readonly inputs: Port[];
  readonly outputs: Port[];

  private constructor(
    private readonly runtime: typeof Runtime,
    private readonly session: Runtime.InferenceSession,
  ) {
    this.inputs = session.inputMetadata.map(portOf);
    this.outputs = session.outputMetadata.map(portOf);
  }

  static async open<Output extends string = string>(file: Uint8Array): Promise<Network<Output>> {
    const runtime = await import('onnxruntime-node');
    return new Network(runtime, await runtime.InferenceSession.create(file, SESSION_OPTIONS));
  }

  /** A weight that `fixedWeights` lacks is fed to each run, like an input. */
  static async compile<Output extends string>(
    results: Record<Output, Tensor>,
    fixedWeights: Weights = {},
  ): Promise<Network<Output>> {
    return Network.open(await exportNetwork(results, fixedWeights));
  }

  /** The feeds are read in place, on a later turn of the event loop: leave them alone until it resolves. */
  async run(feeds: Feeds, sizes: Sizes = {}): Promise<Record<Output, Float32Array>> {
    const tensors: Record<string, Runtime.Tensor> = Object.create(null);
    for (const { name, type, shape } of this.inputs) {
      const values = feeds[name];
      if (!values) throw new Error(`the network's input ${name} is missing`);
      const known = shape.map((size) => (typeof size === 'string' ? (sizes[size] ?? size) : size));
      const dimensions = known.map((size) =>
        typeof size === 'string' ? values.length / fixedSize(known) : size,
      );
      tensors[name] = new this.runtime.Tensor(type as Runtime.Tensor.Type, values, dimensions);
    }
    const results = await this.session.run(tensors, SESSION_OPTIONS);
    const outputs: Record<string, unknown> = {};
    for (const { name } of this.outputs) outputs[name] = results[name].data;
    return outputs as Record<Output, Float32Array>;
  }
}

function portOf(metadata: Runtime.InferenceSession.ValueMetadata): Port {
  const { name } = metadata;
  return metadata.isTensor
    ? { name, type: metadata.type, shape: metadata.shape }
    : { name, type: 'other', shape: [] };
}
