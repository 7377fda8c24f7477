// What is shown of one stored auction: all of it, or one side's part.
import { fromMicros, nanosToDecimalString } from '../../core/base/money.js';
import { netPriceOf, WHOLE_SHARE_PPM } from '../../core/billing/revenue-share.js';
import type { BidColumn } from '../../core/contracts/bid-table.js';
import { unpackOutcomes } from '../../core/bidding/partners/outcomes.js';
import type { BaseWinner } from '../../core/contracts/format.js';
import {
  AUCTION_COLUMNS,
  bidColumnsOf,
  bidRowsOf,
  shownColumns,
  type Side,
} from '../../core/formats/bid-rows.js';
import { formatNamed } from '../../core/formats/registry.js';
import { parseSentRequest } from '../../core/formats/single-price/terms/ads.js';
import { explained, pastAuctionOf } from '../auctions/past-auction.js';
import type { NoticeView } from '../books/notices.dto.js';
import type { eventsOf } from '../events/win-ledger.js';
import type { AuctionHead, StoredAuction } from '../journal/auction-records.js';
import { isHeldOut, isServed } from '../markets/arms.js';
import type { LoadedModel } from '../markets/model-store.js';
import type { MarketSettings } from '../markets/settings.js';

export interface AuctionHistory {
  auction: StoredAuction;
  /** Those that were in force. */
  settings: MarketSettings;
  /** With tokens, for a caller that may have them. */
  answer: string;
  events: Awaited<ReturnType<typeof eventsOf>>;
  /** Of an OpenRTB imp that was sold. */
  notices: NoticeView[] | undefined;
}

const EVENT_FIELDS = [
  'id',
  'auction',
  'type',
  'bidder',
  'bid',
  'amount',
  'reason',
  'charged',
  'late',
  'createdAt',
];

export function stampOf({ arm, model }: AuctionHead): { model: number | null; holdout: boolean } {
  return { model: isServed(arm) ? model : null, holdout: isHeldOut(arm) };
}

export function auctionCellsOf(
  auction: StoredAuction,
  { currency }: MarketSettings,
): Record<(typeof AUCTION_COLUMNS)[number]['name'], unknown> {
  const { atMs, id, publisher = null, priceUnit, impressions, isTest } = auction;
  return {
    time: atMs,
    auction: id,
    publisher,
    currency,
    priceUnit,
    impressions,
    test: isTest,
    ...stampOf(auction),
  };
}

/** A publisher sees every amount as its own share of it. */
export function cellFor(
  side: Side | undefined,
  auction: AuctionHead,
  column: BidColumn | undefined,
  cell: unknown,
): unknown {
  const isNet = side?.party === 'publishers' && column?.type === 'amount' && typeof cell === 'number';
  return isNet ? netPriceOf(cell, auction.publisherTerms.sharePpm) : cell;
}

export function wholeView(history: AuctionHistory, loaded: LoadedModel | undefined): object {
  const { auction, settings, answer } = history;
  const past = pastAuctionOf(auction, settings, loaded);
  const { quotedReserveMicros } = past;
  const { sharePpm } = auction.publisherTerms;
  const attachment = auction.attachment === null ? undefined : JSON.parse(auction.attachment);
  const asked: string | undefined = attachment?.openrtb?.asked;
  delete attachment?.openrtb?.asked;
  return {
    ...explained(formatNamed(settings.format), past, answer),
    createdAt: new Date(auction.atMs),
    test: auction.isTest,
    priceUnit: auction.priceUnit,
    revenueShare: sharePpm === WHOLE_SHARE_PPM ? undefined : sharePpm / WHOLE_SHARE_PPM,
    request: parseSentRequest(auction.request),
    settings,
    quotedReserve: quotedReserveMicros && fromMicros(quotedReserveMicros),
    events: eventViewsOf(history),
    notices: history.notices,
    bidders: asked === undefined ? undefined : unpackOutcomes(asked),
    attachment,
  };
}

/** It names each field that it shows, so that one which a format gains later stays hidden until it is marked. */
export function sideView(history: AuctionHistory, side: Side): object {
  const { auction, settings, answer } = history;
  const format = formatNamed(settings.format);
  const isBidder = side.party === 'bidders';
  const isShown = ({ bidder }: { bidder: string }): boolean => !isBidder || side.names.has(bidder);
  const { winners }: { winners: BaseWinner[] } = JSON.parse(answer);
  const columns = bidColumnsOf(format, side.party);
  const names = columns.map(({ name }) => name);
  const {
    time: _,
    auction: id,
    ...facts
  } = picked(
    auctionCellsOf(auction, settings),
    shownColumns(AUCTION_COLUMNS, side.party).map(({ name }) => name),
  );
  const rows = isBidder
    ? bidRowsOf(format, pastAuctionOf(auction, settings), winners, columns, side)
    : undefined;
  const winnerViewOf = (winner: BaseWinner): object =>
    Object.fromEntries(
      Object.entries(picked(winner, isBidder ? names : [...names, 'token'])).map(([name, cell]) => [
        name,
        cellFor(side, auction, columns[names.indexOf(name)], cell),
      ]),
    );
  return {
    id,
    createdAt: new Date(auction.atMs),
    ...facts,
    winners: winners.filter(isShown).map(winnerViewOf),
    bids: rows?.map((row) => Object.fromEntries(row.map((cell, at) => [names[at], cell ?? undefined]))),
    events: eventViewsOf(history, !isBidder)
      .filter(isShown)
      .map((event) => picked(event, EVENT_FIELDS)),
    notices: isBidder ? history.notices?.filter(isShown) : undefined,
  };
}

function eventViewsOf({ auction, events }: AuctionHistory, isNet = false): { bidder: string }[] {
  return events.map(({ event, winner, chargedNanos, payoutNanos, late, createdAt }) => ({
    ...event,
    auction: auction.id,
    amount: isNet && payoutNanos !== chargedNanos ? undefined : event.amount,
    bidder: auction.wins[winner].bidder,
    charged: nanosToDecimalString(isNet ? payoutNanos : chargedNanos),
    late,
    createdAt,
  }));
}

function picked(fields: object, names: string[]): Record<string, unknown> {
  return Object.fromEntries(Object.entries(fields).filter(([name]) => names.includes(name)));
}
