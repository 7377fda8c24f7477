CREATE TABLE imports (
  id text PRIMARY KEY,
  market_id integer NOT NULL,
  state text NOT NULL DEFAULT 'arriving',
  name text,
  pricing text NOT NULL,
  imported_by text NOT NULL,
  accepted integer NOT NULL DEFAULT 0,
  duplicates integer NOT NULL DEFAULT 0,
  last_key double precision,
  report text,
  created_at timestamptz NOT NULL DEFAULT now(),
  touched_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX imports_state_market_id_idx ON imports (state, market_id);

CREATE TABLE sample_chunks (
  id bigserial PRIMARY KEY,
  import_id text NOT NULL,
  newest_ms double precision,
  keys bytea NOT NULL,
  cells bytea NOT NULL
);
CREATE INDEX sample_chunks_import_id_idx ON sample_chunks (import_id);
-- They are packed already, and compressing them would take longer than reading the file.
ALTER TABLE sample_chunks ALTER keys SET STORAGE EXTERNAL, ALTER cells SET STORAGE EXTERNAL;

CREATE TABLE streamed_samples (
  market_id integer NOT NULL,
  place integer NOT NULL,
  row_count integer NOT NULL,
  created_at timestamptz NOT NULL DEFAULT now(),
  id text COLLATE "C" NOT NULL,
  rows text NOT NULL,
  PRIMARY KEY (market_id, id)
);
CREATE INDEX streamed_samples_market_id_created_at_idx ON streamed_samples (market_id, created_at);
