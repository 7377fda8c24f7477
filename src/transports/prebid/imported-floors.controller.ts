import { Controller, Delete, Get, Param, Put, Req } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import { Problem } from '../../core/base/problem.js';
import { checkerFor, Closed, Id } from '../../core/base/schema.js';
import type { Caller } from '../../platform/auth/caller.js';
import { TakesCsv } from '../../platform/http/csv-body.js';
import { Endpoint, WhoCalls } from '../../platform/http/endpoint.js';
import { MarketCache } from '../../service/markets/market-cache.js';
import { Editions } from './editions.js';
import { readFloors } from './floors-upload.js';
import { ImportedFloorsService } from './imported-floors.service.js';
import { singlePriceSettingsOf } from './market-floors.js';
import { ImportedFloorsView, ImportQuery } from './prebid.dto.js';

const OF_MARKET = 'imported-floors';
const OF_PUBLISHER = 'publishers/:publisher/imported-floors';
const IMPORT = { takesFile: true, answer: ImportedFloorsView };
const OWN = { checksParties: ['publishers'] } as const;

const checkQuery = checkerFor(ImportQuery);
const checkPath = checkerFor(Closed({ publisher: Id }));

@Controller('v1/markets/:market')
export class ImportedFloorsController {
  constructor(
    private readonly markets: MarketCache,
    private readonly editions: Editions,
    private readonly imports: ImportedFloorsService,
  ) {}

  @Put(OF_MARKET)
  @Endpoint({
    right: 'admin',
    summary: "Import the market's floors, from a Prebid file or a spreadsheet",
    ...IMPORT,
  })
  @TakesCsv(ImportQuery)
  replace(@Param('market') name: string, @Req() http: FastifyRequest): Promise<ImportedFloorsView> {
    return this.import(name, '', http);
  }

  @Get(OF_MARKET)
  @Endpoint({ right: 'read', summary: "Read the market's imported floors", answer: ImportedFloorsView })
  async read(@Param('market') name: string): Promise<ImportedFloorsView> {
    return this.imports.view(await this.markets.getFresh(name), '');
  }

  @Delete(OF_MARKET)
  @Endpoint({ right: 'admin', summary: "Remove the market's imported floors", status: 204 })
  async remove(@Param('market') name: string, @WhoCalls() caller: Caller): Promise<void> {
    await this.imports.remove(await this.markets.get(name), '', caller.actor);
  }

  @Put(OF_PUBLISHER)
  @Endpoint({
    right: 'auction',
    summary: "Import a publisher's floors, with its key or an admin's",
    ...OWN,
    ...IMPORT,
  })
  @TakesCsv(ImportQuery)
  replaceOwn(
    @Param('market') name: string,
    @Param('publisher') publisher: string,
    @Req() http: FastifyRequest,
  ): Promise<ImportedFloorsView> {
    checkMayChange(http.caller, publisher);
    return this.import(name, publisher, http);
  }

  @Get(OF_PUBLISHER)
  @Endpoint({
    right: 'read',
    summary: "Read a publisher's imported floors",
    answer: ImportedFloorsView,
    ...OWN,
  })
  async readOwn(
    @Param('market') name: string,
    @Param('publisher') publisher: string,
    @WhoCalls() caller: Caller,
  ): Promise<ImportedFloorsView> {
    caller.checkSellsFor(checkPath({ publisher }).publisher, 'the publisher');
    return this.imports.view(await this.markets.getFresh(name), publisher);
  }

  @Delete(OF_PUBLISHER)
  @Endpoint({
    right: 'auction',
    summary: "Remove a publisher's imported floors, with its key or an admin's",
    status: 204,
    ...OWN,
  })
  async removeOwn(
    @Param('market') name: string,
    @Param('publisher') publisher: string,
    @WhoCalls() caller: Caller,
  ): Promise<void> {
    checkMayChange(caller, publisher);
    await this.imports.remove(await this.markets.get(name), publisher, caller.actor);
  }

  private async import(name: string, publisher: string, http: FastifyRequest): Promise<ImportedFloorsView> {
    const market = await this.markets.get(name);
    const { currency } = singlePriceSettingsOf(market);
    const { rateOf, rates } = this.editions.of(market);
    const money = { currency, rateOf, known: [...rates.keys()] };
    const { groups, notes, columns } = await readFloors(http, checkQuery(http.query), money);
    const view = await this.imports.view(
      await this.imports.replace(market, publisher, groups, http.caller.actor),
      publisher,
    );
    return { ...view, notes: [...notes, ...view.notes], columns };
  }
}

function checkMayChange(caller: Caller, publisher: string): void {
  caller.checkSellsFor(checkPath({ publisher }).publisher, 'the publisher');
  if (!caller.party && !caller.has('admin'))
    throw new Problem('forbidden', "a publisher's floors need a key that lists it, or the admin right");
}
