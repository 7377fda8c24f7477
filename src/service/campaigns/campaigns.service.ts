import { Injectable } from '@nestjs/common';
import { getOrCreate } from '../../core/base/groups.js';
import { nanosToDecimalString } from '../../core/base/money.js';
import { invalid, Problem } from '../../core/base/problem.js';
import { checkerFor, Closed, Id } from '../../core/base/schema.js';
import { amountToNanos } from '../../core/billing/billing.js';
import { type Targets, targetsOf } from '../../core/campaigns/ad-index.js';
import { spentOn } from '../../core/campaigns/budget.js';
import { type Campaign, type Change, changeBetween, checkedCampaign } from '../../core/campaigns/campaign.js';
import { leastNanosOf, obstacleOf } from '../../core/campaigns/entries.js';
import { noRoom, Usage } from '../../core/campaigns/quotas.js';
import { singlePriceFormat } from '../../core/formats/single-price/format.js';
import type { Caller } from '../../platform/auth/caller.js';
import { int4Array, textArray } from '../../platform/database/binary-arrays.js';
import { Database } from '../../platform/database/database.js';
import { holdLock } from '../../platform/database/locks.js';
import type { Queries } from '../../platform/database/sql.js';
import { pageOf } from '../../platform/http/pages.js';
import { parseTimeMs, TIME_RULE } from '../../platform/runtime/time.js';
import { inTurns, mapInTurns, Turn } from '../../platform/runtime/turns.js';
import { scopeOf } from '../books/scope.js';
import type { Market } from '../markets/market.js';
import { bidderAccount, campaignAccount, findBudgets, openBudgets, saveBudgets } from './budget-rows.js';
import { CampaignCache } from './campaign-cache.js';
import {
  CAMPAIGN_STATE,
  type CampaignList,
  type CampaignsQuery,
  type CampaignSummary,
  type CampaignView,
  type NewestFirstQuery,
} from './campaigns.dto.js';
import { type CampaignRow, termsOf } from './market-campaigns.js';

/** Building a statement of this size takes a few milliseconds. */
const STATEMENT = { rows: 1_000, ads: 2_000 };
/** One change can hold thousands of ads, so a page of them ends early past this. */
const PAGE_BYTES = 256 * 1024;

/** Gives a campaign's new form from its present one. Undefined stands for none. */
export type Edit = (before: Campaign | undefined) => Campaign | undefined;

interface Changed {
  name: string;
  bidder: string;
  after: Campaign | undefined;
  change: Change;
}

type ListedRow = CampaignRow & { adCount: number; updatedAt: Date };
const LISTED = 'name, bidder, settings, ad_count AS "adCount", updated_at AS "updatedAt"';

function noSuchCampaign(name: string): Problem {
  return new Problem('not-found', `there is no campaign ${name}`);
}

export function existing(name: string, campaign: Campaign | undefined): Campaign {
  if (!campaign) throw noSuchCampaign(name);
  return campaign;
}

const checkName = checkerFor(Closed({ name: Id }));

export function checkedName(name: string): string {
  if (/^\.\.?$/.test(name)) throw invalid(`a campaign cannot be called ${name}, which no URL can hold`);
  return checkName({ name }).name;
}

export function checkTakesCampaigns({ format, settings }: Market): void {
  if (format !== singlePriceFormat)
    throw new Problem(
      'wrong-state',
      `a ${settings.format} market has no campaigns: its format must be one of ${singlePriceFormat.names.join(', ')}`,
    );
}

