import { checkerFor } from '../../../base/schema.js';
import type { ModelArtifact } from '../../../contracts/learner.js';
import { exportNetwork, Network, readNetwork } from '../../../neural/network.js';
import type { Weights } from '../../../neural/tensor.js';
import { bidsInput, decide, NetworkDesign, ownEntries, trialFeeds, trialGraph } from './graph.js';
import { type Language, languageOf } from './language.js';
import type { BundleNetwork } from './network.js';

/** The runtime multiplies by about ten weights in a nanosecond. */
const BYTES_PER_STEP = 40;

const checkDesign = checkerFor(NetworkDesign);

export async function networkArtifact(design: NetworkDesign, weights: Weights): Promise<ModelArtifact> {
  const { chances, paidShares } = decide(design, bidsInput(design, 'surpluses'));
  return { parameters: design, network: await exportNetwork({ chances, paidShares }, weights) };
}

export async function networkModel(
  parameters: unknown,
  file: Uint8Array,
): Promise<{ name: string; language: Language; network: BundleNetwork }> {
  const design = checkDesign(parameters);
  const session = await Network.open<'chances' | 'paidShares'>(file);
  // Only audits ask for slopes, so a server never builds their graph.
  let slopeSession: Promise<Network<'slopes'>> | undefined;
  const ceilingsMicros = design.scales.map(({ ceiling }) => ceiling);
  const usesOfEachWeight = design.mechanism === 'caformer' ? design.market.bidders * design.scales.length : 1;
  const network: BundleNetwork = {
    namedSeats: design.namedSeats,
    searchSteps: (file.length * usesOfEachWeight) / BYTES_PER_STEP,
    run: async (surpluses) => ({
      ...(await session.run({ surpluses: new Float32Array(surpluses) })),
      ceilingsMicros,
    }),
    async slopes(surpluses, seats, truths) {
      slopeSession ??= readNetwork(file).then(({ weights }) =>
        Network.compile({ slopes: trialGraph(design).slopes }, weights),
      );
      const { slopes } = await (
        await slopeSession
      ).run(trialFeeds(new Float32Array(surpluses), seats, truths));
      return ownEntries(slopes, seats, design.scales.length);
    },
  };
  return { name: design.mechanism, language: languageOf(design.market), network };
}
