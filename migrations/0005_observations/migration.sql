CREATE TABLE observation_tallies (
  market_id integer NOT NULL,
  day integer NOT NULL,
  label text NOT NULL,
  auctions double precision NOT NULL,
  revenue double precision NOT NULL,
  revenue_squares double precision NOT NULL,
  PRIMARY KEY (market_id, day, label)
);
