import { getOrCreate } from '../../core/base/groups.js';
import { fromMicros, nanosToDecimalString } from '../../core/base/money.js';
import { priceNanos } from '../../core/billing/billing.js';
import { WHOLE_SHARE_PPM } from '../../core/billing/revenue-share.js';
import { parseStoredRequest } from '../../core/formats/single-price/terms/ads.js';
import type { Bidding } from '../books/party-totals.js';
import { ARM } from '../markets/arms.js';
import { answerWithTokensJsonOf, type ClearedAuction } from './clear.js';
import { NO_SIGNAL_BAND, signalRangeOf } from './signal-bands.js';

/** A broker takes a mebibyte by default, and some topics a quarter of that. A larger request is read over REST. */
const PUBLISHED_REQUEST_BYTES_MAX = 200_000;

/** The fields of an auction's message: its answer, its request, and whatever else a report is made from. */
export function resultFields(auction: ClearedAuction): (string | Buffer)[] {
  // Ads are stored in a short form, and published as the bids that they made.
  const withAds = auction.hasAds ? parseStoredRequest(auction.requestJson.toString()) : undefined;
  const requestJson = withAds ? JSON.stringify(withAds) : auction.requestJson;
  const start = `${JSON.stringify(factsOf(auction)).slice(1, -1)},${answerWithTokensJsonOf(auction).slice(1, -1)},`;
  if (Buffer.byteLength(requestJson) > PUBLISHED_REQUEST_BYTES_MAX) {
    const bidCounts = bidCountsOf(withAds?.bids ?? partiesOf(auction));
    return [start, `"requestTooLarge":true,"bidCounts":${JSON.stringify(bidCounts)}}`];
  }
  // The outbox has a message on each line, and in JSON a line break can only be white space.
  const oneLine = requestJson.includes('\n') ? requestJson.toString().replaceAll('\n', ' ') : requestJson;
  return [`${start}"request":`, oneLine, '}'];
}

function factsOf(auction: ClearedAuction): object {
  const { market, priceUnit, publisher, slots, filled, arm, signalBand } = auction;
  const { settings } = market;
  const { sharePpm } = auction.publisherTerms;
  // Gains are kept in the market's price unit, and published as money.
  const gainDivisor = settings.priceUnit === 'thousand' ? 1000 : 1;
  return {
    test: auction.isTest || undefined,
    currency: settings.currency,
    timeZone: settings.timeZone,
    priceUnit,
    publisher,
    revenueShare: sharePpm === WHOLE_SHARE_PPM ? undefined : sharePpm / WHOLE_SHARE_PPM,
    slots,
    slotsFilled: filled,
    wins: auction.wins.map((win) => ({
      seat: win.seat,
      deal: win.deal,
      cost: nanosToDecimalString(priceNanos(win, auction)),
    })),
    modelInService: auction.model || null,
    holdoutShare: market.holdoutShare,
    signalBand: signalBand === NO_SIGNAL_BAND ? undefined : signalRangeOf(signalBand),
    gain: fromMicros(auction.gainMicros) / gainDivisor,
    shadowGain: arm === ARM.shadow ? fromMicros(auction.shadowLiftMicros) / gainDivisor : undefined,
  };
}

interface Party {
  bidder: string;
  seat?: string;
  deal?: string;
  campaign?: string;
}

/** Who made each bid of an auction without ads. Parsing its request again would hold up the thread. */
function partiesOf({ biddingsJson }: ClearedAuction): Party[] {
  return (JSON.parse(biddingsJson) as Exclude<Bidding, number>[]).map((bidding) =>
    typeof bidding === 'string'
      ? { bidder: bidding }
      : { bidder: bidding[0], seat: bidding[1] ?? undefined, deal: bidding[2] ?? undefined },
  );
}

type BidCount = Party & { bids: number };

/** What the rows by party need of a request that is left out. */
function bidCountsOf(parties: Party[]): BidCount[] {
  const counts = new Map<string, BidCount>();
  for (const { bidder, seat, deal, campaign } of parties) {
    const key = JSON.stringify([bidder, seat, deal, campaign]);
    getOrCreate(counts, key, () => ({ bidder, seat, deal, campaign, bids: 0 })).bids++;
  }
  return [...counts.values()];
}
