/** One column of a bid log. */
export interface ColumnSpec {
  /** Its header, which is also its name in the samples. */
  name: string;
  /** Other headers that mean the same. */
  aliases?: readonly string[];
  /** An `amount` is checked against the money limits and stored in micros. */
  kind: 'amount' | 'number' | 'integer' | 'label';
  /** The column must be there, and no row may leave it empty. */
  required?: boolean;
  /** The column must be there, but a row may leave it empty. */
  expected?: boolean;
  /** Whether 5% means 0.05. Elsewhere it could mean 5, and is refused. */
  share?: boolean;
  /** Whether a cell that a spreadsheet has spoiled, such as #N/A or a rounded id, is refused and not taken as it is. */
  refusesSpoiled?: boolean;
  /** Whether words such as "free", "included" and "no reserve" mean 0. */
  mayBeFree?: boolean;
  /** Further words, in lower case, that mean the same as an empty cell. */
  emptyWords?: readonly string[];
  minimum?: number;
  /** Of a label, its length. */
  maximum?: number;
}

/** What a format's bid log holds, beside `auction_id`, `bidder_id` and `timestamp`, which every log may have. */
export interface LogLayout {
  columns: ColumnSpec[];
  /** At least one of these columns must be there. */
  anyOf?: string[];
  otherColumns: 'features' | 'ignored';
  /** Whether two columns may name the same thing, in a file that is only being looked at. */
  allowsRepeats?: boolean;
  /** Takes the place of `columns` in a log that has a `payment` for each lot, and no bids. */
  columnsOfSales?: ColumnSpec[];
}