/** What was read from a campaign may be sent back, so the fields that cannot be set are passed over. */
export function campaignFrom(body: unknown, { calendar }: Market): Campaign {
  const isObject = typeof body === 'object' && body !== null && !Array.isArray(body);
  const isSet = ([field, value]: [string, unknown]): boolean =>
    value !== null && !Object.hasOwn(CAMPAIGN_STATE, field);
  const campaign = checkedCampaign(isObject ? Object.fromEntries(Object.entries(body).filter(isSet)) : body);
  const [startsAt, endsAt] = (['startsAt', 'endsAt'] as const).map((field) => {
    const text = campaign[field];
    if (text !== undefined && Number.isNaN(parseTimeMs(text))) throw invalid(`${field} ${TIME_RULE}`);
    return text && calendar.read(text);
  });
  if (startsAt && endsAt && endsAt <= startsAt) throw invalid('endsAt must be after startsAt');
  return campaign;
}

/** Changes and reads campaigns. A key that lists bidders reaches only theirs. */
@Injectable()
export class CampaignsService {
  constructor(
    private readonly database: Database,
    private readonly cache: CampaignCache,
  ) {}

  /** Makes all of the edits or none, and returns what each changed. They are then in service on this replica. */
  async edit(market: Market, edits: Map<string, Edit>, caller: Caller, isDryRun = false): Promise<Change[]> {
    checkTakesCampaigns(market);
    const names = await mapInTurns(edits.keys(), checkedName);
    const changed: Changed[] = [];
    await this.database.transaction(async (transaction) => {
      // One writer at a time, so that revisions are committed in their order.
      await holdLock(transaction, 'campaigns', market.id);
      for (const some of inChunks(names)) {
        const rows = await transaction.query<CampaignRow>(
          'SELECT name, bidder, settings, ads FROM campaigns WHERE market_id = $1 AND name = ANY ($2)',
          [market.id, textArray(some, String)],
        );
        const stored = new Map(rows.map((row) => [row.name, row]));
        const turn = new Turn();
        for (const name of some) {
          const row = stored.get(name);
          const before = row && caller.reachesBidder(row.bidder) ? campaignOf(row) : undefined;
          if (turn.isOver) await turn.next();
          const after = edits.get(name)!(before);
          if (after) checkOwner(name, after.bidder, row?.bidder, caller);
          if (turn.isOver) await turn.next();
          const change = changeBetween(before, after);
          if (change) changed.push({ name, bidder: (after ?? before)!.bidder, after, change });
        }
      }
      await inTurns(this.checkRoom(market, changed));
      if (isDryRun) return;
      for (const some of inChunks(changed, ({ after }) => after?.ads.length ?? 0)) {
        await write(transaction, market, some, caller.actor);
      }
      await setLimits(transaction, market, changed);
    });
    await this.cache.refresh();
    return changed.map(({ change }) => change);
  }

  async read(market: Market, name: string, caller: Caller): Promise<CampaignView> {
    const [row] = await this.database.query<ListedRow>(
      `SELECT ${LISTED}, ads FROM campaigns WHERE market_id = $1 AND name = $2 AND settings IS NOT NULL`,
      [market.id, checkedName(name)],
    );
    if (!row || !caller.reachesBidder(row.bidder)) throw noSuchCampaign(name);
    const [summary] = await this.summariesOf(market, [row]);
    return { ...summary, ads: JSON.parse(row.ads!) };
  }

  async list(market: Market, query: CampaignsQuery, caller: Caller): Promise<CampaignList> {
    const { bidders } = scopeOf(caller, query);
    const rows = await this.database.query<ListedRow>(
      `SELECT ${LISTED} FROM campaigns WHERE market_id = $1 AND name > $2 AND settings IS NOT NULL
         AND ($3::text[] IS NULL OR bidder = ANY ($3))
         AND (strpos(lower(name), lower($5)) > 0 OR strpos(lower(bidder), lower($5)) > 0) ORDER BY name LIMIT $4`,
      [
        market.id,
        query.after ?? '',
        bidders.length > 0 ? bidders : null,
        query.limit + 1,
        query.search ?? '',
      ],
    );
    const [page, next] = pageOf(rows, query.limit, ({ name }) => name);
    return { campaigns: await this.summariesOf(market, page), next };
  }

