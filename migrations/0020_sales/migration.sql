CREATE TABLE sales (
  id serial PRIMARY KEY,
  market_id integer NOT NULL,
  name text COLLATE "C" NOT NULL,
  status text NOT NULL DEFAULT 'open',
  settings_version integer NOT NULL,
  model integer NOT NULL,
  auction_count integer NOT NULL,
  cleared_count integer NOT NULL DEFAULT 0,
  opened_at timestamptz NOT NULL,
  first_closes_at timestamptz NOT NULL,
  closes_at timestamptz NOT NULL,
  ended_at timestamptz,
  lease_until timestamptz,
  UNIQUE (market_id, name)
);
CREATE INDEX ON sales (closes_at) WHERE ended_at IS NULL;

CREATE TABLE sale_auctions (
  sale_id integer NOT NULL REFERENCES sales ON DELETE CASCADE,
  place integer NOT NULL,
  id text COLLATE "C" NOT NULL,
  arm integer NOT NULL,
  reserve_micros bigint,
  request text NOT NULL,
  warning text,
  bid_count integer NOT NULL DEFAULT 0,
  bid_bytes integer NOT NULL DEFAULT 0,
  refusal text,
  PRIMARY KEY (sale_id, place),
  -- The id stands first, so that a planner with stale statistics does not take this index for a range of places.
  UNIQUE (id, sale_id)
) WITH (fillfactor = 70);

CREATE TABLE sale_bids (
  sale_id integer NOT NULL REFERENCES sales ON DELETE CASCADE,
  place integer NOT NULL,
  bidder text COLLATE "C" NOT NULL,
  bid_count integer NOT NULL,
  placed_at timestamptz NOT NULL,
  sealed text NOT NULL,
  PRIMARY KEY (sale_id, place, bidder)
);

-- Places bids, or withdraws those whose text is null. They come in order of sale and place, or two replicas would
-- deadlock. Each gets its time in milliseconds, or the word for why it was refused.
CREATE FUNCTION place_sale_bids(
  sale_ids integer[], places integer[], bid_counts integer[], count_limits integer[], byte_limit integer,
  bidders text[], texts text[]
) RETURNS json LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off SET lock_timeout = '10s'
AS $$
DECLARE
  entry record;
  current_sale integer;
  placed timestamptz;
  more_bids integer;
  more_bytes integer;
  held record;
  results json[];
BEGIN
  FOR entry IN SELECT * FROM unnest(sale_ids, places, bid_counts, count_limits, bidders, texts)
    e (sale, place, bids, count_limit, bidder, sealed)
  LOOP
    IF entry.sale IS DISTINCT FROM current_sale THEN
      current_sale := entry.sale;
      -- Closing updates the sale's row, and so waits for every bid that passed this test, and fails all later ones.
      SELECT coalesce(m.clock, clock_timestamp()) INTO placed FROM sales s JOIN markets m ON m.id = s.market_id
      WHERE s.id = entry.sale AND s.status = 'open' AND s.closes_at > coalesce(m.clock, clock_timestamp())
      FOR SHARE OF s;
    END IF;
    IF placed IS NULL THEN
      results := results || to_json('closed'::text);
      CONTINUE;
    END IF;

    SELECT bid_count, bid_bytes INTO held FROM sale_auctions
    WHERE sale_id = entry.sale AND place = entry.place FOR NO KEY UPDATE;
    SELECT entry.bids - coalesce(sum(bid_count), 0), coalesce(octet_length(entry.sealed), 0) - coalesce(sum(octet_length(sealed)), 0)
    INTO more_bids, more_bytes FROM sale_bids WHERE sale_id = entry.sale AND place = entry.place AND bidder = entry.bidder;
    IF held.bid_count + more_bids > entry.count_limit OR held.bid_bytes + more_bytes > byte_limit THEN
      results := results || to_json('full'::text);
      CONTINUE;
    END IF;

    UPDATE sale_auctions SET bid_count = bid_count + more_bids, bid_bytes = bid_bytes + more_bytes
    WHERE sale_id = entry.sale AND place = entry.place;
    IF entry.sealed IS NULL THEN
      DELETE FROM sale_bids WHERE sale_id = entry.sale AND place = entry.place AND bidder = entry.bidder;
    ELSE
      INSERT INTO sale_bids VALUES (entry.sale, entry.place, entry.bidder, entry.bids, placed, entry.sealed)
      ON CONFLICT (sale_id, place, bidder)
      DO UPDATE SET bid_count = excluded.bid_count, placed_at = excluded.placed_at, sealed = excluded.sealed;
    END IF;
    results := results || to_json(floor(extract(epoch FROM placed) * 1000));
  END LOOP;
  RETURN to_json(results);
END
$$;
