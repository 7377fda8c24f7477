-- An advisory lock belongs to the whole database. Each is now named by the OID of the relation that it guards, so that
-- installations in different schemas never wait for one another. Nothing else in these functions changes.
CREATE OR REPLACE FUNCTION begin_commits(market_ids integer[], OUT numbers bigint[], OUT times timestamptz[])
LANGUAGE plpgsql SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
BEGIN
  PERFORM pg_advisory_xact_lock_shared('commit_numbers'::regclass::integer, 0);
  SELECT array_agg(nextval('commit_numbers') ORDER BY place),
    array_agg(coalesce((SELECT clock FROM markets WHERE id = market_id), date_trunc('milliseconds', clock_timestamp())) ORDER BY place)
  INTO numbers, times FROM unnest(market_ids) WITH ORDINALITY m (market_id, place);
END
$$;

CREATE OR REPLACE FUNCTION await_commits() RETURNS void LANGUAGE sql SET lock_timeout = '1s'
AS $$SELECT pg_advisory_xact_lock('commit_numbers'::regclass::integer, 0)$$;

CREATE OR REPLACE FUNCTION store_events(
  market_ids integer[], charges text[], bidders text[], tallies json, message_parts integer[], topics text[], messages text[],
  parts integer[], commits bigint[], places integer[], winners integer[], turns integer[], seens integer[],
  balances text[], charged text[], ids text[], bodies text[]
) RETURNS void LANGUAGE plpgsql SET plan_cache_mode = force_generic_plan SET jit = off SET lock_timeout = '10s'
AS $$
DECLARE
  numbers bigint[];
  times timestamptz[];
BEGIN
  SELECT * INTO numbers, times FROM begin_commits(market_ids);
  PERFORM pg_advisory_xact_lock_shared('win_events'::regclass::integer, m) FROM unnest(market_ids) m;
  IF EXISTS (
    SELECT FROM (SELECT part, min(ARRAY[c, p]) AS oldest FROM unnest(parts, commits, places) e (part, c, p) GROUP BY part) e
    WHERE oldest <= (SELECT ARRAY[deleted_commit, deleted_place] FROM markets WHERE id = market_ids[part])
  ) THEN RAISE unique_violation; END IF;
  INSERT INTO win_events
  SELECT c, times[part], market_ids[part], p, w, t, s, balance::numeric, charge::numeric, i, b
  FROM unnest(parts, commits, places, winners, turns, seens, balances, charged, ids, bodies) e (part, c, p, w, t, s, balance, charge, i, b)
  ORDER BY c, p, w, t;
  PERFORM write_books(market_ids, numbers, times, charges, bidders, tallies, message_parts, topics, messages);
END
$$;
