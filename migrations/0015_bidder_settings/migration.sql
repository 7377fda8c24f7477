ALTER TABLE bidders
  ADD COLUMN paused boolean NOT NULL DEFAULT false,
  ADD COLUMN headers json NOT NULL DEFAULT '{}',
  ADD COLUMN requests_per_second integer,
  ADD COLUMN timeout_ms integer,
  ADD COLUMN countries text[] NOT NULL DEFAULT '{}',
  ADD COLUMN media_types text[] NOT NULL DEFAULT '{}',
  ADD COLUMN vendor_id integer,
  ADD COLUMN seats text[] NOT NULL DEFAULT '{}';
