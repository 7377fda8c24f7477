-- What the first release stored waits here until the service has moved it into blocks, which it does at start.
ALTER TABLE auctions RENAME TO unconverted_auctions;
ALTER TABLE events RENAME TO unconverted_events;
DROP FUNCTION store_auctions;

-- Each commit adds a block of auctions (kind 0) and one of charges (kind 1) to a market, under one number.
CREATE SEQUENCE commit_numbers;

CREATE TABLE recent_blocks (
  market_id integer NOT NULL,
  kind integer NOT NULL,
  number bigint NOT NULL,
  at timestamptz NOT NULL,
  heads text NOT NULL,
  bodies text,
  quoted_reserves bigint[],
  PRIMARY KEY (market_id, kind, number)
);
-- The expression keeps a planner with stale statistics from taking either index for the other's searches.
CREATE INDEX ON recent_blocks ((2 * market_id + kind), at, number);

-- After an hour, runs of them are joined and compressed. `number` is that of the last commit inside.
CREATE TABLE packed_blocks (
  market_id integer NOT NULL,
  kind integer NOT NULL,
  number bigint NOT NULL,
  first_number bigint NOT NULL,
  first_at timestamptz NOT NULL,
  last_at timestamptz NOT NULL,
  unpacked_bytes integer NOT NULL,
  parties integer[] NOT NULL,
  heads bytea NOT NULL,
  bodies bytea,
  PRIMARY KEY (market_id, kind, number)
);
CREATE INDEX ON packed_blocks ((2 * market_id + kind), last_at, number);

-- Compressing is wasted on the one, and done already for the other.
ALTER TABLE recent_blocks ALTER heads SET STORAGE EXTERNAL, ALTER bodies SET STORAGE EXTERNAL;
ALTER TABLE packed_blocks ALTER heads SET STORAGE EXTERNAL, ALTER bodies SET STORAGE EXTERNAL;

-- All that an auction takes outside its block: 64 bits of its id's hash, and its commit. The commit is negative
-- where a second id has been found to have the same hash.
CREATE TABLE auction_keys (
  key bigint PRIMARY KEY,
  commit bigint NOT NULL
);

-- An attachment that changed after its auction was committed.
CREATE TABLE amendments (
  commit bigint NOT NULL,
  place integer NOT NULL,
  attachment text NOT NULL,
  PRIMARY KEY (commit, place)
);

-- A row for each win that an event concerns, with the win's state after it. Two replicas that bill one win at once
-- would take the same turn, and the key lets only one of them commit.
CREATE TABLE win_events (
  commit bigint NOT NULL,
  created_at timestamptz NOT NULL,
  market_id integer NOT NULL,
  place integer NOT NULL,
  winner integer NOT NULL,
  turn integer NOT NULL,
  seen integer NOT NULL,
  balance_nanos numeric NOT NULL,
  -- These three are with the event's first win only.
  charged_nanos numeric,
  id text COLLATE "C",
  body text,
  PRIMARY KEY (commit, place, winner, turn),
  UNIQUE (id, market_id)
);

-- Commits that are not yet in `party_totals`, with who bid in each auction.
CREATE TABLE unposted_commits (
  number bigint NOT NULL,
  market_id integer NOT NULL,
  bidders text,
  PRIMARY KEY (market_id, number)
);
ALTER TABLE unposted_commits ALTER bidders SET STORAGE EXTERNAL;

-- A day's totals for a bidder, seat, publisher and deal. Each name is a JSON string, since text cannot hold them all,
-- or is empty. A row with no bidder counts a publisher's auctions. `others` is a hash of the last three names.
CREATE TABLE party_totals (
  market_id integer NOT NULL,
  day integer NOT NULL,
  others bigint NOT NULL,
  bids bigint NOT NULL,
  wins bigint NOT NULL,
  billed_wins bigint NOT NULL,
  bidder text COLLATE "C" NOT NULL,
  seat text COLLATE "C" NOT NULL,
  publisher text COLLATE "C" NOT NULL,
  deal text COLLATE "C" NOT NULL,
  auctions numeric NOT NULL,
  slots numeric NOT NULL,
  slots_filled numeric NOT NULL,
  payment_micros numeric NOT NULL,
  cleared_nanos numeric NOT NULL,
  charged_nanos numeric NOT NULL,
  voided_nanos numeric NOT NULL,
  refunded_nanos numeric NOT NULL,
  PRIMARY KEY (market_id, day, bidder, others)
);

