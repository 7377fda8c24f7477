import { Body, Controller, Delete, Get, Param, Patch, Post, Put, Query } from '@nestjs/common';
import { LIMITS } from '../../core/base/limits.js';
import { fromMicros } from '../../core/base/money.js';
import { alreadyThere, invalid, Problem } from '../../core/base/problem.js';
import { checkerFor, NAME_PATTERN, NAME_RULE } from '../../core/base/schema.js';
import { type Bid, ladderMicros, replan } from '../../core/bidding/autobidder/account.js';
import {
  type AutobidderSettings,
  AutobidderSettingsSchema,
  planOf,
} from '../../core/bidding/autobidder/settings.js';
import { summaryOf } from '../../core/bidding/autobidder/status.js';
import type { Caller } from '../../platform/auth/caller.js';
import { Database } from '../../platform/database/database.js';
import { Endpoint, WhoCalls } from '../../platform/http/endpoint.js';
import { OnlyNew } from '../../platform/http/only-new.js';
import {
  type Autobidder,
  AutobidderStore,
  noSuchAutobidder,
} from '../../service/autobidders/autobidder-store.js';
import {
  AutobidderList,
  AutobidderPatch,
  AutobiddersQuery,
  AutobidderStatus,
  AutobidderView,
  BidAnswer,
  BidRequest,
  OpenBids,
  OutcomeAnswer,
  OutcomeRequest,
} from '../../service/autobidders/autobidders.dto.js';
import { RoundsService } from '../../service/autobidders/rounds.service.js';
import { Solver } from '../../service/autobidders/solver.js';

const checkSettings = checkerFor(AutobidderSettingsSchema);
const checkPatch = checkerFor(AutobidderPatch);
const checkBid = checkerFor(BidRequest);
const checkOutcome = checkerFor(OutcomeRequest);

/** Returns the name, if the caller may know of such an autobidder. */
export function reached(caller: Caller, name: string): string {
  if (!caller.reachesAutobidder(name))
    throw new Problem('forbidden', `this key is not for the autobidder ${name}`);
  if (!NAME_PATTERN.test(name)) throw invalid(`an autobidder's name ${NAME_RULE}`);
  return name;
}

export function viewOf({ name, settings, plan, account }: Autobidder): AutobidderView {
  return { name, ...settings, ...summaryOf(plan, account) };
}

@Controller('v1/autobidders')
export class AutobiddersController {
  constructor(
    private readonly database: Database,
    private readonly store: AutobidderStore,
    private readonly rounds: RoundsService,
    private readonly solver: Solver,
  ) {}

  @Get()
  @Endpoint({ right: 'read', checksMarkets: true, summary: 'List autobidders', answer: AutobidderList })
  async list(@WhoCalls() caller: Caller, @Query() { after = '' }: AutobiddersQuery): Promise<AutobidderList> {
    const found = await this.store.list(caller.autobidders, after);
    return { autobidders: found.filter(({ name }) => caller.reachesAutobidder(name)).map(viewOf) };
  }

  @Put(':name')
  @Endpoint({
    right: 'admin',
    checksMarkets: true,
    summary: 'Create an autobidder, or change its budget or rounds',
    body: AutobidderSettingsSchema,
    answer: AutobidderView,
  })
  async put(
    @WhoCalls() caller: Caller,
    @Param('name') name: string,
    @Body() body: unknown,
    @OnlyNew() mustBeNew: boolean,
  ): Promise<AutobidderView> {
    reached(caller, name);
    const settings = checkSettings(body);
    // Settings that make no plan must not be stored.
    planOf(settings);
    if (!(await this.store.create(name, settings)) && mustBeNew) throw alreadyThere(`an autobidder ${name}`);
    return this.changeSettings(name, () => settings);
  }

