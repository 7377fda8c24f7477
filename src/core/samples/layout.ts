/** One column of a bid log. */
export interface ColumnSpec {
  /** Its header, which is also its name in the samples. */
  name: string;
  /** An `amount` is checked against the money limits and stored in micros. */
  kind: 'amount' | 'number' | 'integer' | 'label';
  required?: boolean;
  minimum?: number;
  maximum?: number;
}

/** What a format's bid log holds, beside `auction_id`, `bidder_id` and `timestamp`, which every log may have. */
export interface LogLayout {
  columns: ColumnSpec[];
  otherColumns: 'features' | 'ignored';
}
