-- Each replica adds what it has counted every few seconds. Room is left in each page for those updates.
CREATE TABLE bidder_hours (
  market_id integer NOT NULL,
  day integer NOT NULL,
  hour timestamptz NOT NULL,
  latency_sum_ms double precision NOT NULL,
  bidder text NOT NULL,
  country text NOT NULL,
  publisher text NOT NULL,
  outcomes integer[] NOT NULL,
  latencies integer[] NOT NULL,
  codes jsonb NOT NULL,
  PRIMARY KEY (market_id, hour, bidder, country, publisher)
) WITH (fillfactor = 85);

CREATE TABLE bidder_health (
  market_id integer NOT NULL,
  bidder text NOT NULL,
  replica text NOT NULL,
  written_at timestamptz NOT NULL,
  state json NOT NULL,
  PRIMARY KEY (market_id, bidder, replica)
);

CREATE TABLE cap_shares (
  replica text PRIMARY KEY,
  expires_at timestamptz NOT NULL,
  shares json NOT NULL
);

-- The last batch that each replica added to `bidder_hours`, so that one which is sent again counts once.
CREATE TABLE bidder_hour_writers (
  replica text PRIMARY KEY,
  batch bigint NOT NULL,
  written_at timestamptz NOT NULL
);
