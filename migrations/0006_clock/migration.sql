-- Set for a market whose time stands still until it is moved.
ALTER TABLE markets ADD COLUMN clock timestamptz;

CREATE FUNCTION market_time(market integer) RETURNS timestamptz LANGUAGE sql STABLE
AS 'SELECT coalesce(clock, now()) FROM markets WHERE id = market';

-- `created_at` is on the market's clock. The queue of jobs and the order of imports go by the real one.
ALTER TABLE jobs ADD COLUMN queued_at timestamptz NOT NULL DEFAULT now();
UPDATE jobs SET queued_at = created_at;
ALTER TABLE imports ADD COLUMN started_at timestamptz NOT NULL DEFAULT now();
UPDATE imports SET started_at = created_at;

-- As before, but auctions and their totals are dated on their market's clock.
CREATE OR REPLACE FUNCTION store_auctions(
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
      gain_micros, shadow_lift_micros, quoted_reserve_micros, request, answer, trace, attachment, created_at
    )
    SELECT a.market_id, a.id, a.settings_version, a.model, a.arm, a.signal_band, a.bid_count, a.winner_count,
      a.test = 1, a.revenue, a.gain, a.shadow_lift, q.reserve_micros, a.request, a.answer, a.trace, a.attachment,
      coalesce((SELECT clock FROM markets WHERE id = a.market_id), now())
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
      revenue_micros, gain_micros, shadow_lift_micros, answer, created_at
  ), tallied AS (
    INSERT INTO tally_deltas (
      at, market_id, settings_version, model, arm, signal_band, auctions, sold, samples, revenue_micros,
      gain_micros, gain_squares, shadow_lift_micros, shadow_lift_squares
    )
    SELECT date_trunc('minute', created_at), market_id, settings_version, model, arm, signal_band, count(*),
      count(*) FILTER (WHERE winner_count > 0),
      sum(bid_count), sum(revenue_micros), sum(gain_micros), sum(gain_micros * gain_micros),
      sum(shadow_lift_micros), sum(shadow_lift_micros * shadow_lift_micros)
    FROM stored WHERE NOT test GROUP BY 1, 2, 3, 4, 5, 6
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
