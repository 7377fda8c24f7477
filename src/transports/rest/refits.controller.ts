import { Body, Controller, Delete, Get, Param, Post } from '@nestjs/common';
import { Type } from '@sinclair/typebox';
import { Problem } from '../../core/base/problem.js';
import { checkerFor, Closed, Nullable } from '../../core/base/schema.js';
import { LearningCurveSchema } from '../../core/learning/learning-curve.js';
import { checkedOptions, learnerNamed } from '../../core/learning/refit.js';
import { Caller } from '../../platform/auth/caller.js';
import { Endpoint, WhoCalls } from '../../platform/http/endpoint.js';
import { JobsService, JobView } from '../../service/jobs/jobs.service.js';
import { LEARNING_CURVE, REFIT } from '../../service/learning/refits.service.js';
import { MarketCache } from '../../service/markets/market-cache.js';
import { VerdictView } from './models.controller.js';

const RefitRequest = Closed({
  learner: Type.Optional(Nullable(Type.String({ description: "Without it, the format's default." }))),
  options: Type.Optional(
    Nullable(Type.Record(Type.String(), Type.Unknown(), { description: "The learner's own options." })),
  ),
});
const checkRequest = checkerFor(RefitRequest);

export const RefitView = Type.Object({
  ...JobView.properties,
  ...Type.Partial(
    Type.Object({
      model: Type.Integer(),
      promoted: Type.Boolean(),
      reason: Type.String({ description: 'Why it failed, or why its model was or was not promoted.' }),
      learner: Type.String(),
      samples: Type.Integer(),
      verdict: VerdictView,
      notes: Type.Record(Type.String(), Type.Unknown()),
    }),
  ).properties,
});

const LearningCurveView = Type.Object({
  ...JobView.properties,
  ...Type.Partial(Type.Object({ learner: Type.String(), curve: LearningCurveSchema, reason: Type.String() }))
    .properties,
});

const LearnerList = Type.Object({
  learners: Type.Array(
    Type.Object({
      name: Type.String(),
      title: Type.String(),
      description: Type.String(),
      default: Type.Boolean(),
      options: Type.Unknown(),
    }),
  ),
});

@Controller('v1/markets/:market')
export class RefitsController {
  constructor(
    private readonly markets: MarketCache,
    private readonly jobs: JobsService,
  ) {}

  @Post('refits')
  @Endpoint({
    right: 'admin',
    summary: 'Learn a model from the samples',
    status: 202,
    body: RefitRequest,
    answer: RefitView,
  })
  async start(
    @Param('market') name: string,
    @Body() body: unknown,
    @WhoCalls() caller: Caller,
  ): Promise<JobView> {
    return this.enqueue(REFIT, name, body, caller);
  }

  private async enqueue(kind: string, name: string, body: unknown, caller: Caller): Promise<JobView> {
    const request = checkRequest(body ?? {});
    const market = await this.markets.getFresh(name);
    const learner = request.learner ?? market.format.defaultLearner(market.settings);
    if (!learner) throw new Problem('wrong-state', `a ${market.settings.format} market has nothing to learn`);
    const options = checkedOptions(learnerNamed(market.format, learner), request.options ?? {});
    return this.jobs.enqueue(market, kind, { learner, options }, caller.actor);
  }

  @Get('refits')
  @Endpoint({
    right: 'read',
    summary: 'List recent refits',
    answer: Type.Object({ refits: Type.Array(RefitView) }),
  })
  async list(@Param('market') name: string): Promise<object> {
    return { refits: await this.jobs.list(await this.markets.get(name), REFIT) };
  }

  @Get('refits/:id')
  @Endpoint({ right: 'read', summary: 'Follow a refit', answer: RefitView })
  async read(@Param('market') name: string, @Param('id') id: string): Promise<JobView> {
    const refit = await this.jobs.read(await this.markets.get(name), REFIT, id);
    // A replica that says a model is promoted must be serving it.
    if (refit.promoted) await this.markets.refresh();
    return refit;
  }

  @Delete('refits/:id')
  @Endpoint({ right: 'admin', summary: 'Cancel a refit', answer: RefitView })
  async cancel(
    @Param('market') name: string,
    @Param('id') id: string,
    @WhoCalls() caller: Caller,
  ): Promise<JobView> {
    return this.jobs.cancel(await this.markets.get(name), REFIT, id, caller.actor);
  }

  @Post('learning-curves')
  @Endpoint({
    right: 'admin',
    summary: 'Measure what more samples would bring',
    status: 202,
    body: RefitRequest,
    answer: LearningCurveView,
  })
  async startCurve(
    @Param('market') name: string,
    @Body() body: unknown,
    @WhoCalls() caller: Caller,
  ): Promise<JobView> {
    return this.enqueue(LEARNING_CURVE, name, body, caller);
  }

  @Get('learning-curves')
  @Endpoint({
    right: 'read',
    summary: 'List recent learning curves',
    answer: Type.Object({ learningCurves: Type.Array(LearningCurveView) }),
  })
  async listCurves(@Param('market') name: string): Promise<object> {
    return { learningCurves: await this.jobs.list(await this.markets.get(name), LEARNING_CURVE) };
  }

  @Get('learning-curves/:id')
  @Endpoint({ right: 'read', summary: 'Follow a learning curve', answer: LearningCurveView })
  async readCurve(@Param('market') name: string, @Param('id') id: string): Promise<JobView> {
    return this.jobs.read(await this.markets.get(name), LEARNING_CURVE, id);
  }

  @Get('learners')
  @Endpoint({ right: 'read', summary: "List the learners of the market's format", answer: LearnerList })
  async learners(@Param('market') name: string): Promise<object> {
    const { format, settings } = await this.markets.get(name);
    const learners = Object.entries(format.learners).map(
      ([learner, { title, description, optionsSchema }]) => ({
        name: learner,
        title,
        description,
        default: learner === format.defaultLearner(settings),
        options: optionsSchema?.properties ?? {},
      }),
    );
    return { learners };
  }
}
