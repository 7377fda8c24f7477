import { Readable } from 'node:stream';
import { Controller, Get, Header, Options, Param, Post, Query, Req, Res } from '@nestjs/common';
import { ApiConsumes, ApiExcludeEndpoint, ApiQuery } from '@nestjs/swagger';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { KeysService } from '../../platform/auth/keys.service.js';
import type { Observation } from '../../core/formats/single-price/first-price/observation.js';
import { PrebidFile } from '../../core/formats/single-price/first-price/prebid-file.js';
import { checkerFor } from '../../core/base/schema.js';
import { csvBody } from '../../platform/http/csv-body.js';
import { Endpoint } from '../../platform/http/endpoint.js';
import { JSON_TYPE } from '../../platform/http/json.js';
import { checkReadOptions } from '../../files/logs/options.js';
import { MarketCache } from '../../service/markets/market-cache.js';
import { analyticsScript } from './analytics-script.js';
import { Editions } from './editions.js';
import { singlePriceSettingsOf } from './market-floors.js';
import { readObservationFile } from './observation-file.js';
import { ObservationsService } from './observations.service.js';
import {
  FileQuery,
  ObservationReceipt,
  Observations,
  ObservationSummary,
  SummaryQuery,
} from './prebid.dto.js';

const checkObservations = checkerFor(Observations);
const checkFileQuery = checkerFor(FileQuery);

/** No cookie gives any right here, so any page may call. */
const AnyOrigin = (): MethodDecorator => Header('access-control-allow-origin', '*');

@Controller('v1/markets/:market')
export class PrebidController {
  constructor(
    private readonly markets: MarketCache,
    private readonly editions: Editions,
    private readonly keys: KeysService,
    private readonly observations: ObservationsService,
  ) {}

  @Get('prebid-floors.json')
  @Endpoint({
    right: 'public',
    summary: "The floors in Prebid's schema 2. Without `publicFloors` it needs the `read` right",
    answer: PrebidFile,
  })
  @ApiQuery({
    name: 'for',
    required: false,
    enum: ['js', 'server'],
    description: FileQuery.properties.for.description,
  })
  @ApiQuery({
    name: 'publisher',
    required: false,
    type: String,
    description: FileQuery.properties.publisher.description,
  })
  @AnyOrigin()
  async floors(
    @Param('market') name: string,
    @Req() http: FastifyRequest,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    const isPublic = this.markets.peek(name)?.settings.publicFloors === true;
    const { for: reader = 'js', publisher } = checkFileQuery(http.query);
    if (!isPublic) {
      const caller = await this.keys.authenticate(http.headers.authorization ?? '');
      caller.admit({ right: 'read', checksParties: ['publishers'] }, name);
      caller.checkSellsFor(publisher, 'publisher');
    }
    const file = await this.editions.of(await this.markets.get(name)).fileFor(reader, publisher);
    reply
      .header('cache-control', isPublic ? 'public, max-age=300' : 'no-store')
      .header('content-type', JSON_TYPE)
      .send(file);
  }

  @Get('prebid-analytics.js')
  @Endpoint({ right: 'public', summary: 'A script that reports Prebid.js auctions as observations' })
  @Header('content-type', 'text/javascript; charset=utf-8')
  @Header('cache-control', 'public, max-age=3600')
  script(@Param('market') name: string): string {
    const settings = this.markets.peek(name)?.settings;
    return analyticsScript(settings?.publicFloors ? settings.currency : undefined);
  }

  @Options('observations')
  @Endpoint({ right: 'public', summary: "Answer a browser's preflight", status: 204 })
  @ApiExcludeEndpoint()
  @AnyOrigin()
  @Header('access-control-allow-headers', 'authorization, content-type')
  @Header('access-control-max-age', '86400')
  preflight(): void {}

  @Post('observations')
  @Endpoint({
    right: 'observe',
    summary: 'Record first-price auctions that ran elsewhere',
    body: Observations,
    answer: ObservationReceipt,
  })
  @ApiConsumes('application/json', 'text/csv')
  @AnyOrigin()
  async observe(@Param('market') name: string, @Req() http: FastifyRequest): Promise<ObservationReceipt> {
    const market = await this.markets.get(name);
    const { currency } = singlePriceSettingsOf(market);
    const isTrusted = http.caller.rights.some((right) => right === 'admin' || right === 'auction');
    const { observations, ...report }: { observations: Observation[] } =
      http.body instanceof Readable
        ? await readObservationFile(csvBody(http), {
            ...checkReadOptions(http.query),
            currency,
            takesOnlyCsv: !isTrusted,
          })
        : checkObservations(http.body);

    const address = isTrusted ? undefined : (http.ip ?? '');
    return { ...(await this.observations.record(market, observations, address)), ...report };
  }

  @Get('observations')
  @Endpoint({
    right: 'read',
    summary: 'Count observations, and measure what the floors gain on them',
    answer: ObservationSummary,
  })
  async summary(@Param('market') name: string, @Query() { days }: SummaryQuery): Promise<ObservationSummary> {
    return this.observations.summary(await this.markets.get(name), days);
  }
}
