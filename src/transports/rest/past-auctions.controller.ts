import { Controller, Param, Post, Put, Req } from '@nestjs/common';
import { type TSchema, Type } from '@sinclair/typebox';
import type { FastifyRequest } from 'fastify';
import { LIMITS } from '../../core/base/limits.js';
import { checkerFor, Closed } from '../../core/base/schema.js';
import {
  LadderRequest,
  ladderRequestOf,
  NextLadder,
  pricesToBeatFor,
} from '../../core/bidding/autobidder/next-ladder.js';
import { DryRun, READ_OPTION_FIELDS } from '../../files/logs/options.js';
import { readPastAuctions } from '../../files/logs/past-auctions.js';
import { Reading } from '../../files/logs/report.js';
import { csvBody, TakesCsv } from '../../platform/http/csv-body.js';
import { Endpoint } from '../../platform/http/endpoint.js';
import { AutobidderView } from '../../service/autobidders/autobidders.dto.js';
import { HeadStart } from '../../service/autobidders/head-start.js';
import { pricesInTurns } from '../../service/autobidders/past-prices.js';
import { Solver } from '../../service/autobidders/solver.js';
import { reached, viewOf } from './autobidders.controller.js';

const PastQuery = Closed({
  ...READ_OPTION_FIELDS,
  lot: LadderRequest.properties.lot,
  units: Type.Optional(
    Type.Number({
      minimum: 1e-6,
      maximum: LIMITS.unitsMax,
      description: 'On sale in each auction, if a file of bids does not say.',
    }),
  ),
  bidder: Type.Optional(Type.String({ description: 'Your own name in a file of bids, to leave yours out.' })),
});
const StartQuery = Closed({ ...PastQuery.properties, dryRun: DryRun });
const LadderQuery = Closed({
  ...PastQuery.properties,
  ...LadderRequest.properties,
  values: Type.String({ description: 'What a unit of each further lot is worth, as in 80,78,75.' }),
});
const [checkStartQuery, checkLadderQuery] = [checkerFor(StartQuery), checkerFor(LadderQuery)];

/** A query holds only text. What is no number stays text, for the check to refuse. */
function withNumbers({ query }: FastifyRequest): object {
  const fields: Record<string, TSchema | undefined> = LadderQuery.properties;
  return Object.fromEntries(
    Object.entries(query as object).map(([name, text]) => [
      name,
      fields[name]?.type === 'number' && /^\d*\.?\d+$/.test(text) ? Number(text) : text,
    ]),
  );
}

@Controller('v1')
export class PastAuctionsController {
  constructor(
    private readonly headStart: HeadStart,
    private readonly solver: Solver,
  ) {}

  @Post('ladders')
  @Endpoint({
    right: 'bid',
    checksMarkets: true,
    summary: 'Turn past auctions into the next ladder, and store nothing',
    takesFile: true,
    answer: Type.Object({ ...NextLadder.properties, reading: Reading }),
  })
  @TakesCsv(LadderQuery)
  async ladder(@Req() http: FastifyRequest): Promise<NextLadder & { reading: Reading }> {
    const query = checkLadderQuery(withNumbers(http));
    const request = ladderRequestOf(query, 'values');
    const { auctions, reading } = await readPastAuctions(csvBody(http), {
      ...query,
      takesOnlyCsv: !http.caller.has('admin'),
    });
    const past = await pricesInTurns(auctions, (some) => pricesToBeatFor(request, some));
    return { ...(await this.solver.ladder(request, past, http.socket)), reading };
  }

  @Put('autobidders/:name/past-auctions')
  @Endpoint({
    right: 'bid',
    checksMarkets: true,
    summary: 'Start an autobidder from past auctions, in place of any given before',
    takesFile: true,
    answer: Type.Object({ ...AutobidderView.properties, reading: Reading }),
  })
  @TakesCsv(StartQuery)
  async start(
    @Param('name') name: string,
    @Req() http: FastifyRequest,
  ): Promise<AutobidderView & { reading: Reading }> {
    const { dryRun, ...query } = checkStartQuery(withNumbers(http));
    const { currency } = await this.headStart.planOf(reached(http.caller, name));
    const takesOnlyCsv = !http.caller.has('admin');
    const { auctions, reading } = await readPastAuctions(csvBody(http), { ...query, currency, takesOnlyCsv });
    const started = await this.headStart.give(name, auctions, {
      lot: query.lot,
      isDryRun: dryRun === 'true',
    });
    return { ...viewOf(started), reading };
  }
}
