-- A publisher's own floors. An empty publisher stands for the whole market.
CREATE TABLE imported_floors (
  market_id integer NOT NULL,
  publisher text NOT NULL,
  floors json NOT NULL,
  PRIMARY KEY (market_id, publisher)
);

-- What each untrusted sender has stored in its market's last two days.
CREATE TABLE sender_counts (
  market_id integer NOT NULL,
  day integer NOT NULL,
  sender integer NOT NULL,
  stored integer NOT NULL,
  PRIMARY KEY (market_id, day, sender)
);

-- Auctions of one page share a draw. For a page of n auctions that earned r, these add up n(n - 1) and r(n - 1),
-- and `revenue_squares` adds up the square of r.
ALTER TABLE observation_tallies
  ADD COLUMN page_pairs double precision NOT NULL DEFAULT 0,
  ADD COLUMN paired_revenue double precision NOT NULL DEFAULT 0;
