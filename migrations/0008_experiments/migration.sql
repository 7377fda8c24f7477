-- The strength at which the market runs, and until when. Null until a model has served under the experiment.
ALTER TABLE markets ADD COLUMN experiment jsonb;

-- A day's sums, as a list with an entry for each strength. Charges count on the day of their auction.
CREATE TABLE experiment_days (
  market_id integer NOT NULL,
  day integer NOT NULL,
  totals text NOT NULL,
  PRIMARY KEY (market_id, day)
);
