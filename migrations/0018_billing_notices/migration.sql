-- What a bidder wrote may echo personal data, so it stays out of the journal and is deleted once it expires.
-- `part` is a winner's place, for its billing notice, or -1 for the answer with its markup.
CREATE TABLE kept_parts (
  commit bigint NOT NULL,
  expires_at timestamptz NOT NULL,
  market_id integer NOT NULL,
  place integer NOT NULL,
  part integer NOT NULL,
  content text NOT NULL,
  PRIMARY KEY (commit, place, part)
);
CREATE INDEX ON kept_parts (market_id, expires_at);
ALTER TABLE kept_parts ALTER content SET STORAGE EXTERNAL;

-- Markup is now fetched before its auction is committed.
DROP TABLE amendments;

-- A row for each win whose bidder is owed a notice. `due_at` goes by real time, and the other times by the market's.
CREATE TABLE billing_notices (
  commit bigint NOT NULL,
  billed_at timestamptz NOT NULL,
  -- When it was billed, or last sent again by hand.
  queued_at timestamptz NOT NULL,
  -- The next try, or while `leased` the end of the sender's lease.
  due_at timestamptz NOT NULL,
  tried_at timestamptz,
  market_id integer NOT NULL,
  place integer NOT NULL,
  winner integer NOT NULL,
  -- Since `queued_at`.
  tries integer NOT NULL DEFAULT 0,
  -- Of its charge, as in `notice_totals`. It is set by the first try.
  day integer,
  leased boolean NOT NULL DEFAULT false,
  status text NOT NULL DEFAULT 'pending',
  bidder text COLLATE "C" NOT NULL,
  auction text NOT NULL,
  -- Null where the impression made no charge. Such a notice is no part of `notice_totals`.
  amount_nanos numeric,
  outcome text,
  -- Holds the URL. Null once that is no longer needed.
  content text,
  PRIMARY KEY (commit, place, winner)
);
CREATE INDEX billing_notices_pending ON billing_notices (market_id, bidder, due_at) WHERE status = 'pending';
CREATE INDEX billing_notices_failed ON billing_notices (market_id, commit, place, winner) WHERE status = 'failed';
CREATE INDEX billing_notices_resendable ON billing_notices (market_id, billed_at) WHERE status = 'failed' AND content IS NOT NULL;

-- The notices that were acknowledged or have failed, by the day of their charges.
CREATE TABLE notice_totals (
  market_id integer NOT NULL,
  day integer NOT NULL,
  wins bigint NOT NULL,
  bidder text COLLATE "C" NOT NULL,
  status text NOT NULL,
  amount_nanos numeric NOT NULL,
  PRIMARY KEY (market_id, day, bidder, status)
);

-- The charges whose bidder is owed a notice.
ALTER TABLE party_totals
  ADD COLUMN noticed_wins bigint NOT NULL DEFAULT 0,
  ADD COLUMN noticed_nanos numeric NOT NULL DEFAULT 0;

-- Follows `store_auctions` in one statement. `keys` are those of the parts' auctions.
CREATE FUNCTION keep_parts(
  market_ids integer[], keys bigint[], places integer[], parts integer[], expiries_ms bigint[], contents text[]
) RETURNS void LANGUAGE plpgsql SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
BEGIN
  INSERT INTO kept_parts
  SELECT (SELECT abs(commit) FROM auction_keys WHERE key = k), to_timestamp(ms / 1000.0), m, p, n, c
  FROM unnest(market_ids, keys, places, parts, expiries_ms, contents) a (m, k, p, n, ms, c);
END
$$;

-- Follows `store_events` in one statement.
CREATE FUNCTION queue_notices(
  commits bigint[], places integer[], winners integer[], bidders text[], auctions text[], amounts text[]
) RETURNS void LANGUAGE plpgsql SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
BEGIN
  WITH owed AS (
    SELECT a.*, e.*, kept.* FROM unnest(commits, places, winners, bidders, auctions, amounts) a (c, p, w, b, id, amount)
    CROSS JOIN LATERAL (SELECT market_id, created_at FROM win_events WHERE (commit, place, winner) = (c, p, w) ORDER BY turn DESC LIMIT 1) e
    LEFT JOIN LATERAL (SELECT ctid AS address, content FROM kept_parts WHERE (commit, place, part) = (c, p, w) LIMIT 1) kept ON true
  ), moved AS (
    DELETE FROM kept_parts WHERE ctid = ANY (ARRAY(SELECT address FROM owed))
  )
  INSERT INTO billing_notices (commit, place, winner, market_id, billed_at, queued_at, due_at, bidder, auction, amount_nanos, content)
  SELECT c, p, w, market_id, created_at, created_at, now(), b, id, amount::numeric, content FROM owed;
