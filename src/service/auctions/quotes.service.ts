import { Injectable } from '@nestjs/common';
import { type Static, Type } from '@sinclair/typebox';
import { fromMicros } from '../../core/base/money.js';
import { Problem } from '../../core/base/problem.js';
import { Amount, checkerFor, Closed, Features, Id, Nullable } from '../../core/base/schema.js';
import { idReused, sameContent } from '../../core/contracts/retries.js';
import { hexInt8Array } from '../../platform/database/binary-arrays.js';
import { Database } from '../../platform/database/database.js';
import type { Quote } from '../../platform/database/generated/client.js';
import { Batcher } from '../../platform/runtime/batcher.js';
import { AuctionFinder } from '../journal/auction-finder.js';
import { ARM, isHeldOut, isServed } from '../markets/arms.js';
import { type Market, type Terms } from '../markets/market.js';
import { type LoadedModel, loadModel } from '../markets/model-store.js';

export const QuoteRequest = Closed({
  id: Id,
  signal: Type.Optional(Type.Number()),
  features: Type.Optional(Features),
  floor: Type.Optional(Amount),
  cost: Type.Optional(Amount),
});

/** A sale holds each of its ids with a quote that has this for its model, and arm 0. No other auction matches it. */
export const HELD_BY_SALE = -1;

function heldBySale(id: string): Problem {
  return new Problem('id-reused', `id ${id} belongs to an auction of a sale that has not closed`);
}

export const QuoteAnswer = Type.Object({
  id: Type.String(),
  reserve: Type.Number(),
  model: Nullable(Type.Integer()),
  holdout: Type.Boolean(),
});

const checkQuoteRequest = checkerFor(QuoteRequest);

type NewQuote = Omit<Quote, 'createdAt' | 'reserveMicros'> & {
  reserveMicros: number;
  atMs: number;
  key: string;
};

type QuoteKey = Pick<NewQuote, 'marketId' | 'id'>;
type QuotedTerms = Pick<NewQuote, 'model' | 'arm' | 'reserveMicros' | 'atMs'>;

/** A quote binds the auction with its id to one model, one strength, one time and one side of the holdout. */
@Injectable()
export class QuotesService {
  private readonly commits = new Batcher((quotes: NewQuote[]) => this.insert(quotes));
  private readonly reads = new Batcher((keys: QuoteKey[]) => this.read(keys));
  /** The terms of quoted models, for as long as the market stays as it is. */
  private readonly pastTerms = new WeakMap<Market, Map<string, Terms>>();

  constructor(
    private readonly database: Database,
    private readonly finder: AuctionFinder,
  ) {}

  async quote(market: Market, body: unknown): Promise<Static<typeof QuoteAnswer>> {
    const { format, settings, secret } = market;
    const request = checkQuoteRequest(body);
    if (!format.quoteMicros)
      throw new Problem('wrong-state', `a ${settings.format} market has no reserve to quote`);
    const { id } = request;
    const { arm, version, model, strength } = market.termsFor(id);
    const atMs = market.nowMs();
    const context = {
      settings,
      model: isServed(arm) ? model : null,
      strength,
      secret,
      nowMs: atMs,
    };
    const reserveMicros = await format.quoteMicros({ ...request, atMs }, context);
    const quote = {
      marketId: market.id,
      id,
      model: version,
      arm,
      reserveMicros,
      request: JSON.stringify(request),
      atMs,
      key: this.finder.keyFor(market, id),
    };
    const [isNew] = await this.commits.submit([quote], quote.request.length);
    if (isNew) return answerOf(quote);
    const first = await this.database.prisma.quote.findUnique({
      where: { marketId_id: { marketId: market.id, id } },
    });
    if (!first) {
      if ((await this.finder.findHeads(market, [id])).has(id))
        throw new Problem('wrong-state', `auction ${id} has already been cleared`);
      // Its key was another id's, as the finder now knows.
      return this.quote(market, body);
    }
    if (first.model === HELD_BY_SALE) throw heldBySale(id);
    if (!sameContent(JSON.parse(first.request), request, QuoteRequest)) throw idReused('a quote', id);
    return answerOf({ ...first, reserveMicros: Number(first.reserveMicros) });
  }

