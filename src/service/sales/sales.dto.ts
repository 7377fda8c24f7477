import { type Static, Type } from '@sinclair/typebox';
import { LIMITS } from '../../core/base/limits.js';
import { fromMicros } from '../../core/base/money.js';
import { invalid } from '../../core/base/problem.js';
import { Closed, Described, Id, Nullable, OneOf, Time } from '../../core/base/schema.js';
import { DryRun, READ_OPTION_FIELDS } from '../../files/logs/options.js';
import { Reading } from '../../files/logs/report.js';
import type { Sale } from '../../platform/database/generated/client.js';
import { parseTimeMs } from '../../platform/runtime/time.js';
import { isHeldOut } from '../markets/arms.js';
import type { AuctionRow } from './sale-rows.js';

const ClosesAt = Type.String({ maxLength: 64, description: 'An RFC 3339 time. Bids are taken until then.' });
const AnyObject = (description: string): ReturnType<typeof Type.Unsafe<Record<string, unknown>>> =>
  Type.Unsafe<Record<string, unknown>>({ type: 'object', additionalProperties: true, description });

export const NewSale = Closed({
  closesAt: ClosesAt,
  auctions: Type.Array(AnyObject("An auction of the market's format, without bids."), {
    minItems: 1,
    maxItems: LIMITS.auctionsPerSaleMax,
  }),
});

export const CatalogueQuery = Closed({
  closesAt: ClosesAt,
  prefix: Type.Optional(
    Type.String({
      maxLength: LIMITS.idLengthMax,
      description: "Goes before each lot's number to make its id. By default the sale's name and a dash.",
    }),
  ),
  dryRun: DryRun,
  ...Type.Omit(Type.Object(READ_OPTION_FIELDS), ['auctions', 'prices']).properties,
});

export const SaleChange = Closed({ closesAt: ClosesAt });

export const SaleBid = AnyObject("A bid of the market's format, less its bidder, or several under `bids`.");

export const ResultsQuery = Closed({
  rows: Type.Optional(
    OneOf(['winners', 'bids'], { description: 'The winners and the unsold lots, by default, or every bid.' }),
  ),
});

export const Receipt = Type.Object({ auction: Type.String(), bidder: Type.String(), placedAt: Time });

export const SaleSummary = Type.Object({
  name: Type.String(),
  status: OneOf(['open', 'closing', 'closed', 'cancelled']),
  openedAt: Time,
  closesAt: Time,
  auctionCount: Type.Integer(),
});
export type SaleSummary = Static<typeof SaleSummary>;

const AuctionView = Type.Object({
  id: Id,
  reserve: Described(Nullable(Type.Number()), 'Null where no one price is the limit.'),
  warning: Type.Optional(Type.String({ description: 'Why its learned reserve is a guess.' })),
  holdout: Type.Optional(Type.Boolean()),
  bids: Type.Optional(Type.Integer({ description: 'How many it has.' })),
  refusal: Type.Optional(Type.String({ description: 'Why it could not be cleared.' })),
});
export type AuctionView = Static<typeof AuctionView>;

export const SaleView = Type.Object({
  ...SaleSummary.properties,
  auctions: Type.Array(AuctionView),
  asked: Type.Optional(
    Type.Array(Type.String(), {
      description: "The names in a bid's `values`, or in a quote's `attributes`.",
    }),
  ),
  receipts: Type.Optional(
    Type.Array(Receipt, { description: "For a bidder's key, its bids until the close." }),
  ),
  reading: Type.Optional(Reading),
});
export type SaleView = Static<typeof SaleView>;

export function closingTimeOf(closesAt: string): Date {
  const ms = parseTimeMs(closesAt);
  // A date alone would close the sale as that day begins, when its bidders expect to have the day.
  if (Number.isNaN(ms) || !closesAt.includes(':'))
    throw invalid('closesAt must be a time with its offset, such as 2031-05-14T17:00:00+01:00');
  return new Date(ms);
}

/** A sale is closing from the moment that it takes no more bids. */
export function summaryOf(sale: Pick<Sale, keyof SaleSummary>, nowMs: number): SaleSummary {
  const { name, openedAt, closesAt, auctionCount } = sale;
  const status = sale.status === 'open' && closesAt.getTime() <= nowMs ? 'closing' : sale.status;
  return {
    name,
    status: status as SaleSummary['status'],
    openedAt: openedAt.toISOString(),
    closesAt: closesAt.toISOString(),
    auctionCount,
  };
}

type Published = Pick<AuctionRow, 'id' | 'reserveMicros' | 'warning' | 'arm'>;

export function publicViewOf({ id, reserveMicros }: Published): AuctionView {
  return { id, reserve: reserveMicros && fromMicros(reserveMicros) };
}

export function sellersViewOf(row: Published): AuctionView {
  const { id, reserve } = publicViewOf(row);
  return { id, reserve, warning: row.warning ?? undefined, holdout: isHeldOut(row.arm) || undefined };
}
