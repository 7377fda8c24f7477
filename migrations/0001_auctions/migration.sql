CREATE TABLE markets (
  id serial PRIMARY KEY,
  name text NOT NULL UNIQUE,
  revision integer NOT NULL DEFAULT 1,
  settings_version integer NOT NULL,
  active_model integer,
  secret text NOT NULL,
  created_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE settings_versions (
  market_id integer NOT NULL,
  version integer NOT NULL,
  settings json NOT NULL,
  PRIMARY KEY (market_id, version)
);

CREATE TABLE market_changes (
  id serial PRIMARY KEY,
  market_id integer NOT NULL,
  actor text NOT NULL,
  action text NOT NULL,
  detail json NOT NULL,
  created_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON market_changes (market_id, id);

CREATE TABLE api_keys (
  id text PRIMARY KEY,
  name text NOT NULL,
  token_hash text NOT NULL UNIQUE,
  rights text[] NOT NULL,
  markets text[] NOT NULL,
  requests_per_second integer,
  created_at timestamptz NOT NULL DEFAULT now(),
  revoked_at timestamptz
);

-- No foreign key to markets, here or below: markets are never deleted, and the check would lock a hot row.
CREATE TABLE auctions (
  market_id integer NOT NULL,
  settings_version integer NOT NULL,
  model integer NOT NULL,
  arm integer NOT NULL,
  signal_band integer NOT NULL,
  bid_count integer NOT NULL,
  winner_count integer NOT NULL,
  test boolean NOT NULL,
  created_at timestamptz NOT NULL DEFAULT now(),
  revenue_micros bigint NOT NULL,
  gain_micros double precision NOT NULL,
  shadow_lift_micros double precision NOT NULL,
  quoted_reserve_micros bigint,
  id text COLLATE "C" NOT NULL,
  request text NOT NULL,
  answer text NOT NULL,
  trace text NOT NULL,
  attachment text,
  PRIMARY KEY (market_id, id)
) WITH (toast_tuple_target = 8160);
CREATE INDEX ON auctions (market_id, created_at);

CREATE TABLE quotes (
  market_id integer NOT NULL,
  id text COLLATE "C" NOT NULL,
  model integer NOT NULL,
  arm integer NOT NULL,
  reserve_micros bigint NOT NULL,
  request text NOT NULL,
  created_at timestamptz NOT NULL DEFAULT now(),
  PRIMARY KEY (market_id, id)
);
CREATE INDEX ON quotes (market_id, created_at);

CREATE TABLE events (
  market_id integer NOT NULL,
  id text COLLATE "C" NOT NULL,
  auction_id text COLLATE "C" NOT NULL,
  body text NOT NULL,
  created_at timestamptz NOT NULL DEFAULT now(),
  PRIMARY KEY (market_id, id)
);
CREATE INDEX ON events (market_id, auction_id);

-- Appending takes no row lock, so replicas never wait for one another's totals.
CREATE TABLE tally_deltas (
  market_id integer NOT NULL,
  at timestamptz NOT NULL DEFAULT date_trunc('minute', now()),
  settings_version integer NOT NULL DEFAULT 0,
  model integer NOT NULL DEFAULT 0,
  arm integer NOT NULL DEFAULT 0,
  signal_band integer NOT NULL DEFAULT 0,
  auctions bigint NOT NULL DEFAULT 0,
  sold bigint NOT NULL DEFAULT 0,
  samples bigint NOT NULL DEFAULT 0,
  revenue_micros numeric NOT NULL DEFAULT 0,
  billing_micros numeric NOT NULL DEFAULT 0,
  gain_micros double precision NOT NULL DEFAULT 0,
  gain_squares double precision NOT NULL DEFAULT 0,
  shadow_lift_micros double precision NOT NULL DEFAULT 0,
  shadow_lift_squares double precision NOT NULL DEFAULT 0
) WITH (vacuum_truncate = false);

CREATE TABLE tallies (
  LIKE tally_deltas,
  PRIMARY KEY (market_id, at, settings_version, model, arm, signal_band)
);

CREATE VIEW all_tallies AS SELECT * FROM tallies UNION ALL SELECT * FROM tally_deltas;

CREATE TABLE outbox (
  id bigserial PRIMARY KEY,
  topic text NOT NULL,
  messages text NOT NULL,
  claimed_until timestamptz,
  created_at timestamptz NOT NULL DEFAULT now()
) WITH (vacuum_truncate = false);
CREATE INDEX ON outbox (topic, id);
-- A row lives for a moment, so compressing it is wasted work.
ALTER TABLE outbox ALTER messages SET STORAGE EXTERNAL;

CREATE TABLE models (
  market_id integer NOT NULL,
  version integer NOT NULL,
  learner text NOT NULL,
  parameters text NOT NULL,
  network bytea,
  checksum text NOT NULL,
  samples integer NOT NULL,
  notes json NOT NULL,
  verdict json,
  created_at timestamptz NOT NULL DEFAULT now(),
  PRIMARY KEY (market_id, version)
);

CREATE TABLE jobs (
  id text PRIMARY KEY,
  market_id integer NOT NULL,
  kind text NOT NULL,
  options json NOT NULL,
  status text NOT NULL DEFAULT 'queued',
  requested_by text NOT NULL,
  samples bigint NOT NULL,
  attempt integer NOT NULL DEFAULT 0,
  losses integer NOT NULL DEFAULT 0,
  lease_until timestamptz,
  progress double precision NOT NULL DEFAULT 0,
  stage text,
  checkpoint bytea,
  result json,
  error text,
  created_at timestamptz NOT NULL DEFAULT now(),
  finished_at timestamptz
);
CREATE INDEX ON jobs (market_id, kind, created_at);
CREATE INDEX jobs_unfinished ON jobs (created_at) WHERE status IN ('queued', 'running');
CREATE UNIQUE INDEX jobs_one_running ON jobs (market_id, kind) WHERE status = 'running';
CREATE UNIQUE INDEX jobs_one_scheduled ON jobs (market_id, kind)
  WHERE requested_by = 'schedule' AND status IN ('queued', 'running');

-- Stores a batch with its totals and its outgoing messages. A function keeps its plan between calls, also
-- behind PgBouncer. It passes over an auction whose id is taken, or was quoted under other terms, and then
-- returns the keys of those that it did store. Null means all. The caller sorts the batch by key, or two
-- replicas would deadlock.
CREATE FUNCTION store_auctions(
  market_ids integer[], ids text[], settings_versions integer[], models integer[], arms integer[],
  signal_bands integer[], bid_counts integer[], winner_counts integer[], tests integer[],
  revenues bigint[], gains double precision[], shadow_lifts double precision[],
  requests text[], answers text[], traces text[], attachments text[], publishing boolean
) RETURNS text[] LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off SET lock_timeout = '10s'
AS $$
DECLARE
  stored_keys text[];
BEGIN
  WITH stored AS (
    INSERT INTO auctions (
      market_id, id, settings_version, model, arm, signal_band, bid_count, winner_count, test, revenue_micros,
      gain_micros, shadow_lift_micros, quoted_reserve_micros, request, answer, trace, attachment
    )
    SELECT a.market_id, a.id, a.settings_version, a.model, a.arm, a.signal_band, a.bid_count, a.winner_count,
      a.test = 1, a.revenue, a.gain, a.shadow_lift, q.reserve_micros, a.request, a.answer, a.trace, a.attachment
    FROM (
      SELECT unnest(market_ids) AS market_id, unnest(ids) AS id, unnest(settings_versions) AS settings_version,
        unnest(models) AS model, unnest(arms) AS arm, unnest(signal_bands) AS signal_band,
        unnest(bid_counts) AS bid_count, unnest(winner_counts) AS winner_count, unnest(tests) AS test,
        unnest(revenues) AS revenue, unnest(gains) AS gain, unnest(shadow_lifts) AS shadow_lift,
        unnest(requests) AS request, unnest(answers) AS answer, unnest(traces) AS trace,
        unnest(attachments) AS attachment
    ) a
    LEFT JOIN LATERAL (SELECT * FROM quotes WHERE market_id = a.market_id AND id = a.id LIMIT 1) q ON true
    WHERE q.id IS NULL OR (q.model = a.model AND q.arm = a.arm)
    ON CONFLICT DO NOTHING
    RETURNING market_id, id, settings_version, model, arm, signal_band, bid_count, winner_count, test,
      revenue_micros, gain_micros, shadow_lift_micros, answer
  ), tallied AS (
    INSERT INTO tally_deltas (
      market_id, settings_version, model, arm, signal_band, auctions, sold, samples, revenue_micros,
      gain_micros, gain_squares, shadow_lift_micros, shadow_lift_squares
    )
    SELECT market_id, settings_version, model, arm, signal_band, count(*), count(*) FILTER (WHERE winner_count > 0),
      sum(bid_count), sum(revenue_micros), sum(gain_micros), sum(gain_micros * gain_micros),
      sum(shadow_lift_micros), sum(shadow_lift_micros * shadow_lift_micros)
    FROM stored WHERE NOT test GROUP BY 1, 2, 3, 4, 5
  ), published AS (
    INSERT INTO outbox (topic, messages)
    SELECT 'auction-results', string_agg(
      m.name || '/' || s.id || E'\t{"version":1,"market":"' || m.name || '",'
        || CASE WHEN s.test THEN '"test":true,' ELSE '' END || substr(s.answer, 2),
      E'\n')
    FROM stored s JOIN markets m ON m.id = s.market_id WHERE publishing HAVING count(*) > 0
  )
  SELECT CASE WHEN (SELECT count(*) FROM stored) < cardinality(ids)
    THEN ARRAY(SELECT market_id || '/' || id FROM stored) END
  INTO stored_keys;
  RETURN stored_keys;
END
$$;
