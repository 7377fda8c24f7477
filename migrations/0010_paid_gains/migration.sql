-- `paid_nanos` is what has been billed for a row's own auctions, whenever the charges came. `cost_nanos` is the
-- seller's cost that their gain is net of. For earlier rows, the charges of the same period are the nearest figure.
ALTER TABLE tallies ADD paid_nanos numeric NOT NULL DEFAULT 0, ADD cost_nanos double precision NOT NULL DEFAULT 0;
ALTER TABLE tally_deltas ADD paid_nanos numeric NOT NULL DEFAULT 0, ADD cost_nanos double precision NOT NULL DEFAULT 0;
UPDATE tallies SET paid_nanos = billed_nanos WHERE billed_nanos <> 0;
UPDATE tally_deltas SET paid_nanos = billed_nanos WHERE billed_nanos <> 0;
CREATE OR REPLACE VIEW all_tallies AS SELECT * FROM tallies UNION ALL SELECT * FROM tally_deltas;

-- A tally with an `at` goes to that minute, and any other to the commit's.
CREATE OR REPLACE FUNCTION write_books(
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
    SELECT market_ids[part], date_trunc('minute', coalesce(t.at, times[part])), "settingsVersion", model, arm, "signalBand",
      auctions, sold, samples, "clearedNanos", "billedNanos", "gainMicros", "gainSquares", "shadowLiftMicros",
      "shadowLiftSquares", "paidNanos", "costNanos"
    FROM json_to_recordset(tallies) t (
      part integer, "settingsVersion" integer, model integer, arm integer, "signalBand" integer, auctions bigint, sold bigint,
      samples bigint, "clearedNanos" numeric, "billedNanos" numeric, "gainMicros" float8, "gainSquares" float8,
      "shadowLiftMicros" float8, "shadowLiftSquares" float8, "paidNanos" numeric, "costNanos" float8, at timestamptz)
  )
  INSERT INTO outbox (topic, messages)
  SELECT topic, replace(replace(lines, E'\x01', to_char(times[part] AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"')),
    E'\x02', numbers[part]::text)
  FROM unnest(message_parts, topics, messages) m (part, topic, lines);
END
$$;