  /** Also of a deleted campaign, which keeps its history. */
  async ownerOf(market: Market, name: string, caller: Caller): Promise<string> {
    const campaign = await this.database.prisma.campaign.findUnique({
      where: { marketId_name: { marketId: market.id, name: checkedName(name) } },
      select: { bidder: true },
    });
    if (!campaign || !caller.reachesBidder(campaign.bidder)) throw noSuchCampaign(name);
    return campaign.bidder;
  }

  /** A `ChangeList` as JSON. Each change is passed on as it is stored, since it may hold megabytes. */
  async changes(market: Market, name: string, query: NewestFirstQuery, caller: Caller): Promise<string> {
    await this.ownerOf(market, name, caller);
    const rows = await this.database.query<{
      revision: number;
      at: Date;
      actor: string;
      change: string | null;
    }>(
      `SELECT revision, at, actor,
         CASE WHEN sum(octet_length(change)) OVER (ORDER BY revision DESC) - octet_length(change) < ${PAGE_BYTES} THEN change END AS change
       FROM campaign_changes WHERE market_id = $1 AND campaign = $2 AND ($3::int IS NULL OR revision < $3)
       ORDER BY revision DESC LIMIT $4`,
      [market.id, name, query.after ?? null, query.limit + 1],
    );
    const limit = Math.min(query.limit, rows.filter(({ change }) => change !== null).length);
    const [page, next] = pageOf(rows, limit, ({ revision }) => revision);
    const changes = page.map(
      ({ at, actor, change }) => `${JSON.stringify({ at, actor }).slice(0, -1)},${change!.slice(1)}`,
    );
    return `{"changes":[${changes.join()}],"next":${JSON.stringify(next)}}`;
  }

  private async summariesOf(market: Market, rows: ListedRow[]): Promise<CampaignSummary[]> {
    const keys = rows.flatMap(({ name, bidder }) =>
      [campaignAccount(name), bidderAccount(bidder)].map((account) => ({ marketId: market.id, account })),
    );
    const stored = await findBudgets(this.database, keys);
    this.cache.takeBudgets(stored);
    const budgets = new Map(stored.map((budget) => [budget.account, budget]));
    const terms = termsOf(market);
    return rows.map((row) => {
      const campaign = this.cache.of(market.id).liveCampaignOf(row, market);
      const budget = budgets.get(campaignAccount(row.name))!;
      return {
        name: row.name,
        ...campaign.settings,
        status: obstacleOf(campaign, terms, leastNanosOf({}, terms)) ?? 'running',
        adCount: row.adCount,
        spent: nanosToDecimalString(budget.spentNanos),
        spentToday: nanosToDecimalString(spentOn(terms.day, budget)),
        waived: nanosToDecimalString(budget.waivedNanos),
        updatedAt: row.updatedAt.toISOString(),
      };
    });
  }

  /** This replica's counts may be a moment old, which is close enough. */
  private *checkRoom({ id }: Market, changed: Changed[]): Generator<void> {
    const own = this.cache.of(id);
    const added = new Usage();
    const coming = new Map<string, Targets[]>();
    for (const { name, bidder, after } of changed) {
      const before = own.campaigns.get(name);
      if (before) added.count(before, -1);
      yield;
      if (!after) continue;
      const ads: Targets[] = [];
      for (const ad of after.ads) yield void ads.push(targetsOf(ad));
      added.count({ bidder, ads }, 1);
      getOrCreate(coming, bidder, () => []).push(...ads);
    }
    own.usage.checkRoomFor(added);
    const names = new Set(changed.map(({ name }) => name));
    for (const [bidder, ads] of coming) {
      const crowding = yield* own.ads.crowdingOf(bidder, ads, names);
      if (crowding) throw noRoom(bidder, crowding);
    }
  }
}

function campaignOf({ settings, ads }: CampaignRow): Campaign | undefined {
  return settings === null ? undefined : { ...JSON.parse(settings), ads: JSON.parse(ads!) };
}