-- The position of the last auction that retention has deleted.
ALTER TABLE markets ADD COLUMN deleted_commit bigint NOT NULL DEFAULT 0, ADD COLUMN deleted_place integer NOT NULL DEFAULT 0;

ALTER TABLE api_keys ADD COLUMN bidders text[] NOT NULL DEFAULT '{}', ADD COLUMN publishers text[] NOT NULL DEFAULT '{}';

-- Revenue totals were in millionths of a price, and billing held only what events added. Both become money.
DROP VIEW all_tallies;
UPDATE tallies t SET
  revenue_micros = revenue_micros * CASE settings->>'priceUnit' WHEN 'thousand' THEN 1 ELSE 1000 END,
  billing_micros = CASE settings->>'priceUnit'
    WHEN 'thousand' THEN billing_micros WHEN 'click' THEN billing_micros * 1000
    ELSE (revenue_micros + billing_micros) * 1000 END
FROM settings_versions s WHERE (s.market_id, s.version) = (t.market_id, t.settings_version);
ALTER TABLE tallies RENAME revenue_micros TO cleared_nanos;
ALTER TABLE tallies RENAME billing_micros TO billed_nanos;
UPDATE tally_deltas t SET
  revenue_micros = revenue_micros * CASE settings->>'priceUnit' WHEN 'thousand' THEN 1 ELSE 1000 END,
  billing_micros = CASE settings->>'priceUnit'
    WHEN 'thousand' THEN billing_micros WHEN 'click' THEN billing_micros * 1000
    ELSE (revenue_micros + billing_micros) * 1000 END
FROM settings_versions s WHERE (s.market_id, s.version) = (t.market_id, t.settings_version);
ALTER TABLE tally_deltas RENAME revenue_micros TO cleared_nanos;
ALTER TABLE tally_deltas RENAME billing_micros TO billed_nanos;
CREATE VIEW all_tallies AS SELECT * FROM tallies UNION ALL SELECT * FROM tally_deltas;

-- Gives each market a commit number and the time. The lock is held until the commit, so whoever takes it exclusively
-- has waited for every charge that is dated earlier. That is what closes a month.
CREATE FUNCTION begin_commits(market_ids integer[], OUT numbers bigint[], OUT times timestamptz[])
LANGUAGE plpgsql SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
BEGIN
  PERFORM pg_advisory_xact_lock_shared(1868920948, 1);
  SELECT array_agg(nextval('commit_numbers') ORDER BY place),
    array_agg(coalesce((SELECT clock FROM markets WHERE id = market_id), date_trunc('milliseconds', clock_timestamp())) ORDER BY place)
  INTO numbers, times FROM unnest(market_ids) WITH ORDINALITY m (market_id, place);
END
$$;

CREATE FUNCTION await_commits() RETURNS void LANGUAGE sql SET lock_timeout = '1s'
AS 'SELECT pg_advisory_xact_lock(1868920948, 1)';

