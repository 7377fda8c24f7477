-- A deleted campaign keeps its row, so that replicas hear of it and its name stays its bidder's.
CREATE TABLE campaigns (
  market_id integer NOT NULL,
  name text COLLATE "C" NOT NULL,
  bidder text COLLATE "C" NOT NULL,
  -- Its first revision.
  number integer NOT NULL,
  -- Numbers a market's changes in the order of their commits.
  revision integer NOT NULL,
  updated_at timestamptz NOT NULL,
  ad_count integer NOT NULL,
  -- JSON. Both are null once it is deleted.
  settings text,
  ads text,
  PRIMARY KEY (market_id, name)
);
CREATE INDEX ON campaigns (market_id, revision);
CREATE INDEX ON campaigns (market_id, number);
CREATE INDEX ON campaigns (market_id, bidder, name);

CREATE TABLE campaign_changes (
  market_id integer NOT NULL,
  campaign text COLLATE "C" NOT NULL,
  revision integer NOT NULL,
  at timestamptz NOT NULL,
  actor text NOT NULL,
  change text NOT NULL,
  PRIMARY KEY (market_id, campaign, revision)
);

-- What a campaign or a prepaid bidder may spend, and has spent. A charge locks its rows until it commits.
CREATE TABLE budgets (
  market_id integer NOT NULL,
  account text COLLATE "C" NOT NULL,
  version bigint NOT NULL DEFAULT 1,
  -- The transaction that last wrote it. Replicas read on from the oldest one that was open when they last looked.
  written_in bigint NOT NULL DEFAULT txid_current(),
  limit_nanos numeric,
  daily_limit_nanos numeric,
  spent_nanos numeric NOT NULL DEFAULT 0,
  day integer NOT NULL DEFAULT 0,
  day_spent_nanos numeric NOT NULL DEFAULT 0,
  waived_nanos numeric NOT NULL DEFAULT 0,
  PRIMARY KEY (market_id, account)
);
CREATE INDEX ON budgets (written_in);

CREATE TABLE top_ups (
  market_id integer NOT NULL,
  bidder text COLLATE "C" NOT NULL,
  id text COLLATE "C" NOT NULL,
  number integer NOT NULL,
  at timestamptz NOT NULL,
  actor text NOT NULL,
  amount_nanos numeric NOT NULL,
  -- The balance that it left, which a retry is answered with.
  balance_nanos numeric NOT NULL,
  PRIMARY KEY (market_id, bidder, id),
  UNIQUE (market_id, bidder, number)
);

-- Running counts of an account's wins and clicks, by which replicas foresee the clicks still to come. No money depends on them.
CREATE TABLE account_traffic (
  market_id integer NOT NULL,
  account text COLLATE "C" NOT NULL,
  written_in bigint NOT NULL DEFAULT txid_current(),
  counts float8[] NOT NULL,
  PRIMARY KEY (market_id, account)
);
CREATE INDEX ON account_traffic (written_in);

ALTER TABLE party_totals ADD COLUMN campaign text COLLATE "C" NOT NULL DEFAULT '', ADD COLUMN item text COLLATE "C" NOT NULL DEFAULT '';