/** Charges and reports name a campaign for good, so its name never passes to another bidder. */
function checkOwner(name: string, bidder: string, owner: string | undefined, caller: Caller): void {
  scopeOf(caller, { bidder });
  if (owner === undefined || owner === bidder) return;
  if (!caller.reachesBidder(owner))
    throw new Problem('forbidden', `the name ${name} is taken by another bidder's campaign`);
  throw new Problem('wrong-state', `the campaign ${name} belongs to ${owner}, and its bidder cannot change`);
}

function* inChunks<Item>(items: Item[], adCountOf = (_: Item): number => 0): Generator<Item[]> {
  let [from, adCount] = [0, 0];
  for (let to = 1; to <= items.length; to++) {
    adCount += adCountOf(items[to - 1]);
    if (to < items.length && to - from < STATEMENT.rows && adCount < STATEMENT.ads) continue;
    yield items.slice(from, to);
    [from, adCount] = [to, 0];
  }
}

async function write(transaction: Queries, market: Market, changed: Changed[], actor: string): Promise<void> {
  // For one large campaign, each of these fills a turn.
  const turn = new Turn();
  const adsJson = await mapInTurns(changed, ({ after }) => after && JSON.stringify(after.ads));
  if (turn.isOver) await turn.next();
  const changesJson = await mapInTurns(changed, ({ change }) => JSON.stringify(change));
  if (turn.isOver) await turn.next();
  await transaction.query(
    `WITH changed AS (
       SELECT *, place + (SELECT coalesce(max(revision), 0) FROM campaigns WHERE market_id = $1) AS revision, market_time($1) AS at
       FROM unnest($3::text[], $4::text[], $5::int[], $6::text[], $7::text[], $8::text[])
         WITH ORDINALITY c (name, bidder, ad_count, settings, ads, change, place)
     ), noted AS (
       INSERT INTO campaign_changes SELECT $1, name, revision, at, $2, change FROM changed
     )
     INSERT INTO campaigns SELECT $1, name, bidder, revision, revision, at, ad_count, settings, ads FROM changed
     ON CONFLICT (market_id, name) DO UPDATE SET revision = excluded.revision, updated_at = excluded.updated_at,
       ad_count = excluded.ad_count, settings = excluded.settings, ads = excluded.ads`,
    [
      market.id,
      actor,
      textArray(changed, ({ name }) => name),
      textArray(changed, ({ bidder }) => bidder),
      int4Array(changed, ({ after }) => after?.ads.length ?? 0),
      textArray(changed, ({ after }) => after && JSON.stringify({ ...after, ads: undefined })),
      textArray(adsJson, (json) => json),
      textArray(changesJson, (json) => json),
    ],
  );
}

/** It comes last, since charges wait for these locks. A deleted campaign keeps its limits, for clicks that come late. */
async function setLimits(transaction: Queries, market: Market, changed: Changed[]): Promise<void> {
  const campaigns = new Map<string, Campaign>();
  await mapInTurns(changed, ({ name, after, change }) => {
    if (after && (change.action === 'created' || change.settings.budget || change.settings.dailyBudget))
      campaigns.set(campaignAccount(name), after);
  });
  if (campaigns.size === 0) return;
  const budgets = await openBudgets(
    transaction,
    [...campaigns.keys()].map((account) => ({ marketId: market.id, account })),
  );
  const nanosOf = (amount: number | undefined): bigint | null =>
    amount === undefined ? null : amountToNanos(amount);
  await mapInTurns(budgets, (stored) => {
    const { budget, dailyBudget } = campaigns.get(stored.account)!;
    stored.limitNanos = nanosOf(budget);
    stored.dailyLimitNanos = nanosOf(dailyBudget);
  });
  for (const some of inChunks(budgets)) await saveBudgets(transaction, some);
}
