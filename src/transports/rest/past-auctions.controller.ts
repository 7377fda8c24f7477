import { Controller, Param, Post, Put, Req } from '@nestjs/common';
import { type TSchema, Type } from '@sinclair/typebox';
import type { FastifyRequest } from 'fastify';
import { LIMITS } from '../../core/base/limits.js';
import { fromMicros } from '../../core/base/money.js';
import { Problem } from '../../core/base/problem.js';
import { checkerFor, Closed } from '../../core/base/schema.js';
import { priceMicrosAt } from '../../core/bidding/autobidder/grid.js';
import { checkLadderRequest, LadderRequest, NextLadder } from '../../core/bidding/autobidder/next-ladder.js';
import { pricesToBeatIn } from '../../core/bidding/autobidder/past-auctions.js';
import { parseValues } from '../../core/bidding/autobidder/settings.js';
import { DryRun, READ_OPTION_FIELDS } from '../../files/logs/options.js';
import { readPastAuctions } from '../../files/logs/past-auctions.js';
import { Reading } from '../../files/logs/report.js';
import { csvBody, TakesCsv } from '../../platform/http/csv-body.js';
import { Endpoint } from '../../platform/http/endpoint.js';
import {
  type Autobidder,
  AutobidderStore,
  noSuchAutobidder,
} from '../../service/autobidders/autobidder-store.js';
import { AutobidderView } from '../../service/autobidders/autobidders.dto.js';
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

function unstarted(found: Map<string, Autobidder>, name: string): Autobidder {
  const autobidder = found.get(name);
  if (!autobidder) throw noSuchAutobidder(name);
  if (autobidder.account.roundsBid > 0)
    throw new Problem(
      'wrong-state',
      `${name} has already bid, and learns from past auctions only before that`,
    );
  return autobidder;
}

@Controller('v1')
export class PastAuctionsController {
  constructor(
    private readonly store: AutobidderStore,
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
    const { pricing, lot, budget, minReturn, alpha, floor, priceStep } = query;
    const values = parseValues(query.values, 'values');
    const request = checkLadderRequest({ values, pricing, lot, budget, minReturn, alpha, floor, priceStep });
    const { auctions, reading } = await readPastAuctions(csvBody(http), {
      ...query,
      takesOnlyCsv: !http.caller.has('admin'),
    });
    const past = pricesToBeatIn(auctions, { unitCount: values.length, lot, floor });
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
    const { currency } = unstarted(await this.store.load([reached(http.caller, name)]), name).plan;
    const takesOnlyCsv = !http.caller.has('admin');
    const { auctions, reading } = await readPastAuctions(csvBody(http), { ...query, currency, takesOnlyCsv });
    return this.store.change([name], [], async (found) => {
      const before = unstarted(found, name);
      const { plan } = before;
      const floor = plan.skippedSteps > 0 ? fromMicros(priceMicrosAt(plan, 1)) : 0;
      const past = pricesToBeatIn(auctions, { unitCount: plan.unitCount, lot: query.lot, floor });
      const autobidder = { ...before, account: await this.solver.watch(before, past) };
      return { result: { ...viewOf(autobidder), reading }, changed: dryRun === 'true' ? [] : [autobidder] };
    });
  }
}
