import { Injectable } from '@nestjs/common';
import { LIMITS } from '../../core/base/limits.js';
import { Database } from '../../platform/database/database.js';
import { mapInTurns } from '../../platform/runtime/turns.js';
import { type JournalRecord, KIND, type Position } from '../journal/blocks.js';
import { type Charge, chargeOf, type ChargeView, viewOfCharge } from '../journal/charge-records.js';
import { commitRange, scanJournal, type Search } from '../journal/journal.js';
import type { Market } from '../markets/market.js';
import type { ChargePage, ChargesQuery } from './books.dto.js';
import { readPeriod } from './period.js';
import { type Scope, scopeOf } from './scope.js';
import { settledCommit } from './settled-commit.js';

/** Fetching a block is counted as this many charges, since a quiet market has a block for each. */
const CHARGES_PER_FETCH = 20;
/** The database passes over blocks that lack a bidder. One search asks that of no more than this many. */
const BLOCKS_PER_STRETCH = 2_000;
const PAST_EVERY_PLACE = 2 ** 31;

const END_OF_STRETCH = `
  SELECT number::float8 AS commit FROM packed_blocks p WHERE market_id = $1 AND kind = $2 AND number BETWEEN $3 AND $4
  ORDER BY p.number OFFSET ${BLOCKS_PER_STRETCH} LIMIT 1`;

/** A step of a search. */
interface Found {
  charges: Charge[];
  /** How far the search has come. */
  end: Position;
  /** The work that the step took, in charges looked at. */
  searched: number;
}

/** Lists a market's charges, in the order of their commits. */
@Injectable()
export class ChargesService {
  constructor(private readonly database: Database) {}

  async page(market: Market, query: ChargesQuery, caller: Scope): Promise<ChargePage> {
    const { limit = LIMITS.listLengthMax } = query;
    const found: Charge[] = [];
    const pageUpTo = (last: Position | undefined): ChargePage => ({
      currency: market.settings.currency,
      charges: found.slice(0, limit).map((charge) => viewFor(caller, charge)),
      next: last ? `${last.commit}-${last.place}` : null,
    });
    let searched = 0;
    let end: Position | undefined;
    for await (const step of this.search(market, query, caller)) {
      if (searched >= LIMITS.chargesSearchedPerPageMax) return pageUpTo(end);
      // One more than fits shows that this is not the last page.
      if (found.push(...step.charges.slice(0, limit + 1)) > limit) return pageUpTo(found[limit - 1]);
      searched += step.searched;
      end = step.end;
    }
    return pageUpTo(undefined);
  }

  /** All that were made before the call, a block at a time. */
  async *all(market: Market, query: ChargesQuery, caller: Scope): AsyncGenerator<ChargeView[]> {
    for await (const { charges } of this.search(market, query, caller))
      if (charges.length > 0) yield mapInTurns(charges, (charge) => viewFor(caller, charge));
  }

  private async *search(market: Market, query: ChargesQuery, caller: Scope): AsyncGenerator<Found> {
    const scope = scopeOf(caller, query);
    const { from, to } = readPeriod(market.calendar, query);
    const search: Search = {
      marketId: market.id,
      kind: KIND.charges,
      fromMs: from?.getTime(),
      toMs: to?.getTime(),
      parties: [scope.bidders, scope.publishers].find((names) => names.length > 0),
    };
    const pick = pickerFor(scope, query.auction);
    const settled = await settledCommit(this.database);
    const [low, high] = await commitRange(this.database, search);
    const last = Math.min(settled, high);
    let after = query.after === undefined ? undefined : positionOf(query.after);
    for (;;) {
      const first = Math.max(low, after?.commit ?? 0);
      const [stretch] = await this.database.query<{ commit: number }>(END_OF_STRETCH, [
        market.id,
        KIND.charges,
        first,
        last,
      ]);
      const lastCommit = stretch?.commit ?? last;
      for await (const { records, end } of scanJournal(this.database, { ...search, after, lastCommit }))
        yield { charges: await pick(records), end, searched: records.length + CHARGES_PER_FETCH };
      if (!stretch) return;
      after = { commit: lastCommit, place: PAST_EVERY_PLACE };
      yield { charges: [], end: after, searched: BLOCKS_PER_STRETCH * CHARGES_PER_FETCH };
    }
  }
}

/** A publisher sees its own share as the amount. A bidder is not told how what it pays is divided. */
function viewFor({ party }: Scope, charge: Charge): ChargeView {
  if (party === 'bidders') return viewOfCharge({ ...charge, payout: undefined });
  if (!party) return viewOfCharge(charge);
  return viewOfCharge({
    ...charge,
    amountNanos: charge.payout?.nanos ?? charge.amountNanos,
    prepaid: undefined,
  });
}

function positionOf(id: string): Position {
  const [commit, place] = id.split('-').map(Number);
  return { commit, place };
}

function pickerFor(
  { bidders, publishers }: Scope,
  auction?: string,
): (records: JournalRecord[]) => Promise<Charge[]> {
  const allows = (names: readonly string[], name: string | undefined): boolean =>
    names.length === 0 || (name !== undefined && names.includes(name));
  const auctions = auction === undefined ? [] : [auction];
  // Looking for a name in a record's text is much quicker than parsing the record.
  const sole = [auctions, bidders, publishers].find((names) => names.length === 1);
  const text = sole ? JSON.stringify(sole[0]) : '';
  return async (records) =>
    (
      await mapInTurns(
        records.filter(({ head }) => head.includes(text)),
        chargeOf,
      )
    ).filter(
      (charge) =>
        allows(auctions, charge.auction) &&
        allows(bidders, charge.bidder) &&
        allows(publishers, charge.publisher),
    );
}
