import type { Readable } from 'node:stream';
import { Body, Controller, Delete, Get, Param, Patch, Put, Query, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { checkerFor } from '../../core/base/schema.js';
import { type Access, Caller } from '../../platform/auth/caller.js';
import { Endpoint, WhoCalls } from '../../platform/http/endpoint.js';
import { OnlyNew } from '../../platform/http/only-new.js';
import { type Heading, StatementQuery } from '../../service/books/books.dto.js';
import { type PayoutLine, Payouts, PublisherStatement } from '../../service/books/payouts.dto.js';
import { StatementsService } from '../../service/books/statements.service.js';
import { MarketCache } from '../../service/markets/market-cache.js';
import {
  PublisherPage,
  PublisherSettings,
  PublishersQuery,
  PublisherView,
} from '../../service/publishers/publishers.dto.js';
import { Publishers } from '../../service/publishers/publishers.js';
import { csvAnswer, markAsCsv, tableOfFields, wantsCsv } from './csv-answers.js';

const READING: Access = { right: 'read', checksParties: ['publishers'] };
const WRITING = { right: 'admin', body: PublisherSettings, answer: PublisherView } as const;

const checkSettings = checkerFor(PublisherSettings);

/** It has no line for the sum, so that a column can be added up. */
function payoutsCsv(
  period: 'month' | 'day',
  { month, currency, timeZone, closed, margin }: Heading & PayoutLine,
  lines: (PayoutLine & { publisher: string })[],
): Readable {
  const gross = margin === undefined ? [] : (['billedRevenue', 'margin'] as const);
  const amounts = ['billedWins', 'earned', 'voided', 'refunded', 'payout', ...gross] as const;
  const common = { month, currency, timeZone, closed };
  return csvAnswer(
    tableOfFields(['publisher', period, ...amounts, 'currency', 'timeZone', 'closed'], lines, common),
  );
}

@Controller('v1/markets/:market')
export class PublishersController {
  constructor(
    private readonly markets: MarketCache,
    private readonly publishers: Publishers,
    private readonly statements: StatementsService,
  ) {}

  @Get('publishers')
  @Endpoint({ ...READING, summary: 'List publishers', answer: PublisherPage })
  async list(
    @Param('market') name: string,
    @Query() query: PublishersQuery,
    @WhoCalls() caller: Caller,
  ): Promise<PublisherPage> {
    return this.publishers.page(await this.markets.get(name), query, caller.publishers);
  }

  @Get('publishers/:publisher')
  @Endpoint({ ...READING, summary: 'Read a publisher', answer: PublisherView })
  async read(
    @Param('market') name: string,
    @Param('publisher') id: string,
    @WhoCalls() caller: Caller,
  ): Promise<PublisherView> {
    caller.checkSellsFor(id, 'publisher');
    return this.publishers.read(await this.markets.get(name), id);
  }

  @Put('publishers/:publisher')
  @Endpoint({ ...WRITING, summary: 'Register a publisher, or replace its settings' })
  async put(
    @Param('market') name: string,
    @Param('publisher') id: string,
    @Body() body: unknown,
    @WhoCalls() caller: Caller,
    @OnlyNew() mustBeNew: boolean,
  ): Promise<PublisherView> {
    const market = await this.markets.get(name);
    return this.publishers.put(market, id, checkSettings(body ?? {}), caller.actor, mustBeNew);
  }

  @Patch('publishers/:publisher')
  @Endpoint({ ...WRITING, summary: "Change some of a publisher's settings" })
  async patch(
    @Param('market') name: string,
    @Param('publisher') id: string,
    @Body() body: unknown,
    @WhoCalls() caller: Caller,
  ): Promise<PublisherView> {
    return this.publishers.patch(await this.markets.get(name), id, checkSettings(body ?? {}), caller.actor);
  }

  @Delete('publishers/:publisher')
  @Endpoint({ right: 'admin', summary: "Remove a publisher's settings. Its books stay", status: 204 })
  async remove(
    @Param('market') name: string,
    @Param('publisher') id: string,
    @WhoCalls() caller: Caller,
  ): Promise<void> {
    await this.publishers.remove(await this.markets.get(name), id, caller.actor);
  }

  @Get('publishers/:publisher/statement')
  @Endpoint({
    ...READING,
    summary: 'What one publisher is owed for a month, day by day',
    answer: PublisherStatement,
  })
  async statement(
    @Param('market') name: string,
    @Param('publisher') publisher: string,
    @Query() query: StatementQuery,
    @WhoCalls() caller: Caller,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<PublisherStatement | Readable> {
    const statement = await this.statements.ofPublisher(
      await this.markets.getFresh(name),
      query.month,
      publisher,
      caller,
    );
    if (!wantsCsv(query, reply)) return statement;
    markAsCsv(reply, `${name}-payout-${query.month}`);
    return payoutsCsv(
      'day',
      statement,
      statement.days.map((line) => ({ ...line, publisher })),
    );
  }

  @Get('payouts')
  @Endpoint({ ...READING, summary: 'What every publisher is owed for a month', answer: Payouts })
  async payouts(
    @Param('market') name: string,
    @Query() query: StatementQuery,
    @WhoCalls() caller: Caller,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Payouts | Readable> {
    const all = await this.statements.payouts(await this.markets.getFresh(name), query.month, caller);
    if (!wantsCsv(query, reply)) return all;
    markAsCsv(reply, `${name}-payouts-${query.month}`);
    return payoutsCsv('month', all, all.payouts);
  }
}
