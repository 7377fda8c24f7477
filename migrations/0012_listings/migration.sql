-- What replicas have counted of traffic, clicks and spend, as a log that each of them merges. Part 0 is news, numbered
-- without gaps. Later parts are a snapshot of all news up to that number, which is whole once part 1 has a body.
CREATE TABLE listing_news (
  market_id integer NOT NULL,
  number integer NOT NULL,
  part integer NOT NULL,
  body text,
  PRIMARY KEY (market_id, number, part)
);

-- A day's key masks the shoppers that are stored with its auctions. Once it is deleted, those are noise.
CREATE TABLE shopper_keys (
  market_id integer NOT NULL,
  day integer NOT NULL,
  key text NOT NULL,
  PRIMARY KEY (market_id, day)
);

-- Clicks on ads, for as long as a purchase may be attributed to them. `shopper` is a keyed hash of the user's id.
-- `item` is a JSON string, and `ad` a JSON object that says whose ad it was.
CREATE TABLE shopper_clicks (
  id bigserial PRIMARY KEY,
  created_at timestamptz NOT NULL,
  market_id integer NOT NULL,
  shopper text COLLATE "C" NOT NULL,
  item text COLLATE "C" NOT NULL,
  ad text NOT NULL
);
CREATE INDEX ON shopper_clicks (shopper, item, id);
CREATE INDEX ON shopper_clicks (market_id, created_at);

-- All that a retry needs of a purchase. It holds nothing of the user.
CREATE TABLE purchases (
  created_at timestamptz NOT NULL,
  attributed_micros bigint NOT NULL,
  market_id integer NOT NULL,
  id text COLLATE "C" NOT NULL,
  items_hash text NOT NULL,
  PRIMARY KEY (market_id, id)
);
CREATE INDEX ON purchases (market_id, created_at);

ALTER TABLE party_totals ADD COLUMN purchases bigint NOT NULL DEFAULT 0, ADD COLUMN sales_micros numeric NOT NULL DEFAULT 0;
