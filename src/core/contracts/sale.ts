import type { SampleRows } from '../samples/table.js';

/** How a format's auctions take their bids over time. A `lot` is a request whose list of bids is empty. */
export interface SaleRules<Settings, Request> {
  /** The fields of a lot that bidders are shown, beside its id and reserve. */
  publicFields: readonly string[];
  /** What a bid gives a number for, where the settings name that: bundles, or a tender's attributes. */
  askedNames?(settings: Settings): string[];
  /** The fields that no lot, and no bid, may have in a sale. */
  refusedFields: { lot: readonly string[]; bid: readonly string[] };
  /** The fields of a bid that say what the seller knows of it, and so are not its bidder's to give. */
  sellersFields: readonly string[];
  /** For a format whose models cannot clear every bid that may come. */
  goesWithoutModel?: boolean;
  /** The limit on a bid's price where no model applies. Null if no one price is the limit. */
  ownReserveMicros(lot: Request, settings: Settings): number | null;
  bidLimits(lot: Request, settings: Settings): { perAuction: number; perBidder: number };
  /** Refuses a lot, with one bidder's bids or none, that clears as it is but might not beside other bids. */
  checkAlone?(request: Request, settings: Settings): void;
  /** Whether only clearing all of its bids shows that it can be cleared. */
  needsFullTrial?(lot: Request): boolean;
  /** One bidder's bids, less its name, from its rows of a file with the format's `logLayout`. */
  bidsOfRows?(sheet: SampleRows, rows: number[], settings: Settings): object[];
}
