import { Type } from '@sinclair/typebox';
import { Problem } from '../../../base/problem.js';
import { checkerFor } from '../../../base/schema.js';
import type { BaseRequest, Format } from '../../../contracts/format.js';
import type { Fit, FitContext, Learner, ModelArtifact } from '../../../contracts/learner.js';
import { jointVerdict } from '../../../learning/gate.js';
import { orShortage, refit } from '../../../learning/refit.js';
import { COLUMN, type Samples } from '../../../samples/table.js';
import { singleBand } from '../model/model.js';
import { truthfulAuctions } from '../terms/columns.js';
import type { Settings } from '../terms/request.js';
import { fitFloors, type FloorFit } from './fit.js';
import { FloorModel, type FloorParameters } from './model.js';

/** What a model gains beside its reserves and ranking. */
export interface WithFloors {
  floors?: FloorModel;
  /** As stored, so that a refit of one part can keep the other. */
  artifact?: ModelArtifact;
}

type Context = FitContext<Settings, WithFloors>;

/** The other parameters are the base format's, and pass through. */
const checkParameters = checkerFor(Type.Object({ firstPrice: Type.Optional(Type.Unknown()) }));

const NO_RESERVES: ModelArtifact = { parameters: { reserves: singleBand(0) } };

/**
 * Extends a format that learns from values, so that one model also holds first-price floors. The two parts
 * learn from different auctions and pass their own gates, and a refit of one keeps the other.
 */
export function withFloors<Request extends BaseRequest, Model extends WithFloors, Trace, Inference>(
  base: Format<Settings, Request, Model, Trace, Inference>,
  defaultName: string,
): typeof base {
  const learners: typeof base.learners = {};
  for (const [name, learner] of Object.entries(base.learners)) {
    learners[name] = {
      ...learner,
      fit: async (samples, context) =>
        name === defaultName && samples.labels.get(COLUMN.pricing)?.values.includes('first-price')
          ? fitBoth(base, learner, samples, context)
          : keepingFloors(await learner.fit(samples, context), context),
    };
  }
  learners.floors = {
    title: 'First-price floors only',
    description:
      'Learns from how bidders answered the floors that were tried, and leaves the rest of the model as it is.',
    fit: async (samples, context) =>
      keepingValues(fitFloors(samples, context.settings, context.incumbent?.floors?.parameters), context),
  };
  return {
    ...base,
    learners,
    async loadModel(artifact) {
      const model = await base.loadModel(artifact);
      const { firstPrice } = checkParameters(artifact.parameters);
      return {
        ...model,
        artifact,
        floors: firstPrice === undefined ? undefined : new FloorModel(firstPrice),
      };
    },
    withoutExperiment: (model) => ({ ...model, floors: model.floors?.withoutExperiment() }),
  };
}

async function fitBoth(base: Format, learner: Learner, samples: Samples, context: Context): Promise<Fit> {
  const { settings, incumbent } = context;
  const truthful = truthfulAuctions(samples);
  const floors = await orShortage(async () => fitFloors(samples, settings, incumbent?.floors?.parameters));
  const values =
    truthful.auctionCount === 0 ? undefined : await orShortage(() => refit(base, learner, truthful, context));
  if (!values || values instanceof Problem) {
    if (floors instanceof Problem) throw settings.format === 'first-price' ? floors : (values ?? floors);
    return keepingValues(floors, context);
  }
  if (floors instanceof Problem) return keepingFloors(values, context);
  const fit = values.verdict.passed ? joined(values, floors) : keepingValues(floors, context);
  return {
    artifact: fit.artifact,
    notes: { ...fit.notes, reservesVerdict: values.verdict },
    verdict: jointVerdict(floors.verdict, values.verdict),
  };
}

function keepingFloors(fit: Fit, { incumbent }: Context): Fit {
  return incumbent?.floors ? { ...fit, artifact: including(fit.artifact, incumbent.floors.parameters) } : fit;
}

function keepingValues(floors: FloorFit, { incumbent, incumbentNotes }: Context): Fit {
  return joined({ artifact: incumbent?.artifact ?? NO_RESERVES, notes: incumbentNotes }, floors);
}

function joined(values: Fit, { parameters, verdict, notes }: FloorFit): Fit {
  return {
    artifact: including(values.artifact, parameters),
    verdict,
    notes: { ...values.notes, firstPrice: notes },
  };
}

function including(artifact: ModelArtifact, firstPrice: FloorParameters): ModelArtifact {
  return { ...artifact, parameters: { ...checkParameters(artifact.parameters), firstPrice } };
}
