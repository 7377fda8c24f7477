import { Controller, Get, Param, Post, Req, StreamableFile } from '@nestjs/common';
import { ApiBody, ApiConsumes, ApiProduces } from '@nestjs/swagger';
import type { FastifyRequest } from 'fastify';
import { Caller } from '../auth/caller.js';
import { LIMITS } from '../core/limits.js';
import { Problem } from '../core/problem.js';
import { Database } from '../database/database.js';
import { streamedBody } from '../http/csv-body.js';
import { Endpoint, WhoCalls } from '../http/endpoint.js';
import { JobProcess } from '../jobs/job-process.js';
import { JobsService, type JobView } from '../jobs/jobs.service.js';
import type { Market } from '../markets/market.js';
import { MarketCache } from '../markets/market-cache.js';
import { RefitView } from '../refits/refits.controller.js';
import { REFIT } from '../refits/refits.service.js';
import { readArtifact } from './model-store.js';

const BYTES = 'application/octet-stream';
const SIGNALLED_FORMATS = ['myerson', 'second-price'];
/** Each check is a process of its own. */
const CHECKS_AT_ONCE_MAX = 2;

/** ONNX files, in and out. */
@Controller('v1/markets/:market')
export class NetworksController {
  private checks = 0;

  constructor(
    private readonly markets: MarketCache,
    private readonly jobs: JobsService,
    private readonly database: Database,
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
    const { format } = market.settings;
    if (!SIGNALLED_FORMATS.includes(format))
      throw new Problem('wrong-state', `a ${format} market takes no signal model`);
    await this.check(market, file);
    return this.jobs.enqueue(market, REFIT, { upload: true }, caller.actor, file);
  }

  /** A file that hangs or crashes the runtime takes only its own process with it. */
  private async check(market: Market, file: Uint8Array): Promise<void> {
    if (this.checks >= CHECKS_AT_ONCE_MAX)
      throw new Problem('overloaded', 'other signal models are being checked');
    const { id, name, settings } = market;
    const worker = new JobProcess({
      kind: 'signal-check',
      market: { id, name, settings, activeModel: null },
      options: {},
      checkpoint: file,
      connection: this.database.connection,
    });
    this.checks++;
    const deadline = setTimeout(() => worker.kill(), LIMITS.signalModelCheckSecondsMax * 1000);
    const ending = await worker.ending;
    clearTimeout(deadline);
    this.checks--;
    if (ending.type === 'failed') throw new Problem('invalid-model', ending.reason);
    if (ending.type === 'lost')
      throw new Problem(
        'invalid-model',
        `the signal model crashed its check, or held it for ${LIMITS.signalModelCheckSecondsMax} seconds`,
      );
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
