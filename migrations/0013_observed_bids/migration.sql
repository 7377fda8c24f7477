-- What the experiment needs to tell how bidders react. `unvalued` counts auctions whose revenue could not be trusted,
-- which are in no sum but `auctions`.
ALTER TABLE observation_tallies
  ADD COLUMN unvalued double precision NOT NULL DEFAULT 0,
  ADD COLUMN filled double precision NOT NULL DEFAULT 0,
  ADD COLUMN bids double precision NOT NULL DEFAULT 0,
  ADD COLUMN priced_bids double precision NOT NULL DEFAULT 0,
  ADD COLUMN log_prices double precision NOT NULL DEFAULT 0;
