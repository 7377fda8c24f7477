// An entry is all that one bidder bids in one of a sale's auctions.
import { LIMITS } from '../base/limits.js';
import { invalid, Problem } from '../base/problem.js';
import type { BaseRequest, Format } from '../contracts/format.js';
import type { BaseSettings } from '../contracts/settings.js';
import { checkedRequest } from '../formats/registry.js';
import { isRecord, type Lot } from './lots.js';

export interface Entry {
  bids: BaseRequest['bids'];
}

interface Placing {
  bidder: string;
  body: unknown;
  isFromSeller: boolean;
}

const SELLERS_FIELDS = ['signal', 'features'];

export function withEntries(lot: Lot, entries: Entry[]): Lot {
  return { ...lot, bids: entries.flatMap(({ bids }) => bids) };
}

/** `body` is one bid less its bidder, or a list of them under `bids`, beside the fields that they share. */
function entryOf(format: Format, { bidder, body, isFromSeller }: Placing, countMax: number): Entry {
  if (!isRecord(body)) throw invalid('the body must be a JSON object');
  const { bids: listed, ...shared } = 'bids' in body ? body : { bids: [body] };
  if (!Array.isArray(listed) || listed.length === 0 || !listed.every(isRecord))
    throw invalid('bids must be a list of one or more JSON objects');
  if (listed.length > countMax)
    throw new Problem('too-large', `bids has more than ${countMax} entries, the most for one bidder here`);
  const bids = listed.map((bid) => ({ bidder, ...shared, ...bid }));
  const { refusedFields, sellersFields } = format.sale;
  for (const bid of bids) {
    if (bid.bidder !== bidder) throw invalid('bidder must be the one in the path');
    const refused = refusedFields.bid.find((field) => field in bid);
    if (refused) throw invalid(`${refused} cannot be given in a sale`);
    const sellers = isFromSeller
      ? undefined
      : [...SELLERS_FIELDS, ...sellersFields].find((field) => field in bid);
    if (sellers) throw new Problem('forbidden', `${sellers} is the seller's to give, and not a bidder's`);
  }
  return { bids };
}

/** Refuses what cannot be a part of the auction. Clearing it with the entry shows the rest. */
export function checkedEntry(format: Format, settings: BaseSettings, lot: Lot, placing: Placing): Entry {
  const countMax = Math.min(format.sale.bidLimits(lot, settings).perBidder, LIMITS.saleBidsPerBidderMax);
  const entry = entryOf(format, placing, countMax);
  try {
    const request = checkedRequest(format, withEntries(lot, [entry]));
    format.sale.checkAlone?.(request, settings);
  } catch (error) {
    if (!(error instanceof Problem) || 'bids' in (placing.body as object)) throw error;
    throw new Problem(
      error.code,
      error.message.replace(/^bids\[0\](\.|(?= ))/, (_, dot) => (dot ? '' : 'the bid')),
    );
  }
  return entry;
}
