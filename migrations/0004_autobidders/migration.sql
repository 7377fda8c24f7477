CREATE TABLE autobidders (
  name text PRIMARY KEY,
  revision text NOT NULL,
  settings json NOT NULL,
  ledger json NOT NULL,
  tables bytea NOT NULL
);

CREATE TABLE autobidder_rounds (
  autobidder text NOT NULL,
  round text NOT NULL,
  state text NOT NULL,
  bid json NOT NULL,
  outcome json,
  changed_at timestamptz NOT NULL DEFAULT now(),
  PRIMARY KEY (autobidder, round)
);

CREATE INDEX autobidder_rounds_autobidder_state_changed_at_idx ON autobidder_rounds (autobidder, state, changed_at);

ALTER TABLE api_keys ADD COLUMN autobidders text[] NOT NULL DEFAULT '{}';
