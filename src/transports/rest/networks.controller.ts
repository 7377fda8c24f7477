import { Controller, Get, Param, Post, Req, StreamableFile } from '@nestjs/common';
import { ApiBody, ApiConsumes, ApiProduces } from '@nestjs/swagger';
import type { FastifyRequest } from 'fastify';
import { LIMITS } from '../../core/base/limits.js';
import { Problem } from '../../core/base/problem.js';
import { Caller } from '../../platform/auth/caller.js';
import { Database } from '../../platform/database/database.js';
import { streamedBody } from '../../platform/http/csv-body.js';
import { Endpoint, WhoCalls } from '../../platform/http/endpoint.js';
import { JobsService, type JobView } from '../../service/jobs/jobs.service.js';
import { REFIT } from '../../service/learning/refits.service.js';
import { SignalModelChecker } from '../../service/learning/signal-model-checker.js';
import { MarketCache } from '../../service/markets/market-cache.js';
import { readArtifact } from '../../service/markets/model-store.js';
import { RefitView } from './refits.controller.js';

const BYTES = 'application/octet-stream';

/** ONNX files, in and out. */
@Controller('v1/markets/:market')
export class NetworksController {
  constructor(
    private readonly markets: MarketCache,
    private readonly jobs: JobsService,
    private readonly database: Database,
    private readonly uploads: SignalModelChecker,
  ) {}

  @Get('models/:version/network')
  @ApiProduces(BYTES)
  @Endpoint({ right: 'read', summary: "Download a model's ONNX file" })
  async download(@Param('market') name: string, @Param('version') version: number): Promise<StreamableFile> {
    const { network } = await readArtifact(this.database, (await this.markets.get(name)).id, version);
    if (!network) throw new Problem('not-found', `model ${version} has no network`);
    return new StreamableFile(network, {
      type: BYTES,
      disposition: `attachment; filename="model-${version}.onnx"`,
    });
  }

  @Post('signal-models')
  @ApiConsumes(BYTES)
  @ApiBody({ schema: { type: 'string', format: 'binary' } })
  @Endpoint({
    right: 'admin',
    summary: 'Check an ONNX signal model, and start a refit around it',
    status: 202,
    answer: RefitView,
  })
  async upload(
    @Param('market') name: string,
    @Req() request: FastifyRequest,
    @WhoCalls() caller: Caller,
  ): Promise<JobView> {
    const file = await fileOf(request);
    const market = await this.markets.getFresh(name);
    const { format, settings } = market;
    if (!format.takesSignalModel?.(settings))
      throw new Problem('wrong-state', `a ${settings.format} market takes no signal model`);
    await this.uploads.check(market, file);
    return this.jobs.enqueue(market, REFIT, { upload: true }, caller.actor, file);
  }
}

async function fileOf(request: FastifyRequest): Promise<Uint8Array<ArrayBuffer>> {
  const pieces: Uint8Array[] = [];
  let length = 0;
  for await (const piece of streamedBody(request, BYTES)) {
    if ((length += piece.length) > LIMITS.signalModelBytesMax)
      throw new Problem('too-large', `a signal model may have at most ${LIMITS.signalModelBytesMax} bytes`);
    pieces.push(piece);
  }
  return new Uint8Array(Buffer.concat(pieces));
}
