-- Each change takes the next revision, in the order of commits, and replicas read what is past the last that they saw.
-- So a publisher that is removed keeps its row.
CREATE TABLE publishers (
  market_id integer NOT NULL,
  id text COLLATE "C" NOT NULL,
  floor_micros bigint NOT NULL,
  share_ppm integer NOT NULL,
  paused boolean NOT NULL,
  removed boolean NOT NULL,
  revision bigint NOT NULL UNIQUE,
  PRIMARY KEY (market_id, id)
);

-- The part of each amount that the exchange keeps. The rest is the publisher's.
ALTER TABLE party_totals
  ADD COLUMN payment_margin_micros numeric NOT NULL DEFAULT 0,
  ADD COLUMN cleared_margin_nanos numeric NOT NULL DEFAULT 0,
  ADD COLUMN charged_margin_nanos numeric NOT NULL DEFAULT 0,
  ADD COLUMN voided_margin_nanos numeric NOT NULL DEFAULT 0,
  ADD COLUMN refunded_margin_nanos numeric NOT NULL DEFAULT 0;

-- The ids under which other publishers' auctions were stored, because the auction at this position had their request id.
CREATE TABLE namesakes (
  commit bigint NOT NULL,
  place integer NOT NULL,
  -- As JSON, since an id may hold a NUL.
  own_id text NOT NULL,
  PRIMARY KEY (commit, place, own_id)
);
