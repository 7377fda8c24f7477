-- The sender's own id for an upload, so that one which is sent again is answered as before.
ALTER TABLE imports ADD COLUMN request_id text;
