import { Body, Controller, Delete, Get, Param, Patch, Put } from '@nestjs/common';
import { Type } from '@sinclair/typebox';
import { Problem } from '../../core/base/problem.js';
import { checkerFor, NAME_PATTERN, NAME_RULE } from '../../core/base/schema.js';
import { Caller } from '../../platform/auth/caller.js';
import { Endpoint, WhoCalls } from '../../platform/http/endpoint.js';
import { OnlyNew } from '../../platform/http/only-new.js';
import { MarketCache } from '../../service/markets/market-cache.js';
import { BidderBody, BidderPatch, BidderView, RateTable } from './bidders/bidders.dto.js';
import { Directory, noBidder } from './bidders/directory.js';
import { HealthBoard } from './bidders/health-board.js';
import { healthViewOf } from './bidders/health.js';
import { withSecretsHidden } from './bidders/secrets.js';
import { exchangeMarketOf } from './told-floors.js';

const checkBidder = checkerFor(BidderBody);
const checkPatch = checkerFor(BidderPatch);
const checkRateTable = checkerFor(RateTable);

@Controller('v1')
export class BiddersController {
  constructor(
    private readonly markets: MarketCache,
    private readonly directory: Directory,
    private readonly board: HealthBoard,
  ) {}

  @Get('markets/:market/bidders')
  @Endpoint({
    right: 'read',
    summary: 'List OpenRTB bidders with their health',
    answer: Type.Object({ bidders: Type.Array(BidderView) }),
  })
  async list(
    @Param('market') marketName: string,
    @WhoCalls() caller: Caller,
  ): Promise<{ bidders: BidderView[] }> {
    const market = await this.markets.get(marketName);
    await this.directory.refresh();
    const states = await this.board.statesIn(market);
    const bidders = [...this.directory.biddersOf(market).values()].map(({ registration }) => {
      const { market: _, bidder: name, ...settings } = registration;
      const health = healthViewOf(states.get(name) ?? [], settings.paused, market.nowMs());
      return { name, ...settings, ...withSecretsHidden(settings, caller.has('admin')), health };
    });
    return { bidders };
  }

  @Get('markets/:market/bidders/:bidder')
  @Endpoint({ right: 'read', summary: 'Read an OpenRTB bidder and its health', answer: BidderView })
  async read(
    @Param('market') marketName: string,
    @Param('bidder') name: string,
    @WhoCalls() caller: Caller,
  ): Promise<BidderView> {
    const view = (await this.list(marketName, caller)).bidders.find((bidder) => bidder.name === name);
    if (!view) throw noBidder(name);
    return view;
  }

  @Put('markets/:market/bidders/:bidder')
  @Endpoint({
    right: 'admin',
    summary: "Register a bidder's OpenRTB endpoint",
    body: BidderBody,
    answer: BidderView,
  })
  async register(
    @Param('market') marketName: string,
    @Param('bidder') name: string,
    @Body() body: unknown,
    @WhoCalls() caller: Caller,
    @OnlyNew() mustBeNew: boolean,
  ): Promise<BidderView> {
    const market = await this.markets.get(marketName);
    exchangeMarketOf(market);
    if (!NAME_PATTERN.test(name)) throw new Problem('invalid-input', `bidder ${NAME_RULE}`);
    await this.directory.register(
      mustBeNew ? 'create' : 'put',
      market,
      name,
      checkBidder(body),
      caller.actor,
    );
    return this.read(marketName, name, caller);
  }

  @Patch('markets/:market/bidders/:bidder')
  @Endpoint({
    right: 'admin',
    summary: "Change some of a bidder's settings; null restores a default",
    body: BidderPatch,
    answer: BidderView,
  })
  async patch(
    @Param('market') marketName: string,
    @Param('bidder') name: string,
    @Body() body: unknown,
    @WhoCalls() caller: Caller,
  ): Promise<BidderView> {
    const market = await this.markets.get(marketName);
    await this.directory.register('patch', market, name, checkPatch(body), caller.actor);
    return this.read(marketName, name, caller);
  }

  @Delete('markets/:market/bidders/:bidder')
  @Endpoint({ right: 'admin', summary: 'Remove an OpenRTB bidder', status: 204 })
  async remove(
    @Param('market') marketName: string,
    @Param('bidder') name: string,
    @WhoCalls() caller: Caller,
  ): Promise<void> {
    await this.directory.remove(await this.markets.get(marketName), name, caller.actor);
  }

  @Get('currency-rates')
  @Endpoint({ right: 'read', checksMarkets: true, summary: 'Read the currency rates', answer: RateTable })
  rates(): Promise<RateTable> {
    return this.directory.rateTable();
  }

  @Put('currency-rates')
  @Endpoint({ right: 'admin', summary: 'Replace the currency rates', body: RateTable, answer: RateTable })
  async setRates(@Body() body: unknown): Promise<RateTable> {
    const table = checkRateTable(body);
    if ((table.rates[table.base] ?? 1) !== 1)
      throw new Problem('invalid-input', `rates.${table.base} must be 1, as it is the base`);
    await this.directory.setRates(table);
    return table;
  }
}
