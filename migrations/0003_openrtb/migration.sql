CREATE TABLE bidders (
  market_id integer NOT NULL,
  name text NOT NULL,
  url text NOT NULL,
  notice_origins text[] NOT NULL,
  gzip boolean NOT NULL,
  updated_at timestamptz NOT NULL,
  PRIMARY KEY (market_id, name)
);

CREATE TABLE currency_rates (
  id integer PRIMARY KEY CHECK (id = 1),
  base text NOT NULL,
  rates json NOT NULL
);