  /** The terms under which these auctions were quoted, by id. */
  async termsOf(market: Market, ids: string[]): Promise<Map<string, Terms>> {
    const quotes = await this.reads.submit(ids.map((id) => ({ marketId: market.id, id })));
    const known = this.pastTerms.get(market) ?? new Map<string, Terms>();
    this.pastTerms.set(market, known);
    const terms = new Map<string, Terms>();
    for (const [at, quote] of quotes.entries()) {
      if (!quote) continue;
      if (quote.model === HELD_BY_SALE) {
        terms.set(ids[at], { ...market.termsWith(ARM.noModel, null), refusal: heldBySale(ids[at]) });
        continue;
      }
      const key = `${quote.model}/${quote.arm}`;
      if (!known.has(key))
        known.set(key, market.termsWith(quote.arm, await this.modelOf(market, quote.model)));
      const own = known.get(key)!;
      terms.set(ids[at], { ...own, quotedReserveMicros: quote.reserveMicros, atMs: own.atMs && quote.atMs });
    }
    return terms;
  }

  async modelOf({ id, format, loaded }: Market, version: number): Promise<LoadedModel | null> {
    if (version === 0) return null;
    if (!(loaded instanceof Problem) && loaded?.version === version) return loaded;
    return loadModel(this.database, id, version, format);
  }

  private async read(keys: QuoteKey[]): Promise<(QuotedTerms | undefined)[]> {
    const rows = await this.database.query<QuotedTerms & { place: number }>(
      `SELECT place::int, q.* FROM unnest($1::int[], $2::text[]) WITH ORDINALITY k(m, i, place),
       LATERAL (SELECT model, arm, reserve_micros::float8 AS "reserveMicros",
           floor(extract(epoch FROM created_at) * 1000)::float8 AS "atMs" FROM quotes
         WHERE market_id = m AND id = i LIMIT 1) q`,
      [keys.map(({ marketId }) => marketId), keys.map(({ id }) => id)],
    );
    const byPlace = new Map(rows.map((row) => [row.place, row]));
    return keys.map((_, at) => byPlace.get(at + 1));
  }

  private async insert(quotes: NewQuote[]): Promise<boolean[]> {
    const columns = ['marketId', 'id', 'model', 'arm', 'reserveMicros', 'request', 'atMs'] as const;
    const stored = await this.database.query<{ key: string }>(
      `INSERT INTO quotes (market_id, id, model, arm, reserve_micros, request, created_at)
       SELECT m, i, model, arm, reserve, request, to_timestamp(ms / 1000)
       FROM unnest($1::int[], $2::text[], $3::int[], $4::int[], $5::bigint[], $6::text[], $7::float8[], $8::bigint[])
         WITH ORDINALITY q(m, i, model, arm, reserve, request, ms, k, place)
       WHERE (SELECT 1 FROM auction_keys WHERE key = k) IS NULL
       ORDER BY m, i, place ON CONFLICT DO NOTHING RETURNING market_id || '/' || id AS key`,
      [
        ...columns.map((column) => quotes.map((quote) => quote[column])),
        hexInt8Array(quotes.map(({ key }) => key)),
      ],
    );
    const unclaimed = new Set(stored.map(({ key }) => key));
    return quotes.map(({ marketId, id }) => unclaimed.delete(`${marketId}/${id}`));
  }
}

function answerOf({
  id,
  reserveMicros,
  model,
  arm,
}: Omit<NewQuote, 'key' | 'atMs'>): Static<typeof QuoteAnswer> {
  return {
    id,
    reserve: fromMicros(reserveMicros),
    model: isServed(arm) ? model : null,
    holdout: isHeldOut(arm),
  };
}
