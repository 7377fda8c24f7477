-- The part of a bidder's charges that its prepaid balance paid, less what was given back to it.
ALTER TABLE party_totals ADD COLUMN prepaid_nanos numeric NOT NULL DEFAULT 0;
