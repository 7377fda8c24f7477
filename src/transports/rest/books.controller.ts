import type { Readable } from 'node:stream';
import { Controller, Get, Param, Query, Req, Res } from '@nestjs/common';
import { ApiParam } from '@nestjs/swagger';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { Caller, PARTIES } from '../../platform/auth/caller.js';
import { Endpoint, WhoCalls } from '../../platform/http/endpoint.js';

import {
  ChargePage,
  ChargesQuery,
  type Heading,
  type Line,
  Statement,
  StatementQuery,
  Statements,
  StatementsQuery,
} from '../../service/books/books.dto.js';
import { ChargesService } from '../../service/books/charges.service.js';
import { StatementsService } from '../../service/books/statements.service.js';
import type { ChargeView } from '../../service/journal/charge-records.js';
import { MarketCache } from '../../service/markets/market-cache.js';
import { csvAnswer, type LazyTable, markAsCsv, tableOfFields, wantsCsv } from './csv-answers.js';

// prettier-ignore
const CHARGE_FIELDS = [
  'id', 'at', 'bidder', 'auction', 'amount', 'currency', 'type', 'bid', 'seat', 'publisher', 'deal', 'event', 'reason',
  'campaign', 'item', 'prepaid', 'revenueShare', 'payout',
] as const;
const LINE_FIELDS = [
  'billedWins',
  'charged',
  'voided',
  'refunded',
  'total',
  'prepaid',
  'due',
  'currency',
  'timeZone',
  'closed',
] as const;

function chargesTable(currency: string, charges: ChargeView[]): LazyTable {
  return tableOfFields(CHARGE_FIELDS, charges, { currency });
}

/** It has no line for the sum, so that a column can be added up. */
function linesTable(
  keys: ('bidder' | 'month' | 'day')[],
  { month, currency, timeZone, closed }: Heading,
  lines: (Line & { bidder: string })[],
): LazyTable {
  return tableOfFields([...keys, ...LINE_FIELDS], lines, { month, currency, timeZone, closed });
}

@Controller('v1/markets/:market')
export class BooksController {
  constructor(
    private readonly markets: MarketCache,
    private readonly charges: ChargesService,
    private readonly statements: StatementsService,
  ) {}

  @Get('charges')
  @Endpoint({
    right: 'read',
    checksParties: PARTIES,
    summary: 'List charges, oldest first',
    answer: ChargePage,
  })
  async listCharges(
    @Param('market') name: string,
    @Query() query: ChargesQuery,
    @WhoCalls() caller: Caller,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<ChargePage | Readable> {
    const market = await this.markets.getFresh(name);
    if (!wantsCsv(query, reply)) return this.charges.page(market, query, caller);
    const { currency } = market.settings;
    if (query.limit !== undefined) {
      const { charges, next } = await this.charges.page(market, query, caller);
      if (next !== null) reply.header('outcry-next', next);
      markAsCsv(reply, `${name}-charges`);
      return csvAnswer(chargesTable(currency, charges));
    }
    const blocks = this.charges.all(market, query, caller);
    // A refusal must come before the first byte of the file.
    const first = await blocks.next();
    markAsCsv(reply, `${name}-charges`);
    async function* more(): AsyncGenerator<LazyTable['rows']> {
      for await (const charges of blocks) yield chargesTable(currency, charges).rows;
    }
    return csvAnswer(chargesTable(currency, first.done ? [] : first.value), more());
  }

  @Get('statements')
  @Endpoint({
    right: 'read',
    checksParties: PARTIES,
    summary: 'What every bidder owes for a month',
    answer: Statements,
  })
  async listStatements(
    @Param('market') name: string,
    @Query() query: StatementsQuery,
    @WhoCalls() caller: Caller,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Statements | Readable> {
    const all = await this.statements.ofAll(
      await this.markets.getFresh(name),
      query.month,
      query.bidder,
      caller,
    );
    if (!wantsCsv(query, reply)) return all;
    markAsCsv(reply, `${name}-statements-${query.month}`);
    return csvAnswer(linesTable(['bidder', 'month'], all, all.statements));
  }

  /** The bidder is taken from the bare request, since it may be any text and `@Param` admits only ids. */
  @Get('statements/:bidder')
  @ApiParam({ name: 'bidder', type: String })
  @Endpoint({
    right: 'read',
    checksParties: PARTIES,
    summary: 'What one bidder owes for a month, day by day',
    answer: Statement,
  })
  async readStatement(
    @Param('market') name: string,
    @Req() { params: { bidder } }: FastifyRequest<{ Params: { bidder: string } }>,
    @Query() query: StatementQuery,
    @WhoCalls() caller: Caller,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Statement | Readable> {
    const statement = await this.statements.ofBidder(
      await this.markets.getFresh(name),
      query.month,
      bidder,
      caller,
    );
    if (!wantsCsv(query, reply)) return statement;
    markAsCsv(reply, `${name}-statement-${query.month}`);
    const lines = statement.days.map((line) => ({ ...line, bidder }));
    return csvAnswer(linesTable(['bidder', 'day'], statement, lines));
  }
}
