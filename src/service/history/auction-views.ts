// What is shown of one stored auction: all of it, or one side's part.
import { fromMicros, nanosToDecimalString } from '../../core/base/money.js';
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
}

const EVENT_FIELDS = ['id', 'auction', 'type', 'bidder', 'bid', 'amount', 'reason', 'charged', 'createdAt'];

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

export function wholeView(history: AuctionHistory, loaded: LoadedModel | undefined): object {
  const { auction, settings, answer } = history;
  const past = pastAuctionOf(auction, settings, loaded);
  const { quotedReserveMicros } = past;
  return {
    ...explained(formatNamed(settings.format), past, answer),
    createdAt: new Date(auction.atMs),
    test: auction.isTest,
    priceUnit: auction.priceUnit,
    request: parseSentRequest(auction.request),
    settings,
    quotedReserve: quotedReserveMicros && fromMicros(quotedReserveMicros),
    events: eventViewsOf(history),
    attachment: auction.attachment === null ? undefined : JSON.parse(auction.attachment),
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
  return {
    id,
    createdAt: new Date(auction.atMs),
    ...facts,
    winners: winners.filter(isShown).map((winner) => picked(winner, isBidder ? names : [...names, 'token'])),
    bids: rows?.map((row) => Object.fromEntries(row.map((cell, at) => [names[at], cell ?? undefined]))),
    events: eventViewsOf(history)
      .filter(isShown)
      .map((event) => picked(event, EVENT_FIELDS)),
  };
}

function eventViewsOf({ auction, events }: AuctionHistory): { bidder: string }[] {
  return events.map(({ event, winner, chargedNanos, createdAt }) => ({
    ...event,
    bidder: auction.wins[winner].bidder,
    charged: nanosToDecimalString(chargedNanos),
    createdAt,
  }));
}

function picked(fields: object, names: string[]): Record<string, unknown> {
  return Object.fromEntries(Object.entries(fields).filter(([name]) => names.includes(name)));
}
