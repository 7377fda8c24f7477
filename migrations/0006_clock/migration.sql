-- Set for a market whose time stands still until it is moved.
ALTER TABLE markets ADD COLUMN clock timestamptz;

CREATE FUNCTION market_time(market integer) RETURNS timestamptz LANGUAGE sql STABLE
AS 'SELECT coalesce(clock, now()) FROM markets WHERE id = market';

-- `created_at` is on the market's clock. The queue of jobs and the order of imports go by the real one.
ALTER TABLE jobs ADD COLUMN queued_at timestamptz NOT NULL DEFAULT now();
UPDATE jobs SET queued_at = created_at;
ALTER TABLE imports ADD COLUMN started_at timestamptz NOT NULL DEFAULT now();
UPDATE imports SET started_at = created_at;