  @Patch(':name')
  @Endpoint({
    right: 'admin',
    checksMarkets: true,
    summary: "Change an autobidder's budget, rounds, use from Kafka or retention",
    body: AutobidderPatch,
    answer: AutobidderView,
  })
  patch(
    @WhoCalls() caller: Caller,
    @Param('name') name: string,
    @Body() body: unknown,
  ): Promise<AutobidderView> {
    const sent = checkPatch(body);
    return this.changeSettings(reached(caller, name), (before) =>
      checkSettings(
        Object.fromEntries(Object.entries({ ...before, ...sent }).filter(([, value]) => value !== null)),
      ),
    );
  }

  @Get(':name')
  @Endpoint({
    right: 'read',
    checksMarkets: true,
    summary: "Read an autobidder's spend, utility and regret",
    answer: AutobidderStatus,
  })
  async status(@WhoCalls() caller: Caller, @Param('name') name: string): Promise<AutobidderStatus> {
    const autobidder = await this.find(reached(caller, name));
    return { name, ...autobidder.settings, ...(await this.solver.status(autobidder)) };
  }

  @Delete(':name')
  @Endpoint({
    right: 'admin',
    checksMarkets: true,
    status: 204,
    summary: 'Delete an autobidder and its rounds',
  })
  remove(@WhoCalls() caller: Caller, @Param('name') name: string): Promise<void> {
    return this.store.remove(reached(caller, name));
  }

  @Post(':name/bids')
  @Endpoint({
    right: 'bid',
    checksMarkets: true,
    summary: 'Choose a ladder for a round',
    body: BidRequest,
    answer: BidAnswer,
  })
  bid(@WhoCalls() caller: Caller, @Param('name') name: string, @Body() body: unknown): Promise<BidAnswer> {
    return this.rounds.bid(reached(caller, name), checkBid(body));
  }

  @Get(':name/bids')
  @Endpoint({
    right: 'bid',
    checksMarkets: true,
    summary: 'List the oldest bids that have no outcome',
    answer: OpenBids,
  })
  async openBids(@WhoCalls() caller: Caller, @Param('name') name: string): Promise<OpenBids> {
    const { plan } = await this.find(reached(caller, name));
    const open = await this.database.prisma.autobidderRound.findMany({
      where: { autobidder: name, state: 'open' },
      orderBy: { changedAt: 'asc' },
      take: LIMITS.listLengthMax,
    });
    return {
      bids: open.map(({ round, bid, changedAt }) => ({
        round,
        ladder: ladderMicros(plan, bid as unknown as Bid).map(fromMicros),
        createdAt: changedAt.toISOString(),
      })),
    };
  }

  @Delete(':name/bids/:round')
  @Endpoint({
    right: 'bid',
    checksMarkets: true,
    status: 204,
    summary: 'Withdraw a bid that was never placed',
  })
  withdraw(
    @WhoCalls() caller: Caller,
    @Param('name') name: string,
    @Param('round') round: string,
  ): Promise<void> {
    return this.rounds.withdraw(reached(caller, name), round);
  }

  @Post(':name/outcomes')
  @Endpoint({
    right: 'bid',
    checksMarkets: true,
    summary: "Report a round's outcome",
    body: OutcomeRequest,
    answer: OutcomeAnswer,
  })
  outcome(
    @WhoCalls() caller: Caller,
    @Param('name') name: string,
    @Body() body: unknown,
  ): Promise<OutcomeAnswer> {
    return this.rounds.settle(reached(caller, name), checkOutcome(body));
  }

  private changeSettings(
    name: string,
    changed: (before: AutobidderSettings) => AutobidderSettings,
  ): Promise<AutobidderView> {
    return this.store.change([name], [], async (found) => {
      const before = found.get(name);
      if (!before) throw noSuchAutobidder(name);
      const settings = changed(before.settings);
      const plan = planOf(settings);
      const autobidder = { ...before, settings, plan, account: replan(before.plan, plan, before.account) };
      return { result: viewOf(autobidder), changed: [autobidder] };
    });
  }

  private async find(name: string): Promise<Autobidder> {
    const autobidder = (await this.store.load([name])).get(name);
    if (!autobidder) throw noSuchAutobidder(name);
    return autobidder;
  }
}