END
$$;

-- Leases the notices that are due, up to `room` for each bidder less those that the caller is still sending. It steps
-- through the index from bidder to bidder, so one bidder's backlog costs the others nothing.
CREATE FUNCTION claim_notices(
  room integer, lease_ms integer, only_market integer, due_by timestamptz, busy_markets integer[], busy_bidders text[], busy_counts integer[]
) RETURNS json LANGUAGE plpgsql SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
DECLARE
  claimed json;
BEGIN
  WITH RECURSIVE queues (m, b) AS (
    (SELECT market_id, bidder FROM billing_notices WHERE status = 'pending' ORDER BY 1, 2 LIMIT 1)
    UNION ALL
    SELECT n.* FROM queues, LATERAL (
      SELECT market_id, bidder FROM billing_notices WHERE status = 'pending' AND (market_id, bidder) > (m, b) ORDER BY 1, 2 LIMIT 1) n
  ), taken AS (
    UPDATE billing_notices SET tries = tries + 1, leased = true, due_at = now() + lease_ms * interval '1 millisecond'
    WHERE ctid = ANY (ARRAY(
      SELECT due.ctid FROM queues LEFT JOIN unnest(busy_markets, busy_bidders, busy_counts) busy (m, b, open) USING (m, b),
        LATERAL (
          SELECT ctid FROM billing_notices WHERE status = 'pending' AND market_id = m AND bidder = b AND due_at <= coalesce(due_by, now())
          ORDER BY due_at LIMIT greatest(0, room - coalesce(open, 0)) FOR UPDATE SKIP LOCKED) due
      WHERE m = coalesce(only_market, m)))
    RETURNING commit, place, winner, market_id AS "marketId", (SELECT name FROM markets WHERE id = market_id) AS market, bidder, tries, content,
      extract(epoch FROM billed_at) * 1000 AS "billedAtMs", extract(epoch FROM queued_at) * 1000 AS "queuedAtMs"
  )
  SELECT coalesce(json_agg(taken), '[]') INTO claimed FROM taken;
  RETURN claimed;
END
$$;

-- Records what came of tries. A failure counts only from the sender that still has the lease.
CREATE FUNCTION settle_notices(
  commits bigint[], places integer[], winners integer[], try_counts integer[], days integer[], statuses text[], outcomes text[], waits_ms integer[]
) RETURNS void LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_hashjoin = off SET enable_mergejoin = off SET jit = off AS $$
BEGIN
  WITH settled AS (
    UPDATE billing_notices n SET status = s, outcome = o, day = d, leased = false, tried_at = market_time(market_id),
      due_at = now() + wait_ms * interval '1 millisecond', content = CASE WHEN s <> 'acknowledged' THEN content END
    FROM unnest(commits, places, winners, try_counts, days, statuses, outcomes, waits_ms) r (c, p, w, t, d, s, o, wait_ms)
    -- The status is tested in a form that no partial index matches, so each row is found by its key.
    WHERE (commit, place, winner) = (c, p, w) AND n.status || '' = 'pending' AND (tries = t OR s = 'acknowledged')
    RETURNING n.*
  )
  INSERT INTO notice_totals AS t
  SELECT market_id, day, count(*), bidder, status, sum(amount_nanos) FROM settled WHERE status <> 'pending' AND amount_nanos IS NOT NULL
  GROUP BY market_id, day, bidder, status ORDER BY market_id, day, bidder, status
  ON CONFLICT (market_id, day, bidder, status) DO UPDATE SET wins = t.wins + excluded.wins, amount_nanos = t.amount_nanos + excluded.amount_nanos;
END
$$;