-- What auctions and events both write. `charges` and `bidders` have an entry for each market, and `part` is a market's
-- place in those lists. In a message, U+0001 stands for the commit's time and U+0002 for its number.
CREATE FUNCTION write_books(
  market_ids integer[], numbers bigint[], times timestamptz[], charges text[], bidders text[], tallies json,
  message_parts integer[], topics text[], messages text[]
) RETURNS void LANGUAGE plpgsql SET plan_cache_mode = force_generic_plan SET jit = off AS $$
BEGIN
  WITH parts AS (
    SELECT * FROM unnest(market_ids, numbers, times, charges, bidders) p (market_id, number, at, charged, bid)
  ), charged AS (
    INSERT INTO recent_blocks (market_id, kind, number, at, heads)
    SELECT market_id, 1, number, at, charged FROM parts WHERE charged IS NOT NULL
  ), queued AS (
    INSERT INTO unposted_commits SELECT number, market_id, bid FROM parts WHERE bid IS NOT NULL OR charged IS NOT NULL
  ), tallied AS (
    INSERT INTO tally_deltas
    SELECT market_ids[part], date_trunc('minute', times[part]), "settingsVersion", model, arm, "signalBand", auctions, sold,
      samples, "clearedNanos", "billedNanos", "gainMicros", "gainSquares", "shadowLiftMicros", "shadowLiftSquares"
    FROM json_to_recordset(tallies) t (
      part integer, "settingsVersion" integer, model integer, arm integer, "signalBand" integer, auctions bigint, sold bigint,
      samples bigint, "clearedNanos" numeric, "billedNanos" numeric, "gainMicros" float8, "gainSquares" float8,
      "shadowLiftMicros" float8, "shadowLiftSquares" float8)
  )
  INSERT INTO outbox (topic, messages)
  SELECT topic, replace(replace(lines, E'\x01', to_char(times[part] AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"')),
    E'\x02', numbers[part]::text)
  FROM unnest(message_parts, topics, messages) m (part, topic, lines);
END
$$;

-- Stores all of the auctions or none. It returns null, or else the places (from 1) of those whose id is taken or was
-- quoted under other terms. A function keeps its plans between calls, also behind PgBouncer.
CREATE FUNCTION store_auctions(
  market_ids integer[], charges text[], bidders text[], tallies json, message_parts integer[], topics text[], messages text[],
  parts integer[], keys bigint[], ids text[], terms integer[], heads text[], bodies text[]
) RETURNS integer[] LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off SET lock_timeout = '10s'
AS $$
DECLARE
  numbers bigint[];
  times timestamptz[];
  taken integer[];
  reserves bigint[];
  added integer;
BEGIN
  SELECT * INTO numbers, times FROM begin_commits(market_ids);

  IF EXISTS (SELECT FROM unnest(market_ids) m, LATERAL (SELECT FROM quotes WHERE market_id = m LIMIT 1) q) THEN
    SELECT array_agg(place) FILTER (WHERE q.model * 16 + q.arm <> a.term),
      CASE WHEN count(q.arm) > 0 THEN array_agg(q.reserve_micros ORDER BY place) END
    INTO taken, reserves
    FROM unnest(parts, ids, terms) WITH ORDINALITY a (part, auction, term, place)
    LEFT JOIN LATERAL (SELECT * FROM quotes WHERE market_id = market_ids[part] AND id = auction LIMIT 1) q ON true;
    IF taken IS NOT NULL THEN RETURN taken; END IF;
  END IF;

  -- In order of key, or two replicas would deadlock.
  INSERT INTO auction_keys SELECT k, numbers[part] FROM unnest(keys, parts) a (k, part) ORDER BY k ON CONFLICT DO NOTHING;
  GET DIAGNOSTICS added = ROW_COUNT;
  IF added < cardinality(keys) THEN
    WITH undone AS (DELETE FROM auction_keys WHERE key = ANY (keys) AND commit = ANY (numbers) RETURNING key)
    SELECT array_agg(place) INTO taken FROM unnest(keys) WITH ORDINALITY a (k, place) WHERE k NOT IN (TABLE undone);
    RETURN taken;
  END IF;

  INSERT INTO recent_blocks
  SELECT market_ids[part], 0, numbers[part], times[part], heads[part], bodies[part],
    CASE WHEN reserves IS NOT NULL THEN ARRAY(SELECT r FROM unnest(reserves, parts) a (r, p) WHERE p = part) END
  FROM generate_subscripts(market_ids, 1) part;
  PERFORM write_books(market_ids, numbers, times, charges, bidders, tallies, message_parts, topics, messages);
  RETURN NULL;
END
$$;

-- Fails as a unique violation if another replica has just taken one of the ids, or a win's turn, or if
-- retention has deleted one of the auctions, and with it what its wins were billed.
CREATE FUNCTION store_events(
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
  PERFORM pg_advisory_xact_lock_shared(1684368500, m) FROM unnest(market_ids) m;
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

-- The two reads that each commit of events needs. As functions they are planned once.
CREATE FUNCTION commits_under(keys bigint[]) RETURNS json LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
BEGIN
  RETURN to_json(ARRAY(SELECT (SELECT commit FROM auction_keys WHERE key = k) FROM unnest(keys) k));
END
$$;

-- The last state of each win that has one, and each event that has one of the ids, by their places (from 0) in the lists.
CREATE FUNCTION past_events(commits bigint[], places integer[], winners integer[], market_ids integer[], ids text[])
RETURNS json LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
BEGIN
  RETURN json_build_object(
    'turns', ARRAY(
      SELECT json_build_array(at - 1, turn, seen, balance_nanos::text)
      FROM unnest(commits, places, winners) WITH ORDINALITY a (c, p, w, at),
        LATERAL (SELECT * FROM win_events WHERE (commit, place, winner) = (c, p, w) ORDER BY turn DESC LIMIT 1) e),
    'events', ARRAY(
      SELECT json_build_array(at - 1, body, charged_nanos::text)
      FROM unnest(market_ids, ids) WITH ORDINALITY a (m, i, at),
        LATERAL (SELECT * FROM win_events WHERE id = i AND market_id = m LIMIT 1) e));
END
$$;
